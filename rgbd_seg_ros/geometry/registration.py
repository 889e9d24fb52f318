"""Registers depth to colour: what the colour camera would measure, were it a depth camera."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.core.kernels import Array, kernel
from rgbd_seg_ros.geometry.lens import coefficients, distort, pixel_rays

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
    lens: Array,
    widest_ray: float,
    enlargement: float,
    registered: Array,
) -> None:
    """Draw each depth pixel's footprint. Where two overlap, the nearer hides the other."""
    fx, fy, cx, cy = pinhole
    height, width = registered.shape
    for n in range(len(depth)):
        metres = depth[n]
        if metres <= 0:
            continue
        a, b = rays[n, 0], rays[n, 1]
        z = (pose[2, 0] * a + pose[2, 1] * b + pose[2, 2]) * metres + pose[2, 3]
        x = ((pose[0, 0] * a + pose[0, 1] * b + pose[0, 2]) * metres + pose[0, 3]) / z
        y = ((pose[1, 0] * a + pose[1, 1] * b + pose[1, 2]) * metres + pose[1, 3]) / z
        # Far outside the view, a lens's polynomial folds points back into it.
        if not (z > 0 and x * x + y * y <= widest_ray):
            continue
        x, y = distort(x, y, lens)
        u, v = fx * x + cx, fy * y + cy
        reach = min(enlargement * metres / z / 2 + _OVERLAP, _WIDEST_REACH)
        if not (-reach < u < width + reach and -reach < v < height + reach):
            continue
        for row in range(max(math.ceil(v - reach), 0), min(math.ceil(v + reach), height)):
            for column in range(max(math.ceil(u - reach), 0), min(math.ceil(u + reach), width)):
                if not 0 < registered[row, column] <= z:
                    registered[row, column] = z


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
        depth.reshape(-1),
        pixel_rays(depth_camera, *depth.shape).reshape(-1, 2),
        pose,
        target.pinhole,
        coefficients(target),
        _widest_ray(target, height, width),
        max(target.fx / depth_camera.fx, target.fy / depth_camera.fy),
        registered,
    )
    return registered
