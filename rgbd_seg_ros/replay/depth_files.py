"""Depth images as files, which do not say their unit."""

import math
from pathlib import Path

import numpy as np

from rgbd_seg_ros.core.depth import MAX_MEDIAN_METRES, METRES_PER_MILLIMETRE, Depth
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.datasets.sunrgbd import unrotated
from rgbd_seg_ros.system.image_files import read_image

_SUNRGBD = "sunrgbd"
_CHOICES = f"1000 for millimetres, 5000 for TUM RGB-D, 1 for metres, or {_SUNRGBD}"
_LEAST_MEDIAN_METRES = 0.02


class DepthScale:
    """The value of one metre."""

    def __init__(self, text: str | None) -> None:
        if text is None:
            raise InputError(
                "Depth files do not say their unit. Give --depth-scale, the value of one metre: "
                f"{_CHOICES}."
            )
        self._rotated = text.strip().lower() == _SUNRGBD
        try:
            self._per_metre = 1 / METRES_PER_MILLIMETRE if self._rotated else float(text)
        except ValueError:
            self._per_metre = math.nan
        if not 1 <= self._per_metre < math.inf:
            raise InputError(f"--depth-scale is {text!r}. Give the value of one metre: {_CHOICES}.")

    def read(self, path: Path) -> Depth:
        values = read_image(path)
        if values.ndim != 2 or values.itemsize == 1 or (self._rotated and values.dtype != "u2"):
            raise InputError(
                f"A depth file holds {values.dtype} of shape {values.shape}, which is a picture "
                "and no distances. Save depth as one channel of 16 bits or of floats."
            )
        values = unrotated(values) if self._rotated else values
        median = median_value(values) / self._per_metre
        if median < _LEAST_MEDIAN_METRES or median > MAX_MEDIAN_METRES:
            raise InputError(
                f"At this scale, a depth image has a median of {median:.3f} m. Check "
                f"--depth-scale: {_CHOICES}."
            )
        if values.dtype == np.uint16 and self._per_metre == 1 / METRES_PER_MILLIMETRE:
            return values
        return values.astype(np.float32) / np.float32(self._per_metre)


def median_value(depth: Depth) -> float:
    """NaN if all is holes."""
    sample = depth[::8, ::8]
    measured = sample[np.isfinite(sample) & (sample > 0)]
    return float(np.median(measured)) if measured.size else math.nan
