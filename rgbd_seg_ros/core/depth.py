"""Depth's units, and its holes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import InputError

Depth = NDArray[np.uint16] | NDArray[np.float32] | NDArray[np.float64]
"""As sensors give it: uint16 millimetres or float metres. 0, 65535, NaN and infinity are holes."""

METRES_PER_MILLIMETRE = 0.001
# No depth camera sees this many metres, and few see fewer millimetres.
MAX_MEDIAN_METRES = 100
_SATURATED = 65535  # What several sensors give where nothing is in range.


def depth_in_metres(depth: Depth, per_metre: float | None = None) -> NDArray[np.float32]:
    """A float32 copy in metres, with every hole 0. `per_metre` is for depth in another unit."""
    metres = depth.astype(np.float32)
    if depth.dtype.kind == "u":
        metres *= np.float32(1 / per_metre if per_metre else METRES_PER_MILLIMETRE)
        metres[depth == _SATURATED] = 0
    else:
        metres[~(np.isfinite(metres) & (metres > 0))] = 0
        if per_metre:
            metres /= np.float32(per_metre)
    return metres


def depth_in_millimetres(depth: Depth) -> NDArray[np.uint16]:
    """Holes, and what lies beyond the 65 m that 16 bits hold, are 0."""
    metres = depth_in_metres(depth)
    metres[metres > (_SATURATED - 1) * METRES_PER_MILLIMETRE] = 0
    return np.asarray(np.rint(metres / METRES_PER_MILLIMETRE), np.uint16)


def refuse_float_millimetres(depth: Depth) -> None:
    if depth.dtype.kind != "f":
        return
    sample = depth[::8, ::8]
    measured = sample[np.isfinite(sample) & (sample > 0)]
    if 2 * np.count_nonzero(measured > MAX_MEDIAN_METRES) > measured.size:
        raise InputError(
            f"Most of the float depth image is beyond {MAX_MEDIAN_METRES} m, so it seems to hold "
            "millimetres. Give floats (32FC1) in metres, or uint16 (16UC1) in millimetres."
        )


def unrotated(depth: NDArray[Any]) -> NDArray[np.uint16]:
    """SUN RGB-D's files hold millimetres with their 16 bits rotated."""
    return np.asarray((depth >> 3) | (depth << 13))
