"""NYUDv2 as published: the labelled file, with the split and the 40-class mapping beside it."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES, NYUDV2_INTRINSICS
from rgbd_seg_ros.datasets.matlab_files import open_matlab_hdf5, read_matlab
from rgbd_seg_ros.datasets.source import SPLITS, Sample, Source

LABELLED_FILE = "nyu_depth_v2_labeled.mat"


def read_nyudv2_official(labelled: Path) -> Source:
    with open_matlab_hdf5(labelled) as file:
        count = len(file["images"])
    splits_file = _beside(labelled, "splits.mat")
    (mapping,) = read_matlab(_beside(labelled, "classMapping40.mat"), "mapClass")
    to_40 = np.concatenate([[0], mapping]).astype(np.uint8)
    splits = {}
    for split in SPLITS:
        indices = np.unique(read_matlab(splits_file, f"{split}Ndxs")).astype(int).tolist()
        if not indices or indices[0] < 1 or indices[-1] > count:
            raise DataError(
                f"The {split} frames in {splits_file} are not among the 1 to {count} of "
                f"{labelled}. Use the published pair of files."
            )
        splits[split] = [
            Sample(f"Frame {index} of {labelled}", partial(_load, labelled, index - 1, to_40))
            for index in indices
        ]
    return Source(NYUDV2_CLASSES, splits)


def _beside(labelled: Path, name: str) -> Path:
    path = labelled.with_name(name)
    if not path.exists():
        raise DataError(
            f"{name} is missing. It is a separate download (see docs/bags.md): put it beside "
            f"{labelled}."
        )
    return path


def _load(labelled: Path, row: int, to_40: NDArray[np.uint8]) -> LabelledFrame:
    with open_matlab_hdf5(labelled) as file:
        color, depth, labels = (file[name][row].T for name in ("images", "depths", "labels"))
        return LabelledFrame(color, depth, NYUDV2_INTRINSICS, to_40[labels])
