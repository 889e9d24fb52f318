"""Which way is up, and where the floor is."""

import math

import cv2
import numpy as np

from rgbd_seg_ros.core.classes import FLOORS, ClassTable, name_key
from rgbd_seg_ros.core.frames import Frame, Pose
from rgbd_seg_ros.geometry.planes import GRID, Plane, find_planes, sample_cells
from rgbd_seg_ros.outputs.objects.grid import Grid
from rgbd_seg_ros.system.jit import Array

_FEWEST_CELLS = 0.02 * math.prod(GRID)
_LEVEL = math.cos(math.radians(45))


def told_up(frame: Frame) -> Array | None:
    """Up in the optical frame, if TF gives it."""
    pose = frame.mount if frame.pose is None else frame.pose
    return None if pose is None or not np.isfinite(pose).all() else pose[2, :3]


def picture_up(rotation: int) -> Array:
    """For a level camera whose picture is upright after this clockwise turn."""
    return -np.array([math.sin(math.radians(rotation)), math.cos(math.radians(rotation)), 0])


def find_floor(grid: Grid, classes: ClassTable) -> Plane | None:
    """The plane of what is labelled floor, in the optical frame."""
    is_floor = np.zeros(256, np.uint8)
    is_floor[[each.id for each in classes if name_key(each.name) in FLOORS]] = 1
    weights = cv2.resize(is_floor.take(grid.labels), GRID[::-1])
    return next(iter(_planes(grid, weights)), None)


def find_up(grid: Grid, guess: Array) -> Array:
    """With no floor in view: the normal of a plane, such as a table, that is about level."""
    normals = (plane.normal for plane in _planes(grid, np.ones(GRID)))
    return next((normal for normal in normals if normal @ guess > _LEVEL), guess)


def _planes(grid: Grid, weights: Array) -> list[Plane]:
    found = find_planes(sample_cells(grid.depth, grid.rays)[0], weights)
    return [plane for plane, cells in found if np.count_nonzero(cells) >= _FEWEST_CELLS]


def levelling(up: Array) -> Pose:
    """A turn into a frame that has this unit vector as z. It keeps a z-up frame as it is."""
    x = np.eye(3)[int(abs(up[0]) > 0.9)]
    x = x - (x @ up) * up
    x /= np.linalg.norm(x)
    pose = np.eye(4)
    pose[:3, :3] = x, np.cross(up, x), up
    return pose
