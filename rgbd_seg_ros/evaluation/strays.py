"""Strays: pixels that get a thing's label, but lie on whatever is behind it."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable, name_key

Mask = NDArray[np.bool_]

_BACKGROUNDS = ("wall", "floor", "ceiling")
_RIM = np.ones((5, 5), np.uint8)  # True outlines are a few pixels off.
_WINDOW = np.ones((21, 21), np.uint8)
_METRES_BEHIND = 0.25


def surroundings(
    truth: NDArray[np.uint8], metres: NDArray[np.float32], classes: ClassTable
) -> Iterator[tuple[int, Mask, Mask]]:
    """For each thing in view: its id, the pixels on or near it, and those of them behind it."""
    areas, measured = np.bincount(truth.ravel(), minlength=256), metres > 0
    for entry in classes:
        if areas[entry.id] and name_key(entry.name) not in _BACKGROUNDS:
            core = cv2.erode((truth == entry.id).view(np.uint8), _RIM)
            farthest = cv2.dilate(metres * core, _WINDOW)
            near = measured & (farthest > 0)
            yield entry.id, near, near & (metres > farthest + _METRES_BEHIND)
