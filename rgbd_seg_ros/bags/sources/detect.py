"""Telling the layouts apart."""

from pathlib import Path

from rgbd_seg_ros.bags.sources.nyudv2_folder import read_nyudv2_folder, splits_in
from rgbd_seg_ros.bags.sources.nyudv2_official import LABELLED_FILE, read_nyudv2_official
from rgbd_seg_ros.bags.sources.source import Source
from rgbd_seg_ros.bags.sources.sunrgbd import FRAMES_FOLDER, read_sunrgbd
from rgbd_seg_ros.core.errors import DataError


def read_source(path: Path) -> Source:
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if path.suffix == ".mat":
        return read_nyudv2_official(path)
    if splits_in(path):
        return read_nyudv2_folder(path)
    if (path / LABELLED_FILE).is_file():
        return read_nyudv2_official(path / LABELLED_FILE)
    if (path / FRAMES_FOLDER).is_dir():
        return read_sunrgbd(path)
    raise DataError(
        f"{path} is nothing that can be converted. Give one bag, a folder of drafts with its "
        f"drafts.json, or the folder that holds train/rgb/ or test/rgb/, {LABELLED_FILE}, or "
        "SUNRGBD/ and SUNRGBDtoolbox/."
    )
