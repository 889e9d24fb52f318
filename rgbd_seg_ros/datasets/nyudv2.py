"""NYUDv2, as its published MATLAB files or as image files."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES, NYUDV2_INTRINSICS
from rgbd_seg_ros.datasets.source import SPLITS, Sample, Source, open_matlab_hdf5, read_matlab
from rgbd_seg_ros.system.image_files import read_color, read_image

LABELLED_FILE = "nyu_depth_v2_labeled.mat"
_PARTS = ("rgb", "depth", "labels_40")


def read_nyudv2_official(labelled: Path) -> Source:
    """The labelled file, with the split and the 40-class mapping beside it."""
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
            Sample(f"Frame {index} of {labelled}", partial(_load_row, labelled, index - 1, to_40))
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


def _load_row(labelled: Path, row: int, to_40: NDArray[np.uint8]) -> LabelledFrame:
    with open_matlab_hdf5(labelled) as file:
        color, depth, labels = (file[name][row].T for name in ("images", "depths", "labels"))
        return LabelledFrame(color, depth, NYUDV2_INTRINSICS, to_40[labels])


def splits_in(root: Path) -> list[str]:
    return [split for split in SPLITS if (root / split / "rgb").is_dir()]


def read_nyudv2_folder(root: Path) -> Source:
    """{train,test}/{rgb,depth,labels_40}/NNNN.*, which is ESANet's layout."""
    return Source(NYUDV2_CLASSES, {split: _samples(root, split) for split in splits_in(root)})


def _samples(root: Path, split: str) -> list[Sample]:
    folder, listing = root / split, root / f"{split}.txt"
    files = {part: _numbered_files(folder / part) for part in _PARTS}
    indices = _listed_indices(listing) if listing.exists() else set(files["rgb"])
    if not indices:
        raise DataError(f"{folder / 'rgb'} holds no frames. Name them by number, as 0001.png.")
    for part, found in files.items():
        if missing := indices - found.keys():
            raise DataError(
                f"{folder / part} lacks {len(missing)} of the frames, first {min(missing):04}. "
                f"Restore them, or list only the frames to convert in {listing}."
            )
    return [
        Sample(
            f"Frame {index:04} of {folder}",
            partial(_load_files, *(files[part][index] for part in _PARTS)),
        )
        for index in sorted(indices)
    ]


def _numbered_files(folder: Path) -> dict[int, Path]:
    files: dict[int, Path] = {}
    for path in sorted(folder.glob("*.*")):
        if path.stem.isdecimal() and (first := files.setdefault(int(path.stem), path)) != path:
            raise DataError(f"{first} and {path.name} are the same frame. Remove one.")
    return files


def _listed_indices(listing: Path) -> set[int]:
    try:
        lines = listing.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise DataError(f"Cannot read {listing}: {error}. Save it as UTF-8 text.") from error
    indices = set()
    for number, line in enumerate(lines, start=1):
        entry = line.partition("#")[0].strip()
        if entry.isdecimal():
            indices.add(int(entry))
        elif entry:
            raise DataError(
                f"Line {number} of {listing} is {line!r}. Write one frame number a line, as 0001."
            )
    if not indices:
        raise DataError(f"{listing} lists no frames. List some, or remove it to convert all.")
    return indices


def _load_files(color: Path, depth: Path, labels: Path) -> LabelledFrame:
    return LabelledFrame(
        read_color(color), read_image(depth), NYUDV2_INTRINSICS, read_image(labels)
    )
