"""How steady labels are in a recording whose true poses are known."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import depth_at
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.evaluation.floor_in_air import count_floor_in_air
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.jit import Array

_DEPTH_TOLERANCE = 0.03


def count_flips(last: Result, now: Result) -> tuple[int, int]:
    """Of the pixels whose surface the last frame showed too: those of another label, and all."""
    assert last.frame.pose is not None
    assert now.frame.pose is not None
    depth, motion = (
        depth_at(now.frame, now.frame.size),
        np.linalg.solve(last.frame.pose, now.frame.pose),
    )
    rays, ranges = pixel_rays(now.frame.intrinsics, *depth.shape)[depth > 0], depth[depth > 0]
    points = np.column_stack([rays * ranges[:, None], ranges]) @ motion[:3, :3].T + motion[:3, 3]
    columns, rows = np.rint(_project(points, last.frame.intrinsics)).T
    height, width = last.frame.size
    inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    there = rows[inside].astype(int), columns[inside].astype(int)
    expected = points[inside, 2]
    same = (
        abs(depth_at(last.frame, last.frame.size)[there] - expected) < _DEPTH_TOLERANCE * expected
    )
    flipped = last.labels[there] != now.labels[depth > 0][inside]
    return int(np.count_nonzero(flipped & same)), int(np.count_nonzero(same))


def _project(points: Array, camera: Intrinsics) -> Array:
    fx, fy, cx, cy = camera.pinhole
    rays: Array = points / np.maximum(points[:, 2:], 1e-6)
    if camera.distortion and len(points):
        still, lens = np.zeros(3), np.array(camera.distortion)
        rays = cv2.projectPoints(rays, still, still, np.eye(3), lens)[0][:, 0]
    return rays[:, :2] * (fx, fy) + (cx, cy)


class FlipScorer:
    """A sink for `label_frames`."""

    tracks = False

    def __init__(self) -> None:
        self._last: Result | None = None
        self._parts: Counter[str] = Counter()
        self._wholes: Counter[str] = Counter()

    def render(self, stored: StoredFrame, result: Result) -> Result:
        pose = result.frame.world.pose if result.frame.world else None
        return replace(result, frame=replace(result.frame, pose=pose))

    def write(self, stored: StoredFrame, rendered: Result) -> None:
        if rendered.frame.pose is None:
            self._last = None
            return
        self._add("FloorInAir", *count_floor_in_air(rendered.segmentation, rendered.frame))
        if self._last:
            self._add("Flips", *count_flips(self._last, rendered))
        self._last = rendered

    def scores(self) -> dict[str, float]:
        """In percent."""
        if not self._wholes["Flips"]:
            raise DataError(
                "The recording has no true labels, nor two frames in a row with depth and poses. "
                "Give a labelled bag, a bag with TF to odom or map, or images with a poses.txt."
            )
        return {name: 100 * self._parts[name] / whole for name, whole in (+self._wholes).items()}

    def _add(self, name: str, part: int, whole: int) -> None:
        self._parts[name] += part
        self._wholes[name] += whole
