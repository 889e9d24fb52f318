"""How the camera moved, judged by what it sees: for when a pose is missing, or has jumped."""

from typing import NamedTuple

import cv2
import numpy as np

from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.outputs.objects.grid import OUTSIDE, Grid, leeway, look_up, moved
from rgbd_seg_ros.system.jit import Array

_SAMPLES = 500
_FEWEST = 30
_FEWEST_ACROSS = 32  # OpenCV's flow needs room for its pyramid.
_GOOD_FIT, _BETTER_FIT = 0.8, 0.15


class Landmarks(NamedTuple):
    """A frame's grid, and some of its cells that show nothing that walks."""

    grid: Grid
    cells: Array

    @property
    def points(self) -> Array:
        return self.grid.points.reshape(-1, 3)[self.cells]


def landmarks_of(grid: Grid, weights: Array) -> Landmarks:
    """Cells are drawn evenly, in proportion to the weight of their label."""
    total = np.cumsum(weights.take(grid.labels) * (grid.depth > 0))
    return Landmarks(
        grid, np.unique(total.searchsorted(np.linspace(1, total[-1], _SAMPLES))) % len(total)
    )


class Odometry:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def __call__(
        self, last: Landmarks, now: Grid, told: Pose | None, guesses: list[Pose]
    ) -> Pose | None:
        """The motion from the last optical frame to this one, or None if none fits.

        It is `told` unless one of the guesses, or the optical flow, fits the view clearly better.
        """
        bar = 0.3
        if told is not None:
            fit = _fit(last, now, told, unseen=0.5)
            if fit > _GOOD_FIT:
                return told
            bar = max(fit + _BETTER_FIT, 0.6)
        motions = [*self._from_flow(last, now), *guesses]
        fits = [_fit(last, now, motion) - 0.02 * n for n, motion in enumerate(motions)]
        return motions[int(np.argmax(fits))] if max(fits, default=0) > bar else told

    def _from_flow(self, last: Landmarks, now: Grid) -> list[Pose]:
        height, width = now.depth.shape
        if last.grid.depth.shape != now.depth.shape or min(height, width) < _FEWEST_ACROSS:
            return []
        greys = [cv2.cvtColor(each.color, cv2.COLOR_RGB2GRAY) for each in (last.grid, now)]
        flow = self._flow.calc(*greys, None).reshape(-1, 2)[last.cells]  # type: ignore[call-overload]
        rows, columns = np.rint(np.divmod(last.cells, width) + flow.T[::-1]).astype(int)
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        starts, ends = last.points[inside], now.points[rows[inside], columns[inside]]
        starts, ends = starts[ends[:, 2] > 0], ends[ends[:, 2] > 0]
        if len(ends) < _FEWEST:
            return []
        motion, scales = np.eye(4), leeway.py_func(ends[:, 2])  # type: ignore[attr-defined]
        for slack in (4, 2, 1, 0.5, 0.5):
            misses = np.square(moved(starts, motion) - ends).sum(axis=1) / (slack * scales) ** 2
            motion = _rigid_fit(starts, ends, 1 / (scales * (1 + misses)) ** 2)
        return [motion]


def _rigid_fit(starts: Array, ends: Array, weights: Array) -> Pose:
    """Weighted least squares (Kabsch 1976)."""
    start, end = weights @ starts / weights.sum(), weights @ ends / weights.sum()
    left, _, right = np.linalg.svd((ends - end).T * weights @ (starts - start))
    motion = np.eye(4)
    motion[:3, :3] = left * (1, 1, np.sign(np.linalg.det(left @ right))) @ right
    motion[:3, 3] = end - motion[:3, :3] @ start
    return motion


def _fit(last: Landmarks, now: Grid, motion: Pose, unseen: float = 0) -> float:
    """Of the landmarks that stay in view, the share that are where `motion` puts them."""
    cells = look_up(moved(last.points, motion), now.depth, now.pinhole, now.lens)
    in_view, found = np.count_nonzero(cells != OUTSIDE), cells >= 0
    if in_view < _FEWEST:
        return unseen
    same = now.labels.ravel()[cells[found]] == last.grid.labels.ravel()[last.cells[found]]
    return (np.count_nonzero(same) + np.count_nonzero(found)) / (2 * in_view)
