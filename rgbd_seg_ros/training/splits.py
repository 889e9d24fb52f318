"""The frames to train on and the ones to validate on, checked before training starts."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.system.image_files import thumbnail
from rgbd_seg_ros.system.progress import Track
from rgbd_seg_ros.training.dataset import FrameStack, check_frame_count, stack_frames
from rgbd_seg_ros.training.recipe import Recipe

_logger = logging.getLogger(__name__)

_SAME_PICTURE = 3  # Levels in any pixel of a thumbnail: more than JPEG or sensor noise leaves.

Flags = NDArray[np.bool_]
"""One for each frame."""
_LONGEST_RUN = 20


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

    check_frame_count(len(bag) + len(validation_bag or ()))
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
