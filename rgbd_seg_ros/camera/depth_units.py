"""Depth in a driver's or a file's own unit, brought to millimetres or metres."""

import numpy as np

from rgbd_seg_ros.core.depth import MAX_MEDIAN_METRES, Depth, depth_in_metres, unrotated
from rgbd_seg_ros.core.errors import InputError, Setting
from rgbd_seg_ros.pipeline.settings import AUTO

SCALES = (
    "1000 for millimetres, 10000 for tenths of one, 5000 for TUM RGB-D, 1 for metres, or sunrgbd"
)
_LEAST_MEDIAN_METRES = 0.02
# Indoors, a camera sees something near, or at least not mostly things that are far.
_INDOOR_NEAREST_METRES, _INDOOR_MEDIAN_METRES = 3.5, 8.0


def scaled_depth(values: Depth, scale: float | str) -> Depth:
    """`scale` is the setting `depth_scale`. Raises if the ranges that result are implausible."""
    integers, depth = values.dtype.kind == "u", values
    if scale == "sunrgbd" and integers:
        depth = unrotated(values)
    elif not isinstance(scale, str) and not (integers and scale == 1000):
        depth = depth_in_metres(values, scale)
    sample = depth_in_metres(depth[::8, ::8])
    if not (sample := np.sort(sample[sample > 0])).size:
        return depth
    nearest, median = sample[len(sample) // 20], sample[len(sample) // 2]
    outdoors = nearest > _INDOOR_NEAREST_METRES and median > _INDOOR_MEDIAN_METRES
    if _LEAST_MEDIAN_METRES <= median <= MAX_MEDIAN_METRES and not (
        outdoors and integers and scale == AUTO
    ):
        return depth
    unit = f"At {scale} to the metre" if scale != AUTO else f"In {'milli' * integers}metres"
    raise InputError(
        f"{unit}, depth has a median of {median:.4g} m, which is implausible. Set ",
        Setting("depth_scale"),
        f" to the value of one metre: {SCALES}.",
    )
