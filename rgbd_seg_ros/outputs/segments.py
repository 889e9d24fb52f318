"""Regions of touching pixels of one class, with their place in the image and in space."""

import math
from dataclasses import dataclass

import numpy as np

from rgbd_seg_ros.core.classes import UNLABELLED, SemanticClass
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.kernels import Array, kernel
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.outputs.cloud import full_size_depth

SMALLEST_SHARE = 0.001
"""Of the frame. Smaller regions are specks, and this also caps their number."""
_MOST_POINTS = 2000
# A label's edge spills onto what lies behind it, so the outermost points do not count.
_EDGE_SHARE = 0.05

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
    """Like `center`, in metres along the optical frame's axes. NaN with no depth."""


@kernel()
def _root(parents: Array, n: int) -> int:
    while parents[n] != n:
        parents[n] = parents[parents[n]]
        n = parents[n]
    return n


@kernel()
def _regions(labels: Array) -> tuple[Array, Array]:
    """Each pixel's region, named by its first pixel's flat index, and each such region's area."""
    height, width = labels.shape
    flat, parents = labels.reshape(-1), np.empty(labels.size, np.int32)
    for row in range(height):
        for n in range(row * width, (row + 1) * width):
            continues = n > row * width and flat[n] == flat[n - 1]
            parents[n] = parents[n - 1] if continues else n
            # Two runs need joining only where they first touch.
            if (
                row
                and flat[n] == flat[n - width]
                and not (continues and flat[n] == flat[n - width - 1])
            ):
                own, above = _root(parents, n), _root(parents, n - width)
                parents[max(own, above)] = min(own, above)
    areas = np.zeros(labels.size, np.int32)
    for n in range(len(parents)):
        parents[n] = parents[parents[n]]  # A parent comes earlier, so it already names its root.
        areas[parents[n]] += 1
    return parents, areas


@kernel()
def _measure(regions: Array, slots: Array, confidence: Array, count: int) -> Array:
    """By slot: left, top, right, bottom, and the sum of confidence."""
    height, width = confidence.shape
    totals = np.zeros((count, 5), np.int64)
    totals[:, 0], totals[:, 1] = width, height
    for row in range(height):
        for column in range(width):
            slot = slots[regions[row * width + column]]
            if slot >= 0:
                totals[slot, 0], totals[slot, 1] = (
                    min(totals[slot, 0], column),
                    min(totals[slot, 1], row),
                )
                totals[slot, 2], totals[slot, 3] = max(totals[slot, 2], column), row
                totals[slot, 4] += confidence[row, column]
    return totals


def find_segments(frame: Frame, result: Segmentation) -> list[Segment]:
    """Largest first."""
    labels = result.labels.reshape(-1)
    regions, areas = _regions(np.ascontiguousarray(result.labels))
    roots = np.flatnonzero(areas >= max(1, math.ceil(SMALLEST_SHARE * labels.size)))
    roots = roots[labels[roots] != UNLABELLED]
    slots = np.full(labels.size, -1, np.int16)
    slots[roots] = np.arange(len(roots))
    totals = _measure(regions, slots, result.confidence, len(roots)).tolist()
    depth, rays = full_size_depth(frame), pixel_rays(frame.intrinsics, *frame.size)
    segments = []
    for root, (left, top, right, bottom, certainty) in zip(roots, totals, strict=True):
        area = int(areas[root])
        stride = math.ceil(math.sqrt(area / _MOST_POINTS))
        window = np.s_[top : bottom + 1 : stride, left : right + 1 : stride]
        measured = (regions.reshape(frame.size)[window] == root) & (depth[window] > 0)
        low, high = _bounds(rays[window][measured], depth[window][measured])
        segments.append(
            Segment(
                result.classes.entries[result.classes.channels[labels[root]]],
                certainty / (255 * area),
                area,
                (left, top, right - left + 1, bottom - top + 1),
                tuple(((low + high) / 2).tolist()),
                tuple((high - low).tolist()),
            )
        )
    return sorted(segments, key=lambda segment: -segment.area)


def _bounds(rays: Array, depth: Array) -> tuple[Array, Array]:
    points = np.column_stack([rays * depth[:, None], depth])[~np.isnan(rays[:, 0])]
    if not len(points):
        return np.full(3, np.nan), np.full(3, np.nan)
    points.sort(axis=0)
    skipped = int(_EDGE_SHARE * len(points))
    return points[skipped], points[-1 - skipped]
