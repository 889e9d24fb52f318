"""SUN RGB-D (Song et al. 2015) as published: SUNRGBD/ and SUNRGBDtoolbox/ side by side."""

from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from rgbd_seg_ros.core.depth import unrotated
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.core.nyudv2 import SUNRGBD_CLASSES
from rgbd_seg_ros.datasets.source import SPLITS, Sample, Source, open_matlab_hdf5, read_matlab
from rgbd_seg_ros.system.image_files import read_color, read_image

FRAMES_FOLDER = "SUNRGBD"


def read_sunrgbd(root: Path) -> Source:
    toolbox = root / "SUNRGBDtoolbox"
    if not toolbox.is_dir():
        raise DataError(
            f"{toolbox} is missing, and holds the labels. Unpack SUNRGBDtoolbox.zip in {root}."
        )
    (records,) = read_matlab(toolbox / "Metadata/SUNRGBDMeta.mat", "SUNRGBDMeta")
    (train,) = read_matlab(toolbox / "traintestSUNRGBD/allsplit.mat", "alltrain")
    train_folders = {_local(root, folder) for folder in np.atleast_1d(train)}
    label_file = toolbox / "Metadata/SUNRGBD2Dseg.mat"
    splits: dict[str, list[Sample]] = {split: [] for split in SPLITS}
    for row, record in enumerate(np.atleast_1d(records)):
        color = _local(root, record.rgbpath)
        folder = color.parents[1]
        # Filled depth, which published results use.
        depth = folder / "depth_bfx" / record.depthname
        load = partial(_load, color, depth, folder / "intrinsics.txt", label_file, row)
        splits["train" if folder in train_folders else "test"].append(Sample(str(folder), load))
    return Source(SUNRGBD_CLASSES, {split: samples for split, samples in splits.items() if samples})


def _local(root: Path, listed: str) -> Path:
    """The toolbox lists paths on its authors' file server."""
    _, _, inside = PurePosixPath(listed).as_posix().partition(f"/{FRAMES_FOLDER}/")
    return root / FRAMES_FOLDER / inside


def _load(color: Path, depth: Path, intrinsics: Path, label_file: Path, row: int) -> LabelledFrame:
    with open_matlab_hdf5(label_file) as file:
        labels = file[file["SUNRGBD2Dseg/seglabel"][row, 0]][()].T.astype(np.uint8)
    millimetres = unrotated(read_image(depth))
    return LabelledFrame(read_color(color), millimetres, read_intrinsics(intrinsics), labels)


def read_intrinsics(path: Path) -> Intrinsics:
    try:
        fx, _, cx, _, fy, cy, *last_row = map(
            float, path.read_text("utf-8-sig").replace(",", " ").split()
        )
        if len(last_row) != 3 or any(last_row[:2]):  # As in MATLAB's transposed form.
            raise ValueError("its last row is not 0 0 1")
        return Intrinsics(fx, fy, cx, cy)
    except (OSError, ValueError) as error:
        raise DataError(
            f"{path} must hold the camera matrix's nine numbers ({error}). Write them as "
            "fx 0 cx 0 fy cy 0 0 1."
        ) from error
