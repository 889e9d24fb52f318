"""How a picture moved since the last frame, and what in it is new. It needs no TF."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import Frame, depth_at
from rgbd_seg_ros.system.jit import Array, kernel

_CELLS = 128 * 96
_FEWEST_ACROSS = 32  # OpenCV's flow needs room for its pyramid.
_COLOR_TOLERANCE, _DEPTH_TOLERANCE = 20, 0.05
# Past this share it is another scene, and even the plain walls that look alike are new.
_MOST_CHANGED = 0.2
_SPECK, _NEIGHBOURS = np.ones((2, 2), np.uint8), np.ones((3, 3), np.uint8)
_MOST_GAIN = 1.5
_FAR = np.float32(1e9)


class Thumbnail(NamedTuple):
    color: NDArray[np.uint8]
    grey: NDArray[np.uint8]
    depth: NDArray[np.float32]
    """Metres, and 0 in holes."""


class Motion(NamedTuple):
    flow: NDArray[np.float32]
    """Rows x columns x 2: from each cell to where it was, in cells along x and y."""
    known: NDArray[np.uint8]
    """1 where the last frame showed the same surface."""


def thumbnail_of(frame: Frame) -> Thumbnail:
    scale = math.sqrt(_CELLS / math.prod(frame.size))
    size = [max(round(side * scale), _FEWEST_ACROSS) for side in frame.size[::-1]]
    color: Array = frame.color
    while color.shape[1] >= 2 * size[0] and len(color) >= 2 * size[1]:
        color = cv2.resize(color, None, fx=0.5, fy=0.5)  # OpenCV's fastest way to average.
    color = cv2.resize(color, size)
    shape = len(color), color.shape[1]
    grey: Array = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    return Thumbnail(np.asarray(color), grey, depth_at(frame, shape))


class MotionEstimator:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def __call__(self, last: Thumbnail, now: Thumbnail) -> Motion | None:
        """None if the two show different scenes."""
        flow = self._flow.calc(now.grey, last.grey, None)  # type: ignore[call-overload]
        # Each cell is held against the range around where it was, as edges never match exactly.
        colors = cv2.erode(last.color, _NEIGHBOURS), cv2.dilate(last.color, _NEIGHBOURS)
        nearest = cv2.erode(np.where(last.depth > 0, last.depth, _FAR), _NEIGHBOURS)
        depths = nearest, cv2.dilate(last.depth, _NEIGHBOURS)
        gains, depth_changes = _sample_changes(last, now, flow)
        gain = float(np.clip(np.median(gains), 1 / _MOST_GAIN, _MOST_GAIN)) if len(gains) else 1.0
        inside, changed = _changed(now, flow, colors, depths, gain, _fit_robustly(depth_changes))
        changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, _SPECK)
        if cv2.countNonZero(changed) >= _MOST_CHANGED * cv2.countNonZero(inside):
            return None
        return Motion(flow, inside * (cv2.dilate(changed, _NEIGHBOURS) == 0))


@kernel()
def _source(flow: Array, row: int, column: int) -> tuple[int, int]:
    """The cell that this one was in, with a row of -1 if it was out of view."""
    y, x = row + flow[row, column, 1] + 0.5, column + flow[row, column, 0] + 0.5
    inside = (y >= 0) & (y < flow.shape[0]) & (x >= 0) & (x < flow.shape[1])
    return int(y if inside else -1.0), int(x)


@kernel()
def _sample_changes(last: Thumbnail, now: Thumbnail, flow: Array) -> tuple[Array, Array]:
    """On a sparse grid: the change of brightness, and of depth after the terms that explain it.

    Under any motion of the camera, last depth / depth is linear in row, column and 1 / depth.
    """
    height, width = now.depth.shape
    gains, changes = np.empty(now.depth.size // 8), np.empty((now.depth.size // 8, 5))
    seen = measured = 0
    for row in range(2, height, 5):
        for column in range(2, width, 5):
            y, x = _source(flow, row, column)
            if y < 0:
                continue
            gains[seen], seen = (last.grey[y, x] + 1.0) / (now.grey[row, column] + 1.0), seen + 1
            z = np.float64(now.depth[row, column])
            if z > 0 and last.depth[y, x] > 0:
                changes[measured] = (
                    1.0,
                    row / height,
                    column / width,
                    1 / z,
                    last.depth[y, x] / z - 1,
                )
                measured += 1
    return gains[:seen], changes[:measured]


def _fit_robustly(samples: Array) -> Array:
    """Least squares for the last column, in which samples count less the worse they fit."""
    terms, causes, effects = np.zeros(4), samples[:, :4], samples[:, 4]
    for scale in (0.05, 0.02, 0.01):
        weighted = causes.T / np.square(1 + np.square((causes @ terms - effects) / scale))
        terms = np.linalg.solve(weighted @ causes + 1e-3 * np.eye(4), weighted @ effects)
    return terms


@kernel()
def _changed(
    now: Thumbnail,
    flow: Array,
    colors: tuple[Array, Array],
    depths: tuple[Array, Array],
    gain: float,
    terms: Array,
) -> tuple[Array, Array]:
    height, width = now.depth.shape
    inside, changed = np.zeros((height, width), np.uint8), np.zeros((height, width), np.uint8)
    for row in range(height):
        for column in range(width):
            y, x = _source(flow, row, column)
            if y < 0:
                continue
            z = now.depth[row, column]
            expected = (
                z * (1 + terms[0] + terms[1] * row / height + terms[2] * column / width) + terms[3]
            )
            nearer = expected < depths[0][y, x] * (1 - _DEPTH_TOLERANCE)
            farther = expected > depths[1][y, x] * (1 + _DEPTH_TOLERANCE)
            differs = (z > 0) & (depths[1][y, x] > 0) & (nearer | farther)
            for channel in range(3):
                level = min(now.color[row, column, channel] * gain, 255)
                differs |= level + _COLOR_TOLERANCE < colors[0][y, x, channel]
                differs |= level - _COLOR_TOLERANCE > colors[1][y, x, channel]
            inside[row, column], changed[row, column] = 1, differs
    return inside, changed
