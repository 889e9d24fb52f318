"""The frames to train on and to validate on: checked, split and held in memory."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import compress
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.depth import depth_in_metres
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.system.image_files import thumbnail
from rgbd_seg_ros.system.progress import Track
from rgbd_seg_ros.training.recipe import Recipe

_logger = logging.getLogger(__name__)

CANVAS = (480, 640)
"""Every frame is stretched to this, so that frames of any size share a batch."""
_BYTES_PER_FRAME = CANVAS[0] * CANVAS[1] * 8
_SAME_PICTURE = 3  # Levels in any pixel of a thumbnail: more than JPEG or sensor noise leaves.

Flags = NDArray[np.bool_]
"""One for each frame."""
_LONGEST_RUN = 20


def check_memory(needed: int, what: str, fix: str) -> None:
    if 2 * needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise DataError(f"{what} need {needed / 1e9:.0f} GB, over half of the memory here. {fix}")


@dataclass(frozen=True)
class FrameStack:
    color: Tensor
    depth: Tensor
    targets: Tensor
    """Output channels, or `UNLABELLED`."""
    cameras: Tensor
    """Nx4, at each frame's own size."""
    sizes: Tensor
    """Nx2 height and width."""

    def __len__(self) -> int:
        return len(self.color)

    def take(self, indices: Tensor, device: torch.device) -> "FrameStack":
        indices = indices.to(self.color.device)
        return FrameStack(*(getattr(self, f.name)[indices].to(device) for f in fields(self)))


def stack_frames(
    frames: Iterable[LabelledFrame], count: int, classes: ClassTable, device: torch.device
) -> FrameStack:
    """On `device` if they take under a quarter of its free memory."""
    fits = (
        device.type == "cuda" and 4 * count * _BYTES_PER_FRAME < torch.cuda.mem_get_info(device)[0]
    )
    home = device if fits else torch.device("cpu")
    color = torch.empty((count, 3, *CANVAS), dtype=torch.uint8, device=home)
    depth = torch.zeros((count, 1, *CANVAS), device=home)
    targets = torch.empty((count, 1, *CANVAS), dtype=torch.uint8, device=home)
    cameras, sizes = [], []
    for index, frame in enumerate(frames):
        color[index] = _stretch(frame.color, cv2.INTER_AREA).permute(2, 0, 1)
        targets[index] = _stretch(classes.channels[frame.labels])
        if frame.depth is not None:
            depth[index] = _stretch(depth_in_metres(frame.depth))
        cameras.append(frame.intrinsics.pinhole)
        sizes.append(frame.size)
    return FrameStack(color, depth, targets, depth.new_tensor(cameras), depth.new_tensor(sizes))


def _stretch(image: NDArray[Any], how: int = cv2.INTER_NEAREST_EXACT) -> Tensor:
    return torch.from_numpy(cv2.resize(image, CANVAS[::-1], interpolation=how))


@dataclass(frozen=True)
class FrameStatistics:
    """What a first pass over labelled frames finds."""

    pixels: NDArray[np.int64]
    """Frames x classes."""
    unlabelled: NDArray[np.int64]
    thumbnails: NDArray[np.uint8]

    def __getitem__(self, chosen: Flags) -> "FrameStatistics":
        return FrameStatistics(
            self.pixels[chosen], self.unlabelled[chosen], self.thumbnails[chosen]
        )

    def repeats(self, other: "FrameStatistics") -> Flags:
        """The frames that show the same picture as one of the other's."""
        ours, theirs = (torch.from_numpy(each.thumbnails).float() for each in (self, other))
        return (torch.cdist(ours, theirs, torch.inf) <= _SAME_PICTURE).any(1).numpy()


def frame_statistics(frames: Iterable[LabelledFrame], classes: ClassTable) -> FrameStatistics:
    counts, thumbnails = [], []
    for frame in frames:
        counts.append(np.bincount(frame.labels.ravel(), minlength=256))
        thumbnails.append(thumbnail(frame.color).ravel())
    by_id = np.array(counts)
    return FrameStatistics(
        by_id[:, classes.ids], by_id[:, UNLABELLED], np.array(thumbnails, np.uint8)
    )


def check_classes(found: FrameStatistics, classes: ClassTable) -> None:
    present = np.asarray(found.pixels.any(0))
    if present.sum() < 2:
        raise DataError(
            f"The training frames hold {present.sum()} of the classes, and a model needs two to "
            f"tell apart. Label what is none of your classes as background, not as {UNLABELLED}."
        )
    if absent := [name for name, seen in zip(classes.names, present, strict=True) if not seen]:
        _logger.warning(
            "These classes have no pixels in the training frames, and cannot be learned: %s. "
            "Label frames that show them, or take them off the class list.",
            ", ".join(absent),
        )
    if found.unlabelled.sum() > found.pixels.sum():
        _logger.warning(
            "Most pixels are unlabelled (%d), and teach nothing. If they are none of your classes, "
            "label them as background, or the model will paint your classes there.",
            UNLABELLED,
        )


def read_splits(
    bag: LabelledBag,
    validation_bag: LabelledBag | None,
    recipe: Recipe,
    device: torch.device,
    track: Track,
) -> tuple[FrameStack, list[LabelledFrame]]:
    def read(source: LabelledBag, title: str) -> Iterator[LabelledFrame]:
        return iter(track(source, title, len(source)))

    count = len(bag) + len(validation_bag or ())
    check_memory(count * _BYTES_PER_FRAME, f"{count} frames", "Train on a bag with fewer.")
    found = frame_statistics(read(bag, "Checking"), bag.classes)
    if validation_bag is None:
        training, validation = _hold_out(found, recipe)
    else:
        if validation_bag.classes != bag.classes:
            raise DataError(
                f"{validation_bag.path} has other classes than {bag.path}. Convert both with the "
                "same class list."
            )
        training = np.ones(len(bag), bool)
        validation = _check_apart(
            found, frame_statistics(read(validation_bag, "Checking"), bag.classes)
        )
    check_classes(found[training], bag.classes)
    frames = compress(read(bag, "Reading"), training)
    held = compress(read(validation_bag or bag, "Reading"), validation) if validation.any() else ()
    return stack_frames(frames, int(training.sum()), bag.classes, device), list(held)


def held_out(count: int, share: float) -> Flags:
    """Evenly spread runs of frames. Neighbours show the same room, so single frames would leak."""
    run = int(np.clip(count * share, 1, _LONGEST_RUN))
    runs_held_by = np.floor((np.arange(count) // run + np.array([[0], [1]])) * share + 1e-9)
    return np.asarray(runs_held_by[1] > runs_held_by[0])


def _hold_out(found: FrameStatistics, recipe: Recipe) -> tuple[Flags, Flags]:
    held = held_out(len(found.pixels), recipe.holdout)
    if recipe.start:  # Among a few frames, a class's only examples can all be held out.
        held &= ~found.pixels[:, ~found.pixels[~held].any(0)].any(1)
    repeated = held & found.repeats(found[~held])
    if repeated.any():
        _logger.warning(
            "%d held-out frames repeat training frames, so they are left out of validation.",
            repeated.sum(),
        )
    return ~held, held & ~repeated & found.pixels.any(1)


def _check_apart(training: FrameStatistics, validation: FrameStatistics) -> Flags:
    if len(shared := np.flatnonzero(validation.repeats(training))):
        raise DataError(
            f"{len(shared)} frames are in both the training and the validation bag, first frame "
            f"{shared[0] + 1} of the latter. Remove them from one, or leave out --validation."
        )
    return np.asarray(validation.pixels.any(1))
