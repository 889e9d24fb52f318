"""What goes into a model and what comes out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.intrinsics import Intrinsics

Depth = NDArray[np.uint16] | NDArray[np.floating[Any]]
"""As sensors give it: uint16 millimetres or float metres. Zero, NaN and infinity are holes."""

METRES_PER_MILLIMETRE = 0.001


@dataclass(frozen=True)
class Frame:
    color: NDArray[np.uint8]
    """Height x width x RGB."""
    depth: Depth | None
    """Registered to `color`."""
    intrinsics: Intrinsics
    """Those of `color`."""


@dataclass(frozen=True)
class LabelledFrame(Frame):
    labels: NDArray[np.uint8]
    """Class ids at the size of `color`, or `UNLABELLED`."""


@dataclass(frozen=True)
class Segmentation:
    labels: NDArray[np.uint8]
    """Class ids at the colour image's size."""
    confidence: NDArray[np.uint8]
    """The probability of each label; 255 is certain."""
    classes: ClassTable


def depth_in_metres(depth: Depth) -> NDArray[np.float32]:
    """A float32 copy in metres, with every hole 0."""
    metres = depth.astype(np.float32)
    if depth.dtype.kind == "u":
        metres *= np.float32(METRES_PER_MILLIMETRE)
    else:
        metres[~(np.isfinite(metres) & (metres > 0))] = 0
    return metres
