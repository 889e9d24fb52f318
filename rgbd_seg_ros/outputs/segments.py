"""A frame's objects and surfaces, with their place in the image and in space."""

import math
from dataclasses import dataclass

import numpy as np

from rgbd_seg_ros.core.classes import UNLABELLED, SemanticClass
from rgbd_seg_ros.core.frames import Frame, Segmentation, depth_at
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.geometry.poses import BODY_FROM_OPTICAL
from rgbd_seg_ros.outputs.objects.detection import detect
from rgbd_seg_ros.outputs.objects.gravity import find_floor, find_up, levelling, picture_up, told_up
from rgbd_seg_ros.outputs.objects.grid import NOBODY, STRAY, grid_of, owners_of_pixels
from rgbd_seg_ros.outputs.objects.kinds import habits_of
from rgbd_seg_ros.outputs.objects.pieces import SMALLEST_SHARE
from rgbd_seg_ros.system.jit import Array, kernel

_MOST_POINTS = 2000
_EDGE_SHARE = 0.03  # The outermost points are noise, or what is left of a label's spill.
_FIRST_OBJECT = 256

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Segment:
    kind: SemanticClass
    confidence: float
    area: int
    box: tuple[int, int, int, int]
    """Left, top, width, height."""
    center: Vector
    extent: Vector
    """Like `center`, in metres along the axes of the image's frame. NaN with no depth."""


@kernel()
def _sample(
    runs: Array, stride: int, confidence: Array, depth: Array, rays: Array
) -> tuple[int, Array]:
    """The sum of a region's confidence, and its points (3xN) at about every `stride` pixels."""
    total, count, top = 0, 0, runs[0, ROW]
    points = np.empty((3, (runs[:, STOP] - runs[:, START]).sum() // stride + len(runs)), np.float32)
    for row, start, stop, _ in runs:
        total += confidence[row, start:stop].sum()
        if (row - top) % stride == 0:
            # The grid runs through the region's first pixel, so that a thin one gets points too.
            for column in range(start + (runs[0, START] - start) % stride, stop, stride):
                z, x, y = depth[row, column], rays[row, column, 0], rays[row, column, 1]
                points[0, count], points[1, count], points[2, count] = x * z, y * z, z
                count += z > 0 and not np.isnan(x)
    return total, points[:, :count]


def _keys(frame: Frame, result: Segmentation, rotation: int) -> tuple[Array, list[int]]:
    """Each pixel's object, from `_FIRST_OBJECT` on, or else its label. And each key's label."""
    grid, keys = grid_of(frame, result), result.labels.astype(np.int16)
    up, floor = told_up(frame), find_floor(grid, result.classes)
    if up is None:
        up = floor.normal if floor else find_up(grid, picture_up(rotation))
    level = -floor.distance if floor and floor.normal @ up > 0.999 else None
    objects, owners = detect(grid, habits_of(result.classes), levelling(up), level)
    owners = owners_of_pixels(frame, result.labels, grid, owners, owners.size)
    np.copyto(keys, owners + _FIRST_OBJECT, where=owners > NOBODY)
    np.copyto(keys, UNLABELLED, where=owners == STRAY)
    return keys, [*range(_FIRST_OBJECT), *(each.label for each in objects)]


def find_segments(frame: Frame, result: Segmentation, rotation: int = 0) -> list[Segment]:
    """One for each object, and for each region of a surface or without depth. Largest first.

    `rotation` is the clockwise turn that makes the picture upright.
    """
    keys, labels = _keys(frame, result, rotation)
    runs = find_runs(keys)
    run_keys = keys[runs[:, ROW], runs[:, START]]
    runs[:, REGION] = np.where(
        run_keys < _FIRST_OBJECT, runs[:, REGION], run_keys + np.array([len(runs)])
    )
    runs = runs[np.argsort(runs[:, REGION], kind="stable")]
    firsts = np.flatnonzero(np.diff(runs[:, REGION], prepend=-1))
    areas = np.add.reduceat(runs[:, STOP] - runs[:, START], firsts)
    large = areas >= SMALLEST_SHARE * result.labels.size
    depth, rays = depth_at(frame, frame.size), pixel_rays(frame.intrinsics, *frame.size)
    spans = np.column_stack([firsts, np.append(firsts[1:], len(runs)), areas])[large]
    segments, axes = [], BODY_FROM_OPTICAL[:3, :3] if frame.body_axes else np.eye(3)
    for first, last, area in spans.tolist():
        region = runs[first:last]
        if (label := labels[keys[region[0, ROW], region[0, START]]]) == UNLABELLED:
            continue
        stride = math.ceil(math.sqrt(area / _MOST_POINTS))
        certainty, points = _sample(region, stride, result.confidence, depth, rays)
        kind = result.classes.entries[result.classes.channels[label]]
        low, high = _bounds(points)
        center, extent = np.array([(low + high) / 2, high - low]) @ axes.T
        left, top = int(region[:, START].min()), int(region[0, ROW])
        segments.append(
            Segment(
                kind,
                certainty / (255 * area),
                area,
                (left, top, int(region[:, STOP].max()) - left, int(region[-1, ROW]) + 1 - top),
                tuple(center.tolist()),
                tuple(abs(extent).tolist()),
            )
        )
    return sorted(segments, key=lambda segment: -segment.area)


def _bounds(points: Array) -> tuple[Array, Array]:
    if not points.size:
        return np.full(3, np.nan), np.full(3, np.nan)
    points.sort()
    skipped = int(_EDGE_SHARE * points.shape[1])
    return points[:, skipped], points[:, -1 - skipped]


ROW, START, STOP, REGION = range(4)


@kernel()
def _root(runs: Array, n: int) -> int:
    while runs[n, REGION] != n:
        runs[n, REGION] = runs[runs[n, REGION], REGION]
        n = runs[n, REGION]
    return n


@kernel()
def find_runs(labels: Array) -> Array:
    """Each run's row, columns and region. A region is named by the index of its first run."""
    height, width = labels.shape
    runs = np.empty((height + (labels[:, 1:] != labels[:, :-1]).sum(), 4), np.int32)
    count = above = 0
    for row in range(height):
        line, first, start = labels[row], count, 0
        while start < width:
            stop = start + 1
            while stop < width and line[np.uint64(stop)] == line[start]:
                stop += 1
            runs[count] = row, start, stop, count
            while above < first and runs[above, START] < stop:
                if labels[row - 1, runs[above, START]] == line[start]:
                    own, other = _root(runs, count), _root(runs, above)
                    runs[max(own, other), REGION] = min(own, other)
                if runs[above, STOP] > stop:  # It touches the next run too.
                    break
                above += 1
            count, start = count + 1, stop
        above = first
    for run in runs:
        run[REGION] = runs[run[REGION], REGION]  # A parent comes earlier, so it names its root.
    return runs
