"""A map as a floor plan, with its objects and the camera's path."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable, name_key
from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.outputs.objects import TrackedObject
from rgbd_seg_ros.outputs.picture import INK, PAPER, Image, legend, write_tag
from rgbd_seg_ros.system.jit import Array

_SIDE, _MARGIN = 1400, 60
_HEADROOM = 1.9  # Metres above the lowest surface. What is higher would hide the plan.
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def top_view(
    voxels: NDArray[Any],
    size: float,
    classes: ClassTable,
    objects: Sequence[TrackedObject],
    cameras: Sequence[Pose],
) -> Image:
    """RGB. `voxels` are a `VoxelMap`'s, and all poses are in its frame."""
    points = np.column_stack([voxels[axis] for axis in "xyz"])
    ids = {name_key(entry.name): entry.id for entry in classes}
    axes = _plan_axes(points[voxels["label"] == ids.get("floor", -1)], np.array(cameras))
    points, path = points @ axes.T, np.array(cameras)[:, :3, 3] @ axes.T
    shown = points[:, 2] <= np.quantile(points[:, 2], 0.02) + _HEADROOM
    order = np.flatnonzero(shown)[np.argsort(points[shown, 2])]
    places = np.vstack([points[order], path])[:, :2]
    low, span = places.min(0), np.ptp(places, axis=0)
    scale = _SIDE / max(span.max(), 1)

    def pixels(places: Array) -> Array:
        return np.asarray((places[..., :2] - low) * scale + _MARGIN, np.int32)

    width, height = (span * scale + 2 * _MARGIN).astype(int)
    image, cell = np.full((height, max(width, _SIDE // 2), 3), PAPER, np.uint8), size * scale
    # Higher voxels are drawn later, on a grid of their own size, which is then enlarged.
    grid = np.full((*(np.ceil(span / size).astype(int)[::-1] + 1), 3), PAPER, np.uint8)
    columns, rows = np.rint((points[order, :2] - low) / size).astype(int).T
    grid[rows, columns] = classes.palette[voxels["label"][order]]
    placing = np.array([(cell, 0, _MARGIN), (0, cell, _MARGIN)])
    cv2.warpAffine(
        grid, placing, image.shape[1::-1], image, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT
    )
    cv2.polylines(image, [pixels(path)], False, (255, 0, 0), 2, cv2.LINE_AA)
    for each in objects:
        corners = (_CORNERS * each.size[:2]) @ each.pose[:3, :2].T + each.pose[:3, 3]
        cv2.polylines(image, [pixels(corners @ axes.T)], True, INK, 2, cv2.LINE_AA)
        write_tag(image, f"{each.kind.name} {each.id}", pixels(axes @ each.pose[:3, 3]).tolist())
    cv2.line(image, (_MARGIN, height - 15), (_MARGIN + round(scale), height - 15), INK, 3)
    write_tag(image, "1 m", (_MARGIN, height - 25))
    return np.vstack([image, *legend(voxels["label"][order], classes, image.shape[1])])


def _plan_axes(floor: Array, cameras: Array) -> Array:
    """The picture's right, the picture's down, and up. A map's own z need not be up."""
    up = -cameras[:, :3, 1].mean(0)
    if len(floor) > 100:
        normal = np.linalg.eigh(np.cov(floor.T))[1][:, 0]
        up = normal * np.sign(normal @ (cameras[:, :3, 3].mean(0) - floor.mean(0)))
    up = np.array([0, 0, 1.0]) if up[2] >= 0.9 * np.linalg.norm(up) else up / np.linalg.norm(up)
    right = np.eye(3)[int(abs(up[0]) > 0.7)]
    right = (right - up * (right @ up)) / np.linalg.norm(np.cross(right, up))
    return np.array([right, np.cross(right, up), up])
