"""What a first pass over labelled frames finds."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.system.image_files import thumbnail

_logger = logging.getLogger(__name__)

_SAME_PICTURE = 3  # Levels in any pixel of a thumbnail: more than JPEG or sensor noise leaves.

Flags = NDArray[np.bool_]
"""One for each frame."""


@dataclass(frozen=True)
class Survey:
    pixels: NDArray[np.int64]
    """Frames x classes."""
    unlabelled: NDArray[np.int64]
    thumbnails: NDArray[np.uint8]

    def __getitem__(self, chosen: Flags) -> "Survey":
        return Survey(self.pixels[chosen], self.unlabelled[chosen], self.thumbnails[chosen])

    def repeats(self, other: "Survey") -> Flags:
        """The frames that show the same picture as one of the other's."""
        ours, theirs = (torch.from_numpy(each.thumbnails).float() for each in (self, other))
        return (torch.cdist(ours, theirs, torch.inf) <= _SAME_PICTURE).any(1).numpy()


def survey(frames: Iterable[LabelledFrame], classes: ClassTable) -> Survey:
    counts, thumbnails = [], []
    for frame in frames:
        counts.append(np.bincount(frame.labels.ravel(), minlength=256))
        thumbnails.append(thumbnail(frame.color).ravel())
    by_id = np.array(counts)
    return Survey(by_id[:, classes.ids], by_id[:, UNLABELLED], np.array(thumbnails, np.uint8))


def check_classes(found: Survey, classes: ClassTable) -> None:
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
