"""Registers depth to colour: what the colour camera would measure, were it a depth camera."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.lens import Terms, coefficients, distort, pixel_rays
from rgbd_seg_ros.system.jit import Array, kernel

_MOST_ENLARGEMENT = 1.25  # A result much finer than the depth camera would only cost time.
_FEWEST_PIXELS = 100  # On the short side, so that rounding keeps the aspect ratio.
_OVERLAP = 0.15  # In pixels. Closes the cracks between footprints on a slanted surface.
_WIDEST_REACH = 8.0


@kernel()
def _splat(
    depth: Array,
    rays: Array,
    pose: Array,
    pinhole: tuple[float, float, float, float],
    k: Terms,
    extra: Terms | None,
    widest_ray: float,
    enlargement: float,
    registered: Array,
) -> None:
    """Draw each depth pixel's footprint. Where two overlap, the nearer hides the other."""
    fx, fy, cx, cy = pinhole
    height, width = registered.shape
    p, q, r = [(pose[n, 0], pose[n, 1], pose[n, 2], pose[n, 3]) for n in range(3)]
    count = depth.shape[1]
    tops, bottoms = np.empty(count, np.int32), np.empty(count, np.int32)
    lefts, rights, distances = np.empty_like(tops), np.empty_like(tops), np.empty(count, np.float32)
    for line in range(len(depth)):
        measured, line_rays = depth[line], rays[line].reshape(-1)
        for n in range(count):  # Without branches, so that it vectorises.
            metres, a, b = measured[n], line_rays[2 * n], line_rays[2 * n + 1]
            z = (r[0] * a + r[1] * b + r[2]) * metres + r[3]
            nearness = 1 / z
            x = ((p[0] * a + p[1] * b + p[2]) * metres + p[3]) * nearness
            y = ((q[0] * a + q[1] * b + q[2]) * metres + q[3]) * nearness
            # Far outside the view, a lens's polynomial folds points back into it.
            seen = (metres > 0) & (z > 0) & (x * x + y * y <= widest_ray)
            x, y = distort(x, y, k, extra)
            u, v = fx * x + cx, fy * y + cy
            reach = min(enlargement * metres * nearness / 2 + _OVERLAP, _WIDEST_REACH)
            tops[n], bottoms[n] = _edge(v - reach, height), _edge(v + reach, height) * seen
            lefts[n], rights[n], distances[n] = _edge(u - reach, width), _edge(u + reach, width), z
        for n in range(count):
            for row in range(np.uint32(tops[n]), np.uint32(bottoms[n])):
                for column in range(np.uint32(lefts[n]), np.uint32(rights[n])):
                    drawn = registered[row, column]
                    registered[row, column] = drawn if 0 < drawn <= distances[n] else distances[n]


@kernel()
def _edge(position: float, length: int) -> np.int32:
    """The first pixel at or after `position`, from 0 to `length`; 0 for NaN."""
    inside = position if position > 0 else 0.0
    return np.int32(np.ceil(inside if inside < length else length))


@lru_cache(4)
def _widest_ray(camera: Intrinsics, height: int, width: int) -> float:
    return 1.05 * float(np.nan_to_num(np.square(pixel_rays(camera, height, width)).sum(-1)).max())


def register_depth(
    depth: NDArray[np.float32],
    depth_camera: Intrinsics,
    pose: NDArray[np.float64],
    color_camera: Intrinsics,
    color_size: tuple[int, int],
) -> NDArray[np.float32]:
    """Metres over the colour image's view, at about the depth camera's resolution; 0 in holes.

    `pose` is 4x4, and takes points from the depth camera's optical frame to the colour camera's.
    """
    scale = _MOST_ENLARGEMENT * depth_camera.fx / color_camera.fx
    scale = min(1, max(scale, _FEWEST_PIXELS / min(color_size)))
    height, width = (round(side * scale) for side in color_size)
    target = color_camera.scaled(width / color_size[1], height / color_size[0])
    registered = np.zeros((height, width), np.float32)
    _splat(
        np.ascontiguousarray(depth),
        pixel_rays(depth_camera, *depth.shape),
        pose,
        target.pinhole,
        *coefficients(target),
        _widest_ray(target, height, width),
        max(target.fx / depth_camera.fx, target.fy / depth_camera.fy),
        registered,
    )
    return registered
