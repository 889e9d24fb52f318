"""A frame on the coarse grid on which objects are found, and the ways to it and back."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.core.frames import Frame, Pose, Segmentation, depth_at
from rgbd_seg_ros.geometry.lens import Terms, coefficients, distort, pixel_rays
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

_CELLS = 160 * 120
_FARTHEST_METRES = 50.0

NOBODY, STRAY = -1, -2
"""In a grid of owners: a cell that is in no object, and one whose label has spilled off one."""
HIDDEN, EMPTY, OUTSIDE = -1, -2, -3
"""What `look_up` gives for a point that is on no surface in view."""


class Grid(NamedTuple):
    """One pixel from the middle of each cell."""

    labels: Array
    confidence: Array
    color: Array
    depth: Array
    """Metres, and 0 in holes."""
    rays: Array
    points: Array
    """Rows x columns x 3, in the optical frame."""
    pinhole: Terms
    lens: Terms


def grid_of(frame: Frame, segmentation: Segmentation) -> Grid:
    (height, width), scale = frame.size, min(math.sqrt(_CELLS / math.prod(frame.size)), 1)
    size = max(round(height * scale), 1), max(round(width * scale), 1)
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(frame.size, size, strict=True)
    )
    images = segmentation.labels, segmentation.confidence, frame.color
    labels, confidence, color, rays = (
        image.take(rows, axis=0).take(columns, axis=1)
        for image in (*images, pixel_rays(frame.intrinsics, height, width))
    )
    depth, beside = depth_at(frame, size), depth_at(frame, (2 * size[0], 2 * size[1]))[::2, ::2]
    depth = np.where(depth > 0, depth, beside)  # Registration leaves fine cracks.
    depth[np.isnan(rays[..., 0]) | (depth > _FARTHEST_METRES)] = 0
    points = np.dstack([rays[..., 0] * depth, rays[..., 1] * depth, depth])
    points[depth == 0] = 0
    camera = frame.intrinsics.scaled(size[1] / width, size[0] / height)
    return Grid(
        labels, confidence, color, depth, rays, points, camera.pinhole, coefficients(camera)[0]
    )


@kernel()
def moved(points: Array, pose: Pose) -> Array:
    """Nx3 points in the pose's parent frame."""
    out = np.empty((len(points), 3), np.float32)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        for k in range(3):
            out[n, k] = pose[k, 0] * x + pose[k, 1] * y + pose[k, 2] * z + pose[k, 3]
    return out


@kernel()
def leeway(depth: float) -> float:
    """How far two views of one point may disagree, by the errors of a pose and of depth."""
    return 0.04 + depth * (0.015 + 0.003 * depth)


@kernel()
def look_up(points: Array, depth: Array, pinhole: Terms, lens: Terms) -> Array:
    """For points in the optical frame, the flat index of the cell that shows each.

    A point is `EMPTY` only if all the cells around it see farther, since edges never match exactly.
    """
    (height, width), (fx, fy, cx, cy) = depth.shape, pinhole
    cells, widest = np.full(len(points), OUTSIDE), 2 * (width / fx + height / fy) / 3
    for n in range(len(points)):
        z = np.float64(points[n, 2])
        x, y = points[n, 0] / z, points[n, 1] / z
        if not (z > 0 and x * x + y * y < widest * widest):  # Far out, a lens's model folds back.
            continue
        x, y = distort(x, y, lens, None)
        u, v = fx * x + cx + 0.5, fy * y + cy + 0.5
        if not (1 <= u < width - 1 and 1 <= v < height - 1):
            continue
        cells[n], best = EMPTY, leeway(z)
        for row in range(int(v) - 1, int(v) + 2):
            for column in range(int(u) - 1, int(u) + 2):
                aside = abs(row + 0.5 - v) + abs(column + 0.5 - u)
                miss = abs(depth[row, column] - z) + aside * z / (2 * fx)
                if miss < best and depth[row, column] > 0:
                    cells[n], best = row * width + column, miss
                elif cells[n] == EMPTY and depth[row, column] < z + 1.5 * leeway(z):
                    cells[n] = HIDDEN
    return cells


@kernel_part
def distance(a: Array, m: int, b: Array, n: int) -> float:
    """Between point `m` of one Nx3 array and point `n` of another."""
    x, y, z = a[m, 0] - b[n, 0], a[m, 1] - b[n, 1], a[m, 2] - b[n, 2]
    return math.sqrt(x * x + y * y + z * z)


def owners_of_pixels(frame: Frame, labels: Array, grid: Grid, owners: Array, reach: int) -> Array:
    """Enlarge a grid of owners along the edges of the frame's own labels and depth.

    An owner spreads by up to `reach` cells into the holes of its label's region.
    """
    owners = _fill_holes(owners, grid.labels, grid.depth, reach)
    depth = depth_at(frame, frame.size)
    return _enlarge(owners, grid.labels, grid.depth, np.ascontiguousarray(labels), depth)


@kernel()
def _fill_holes(owners: Array, labels: Array, depth: Array, reach: int) -> Array:
    (height, width), filled, steps = owners.shape, owners.copy(), np.zeros(owners.shape, np.int64)
    queue, first, last = np.empty(owners.size, np.int64), 0, 0
    for cell in range(owners.size):
        queue[last] = cell
        last += owners.flat[cell] >= 0
    while first < last and steps.flat[queue[first]] < reach:
        (row, column), first = divmod(queue[first], width), first + 1
        for y, x in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            inside = 0 <= y < height and 0 <= x < width
            free = inside and filled[y, x] == NOBODY and depth[y, x] == 0
            if free and labels[y, x] == labels[row, column]:
                filled[y, x], steps[y, x] = filled[row, column], steps[row, column] + 1
                queue[last], last = y * width + x, last + 1
    return filled


@kernel()
def _enlarge(
    owners: Array, cell_labels: Array, cell_depth: Array, labels: Array, depth: Array
) -> Array:
    """A pixel follows the cell of its label, of the four around, that is nearest in depth."""
    (height, width), (rows, columns) = labels.shape, owners.shape
    out, owned = np.full((height, width), NOBODY, np.int16), np.zeros(256, np.bool_)
    for cell in range(owners.size):
        owned[cell_labels.flat[cell]] |= owners.flat[cell] != NOBODY
    lefts = ((2 * np.arange(width) + 1) * columns - width) // (2 * width)
    for v in range(height):
        top = ((2 * v + 1) * rows - height) // (2 * height)
        for u in range(width):
            if not owned[labels[v, u]]:
                continue
            best = np.inf
            for y in (max(top, 0), min(top + 1, rows - 1)):
                for x in (max(lefts[u], 0), min(lefts[u] + 1, columns - 1)):
                    miss = abs(cell_depth[y, x] - depth[v, u])
                    if cell_labels[y, x] == labels[v, u] and miss < best:
                        out[v, u], best = owners[y, x], miss
    return out
