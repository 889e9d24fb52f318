"""Lens distortion, in OpenCV's rational model."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.system.jit import Array, kernel

_COEFFICIENTS = 8
_MOST_STEPS = 60
_TOLERANCE = 1e-5  # In X/Z: a hundredth of a pixel at a focal length of 1000.


def coefficients(camera: Intrinsics) -> Array:
    return np.array((*camera.distortion, *[0.0] * _COEFFICIENTS)[:_COEFFICIENTS])


@kernel()
def distort(x: float, y: float, k: Array | tuple[float, ...]) -> tuple[float, float]:
    r2 = x * x + y * y
    radial = 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))
    radial /= 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))
    return (
        x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x),
        y * radial + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y),
    )


@kernel()
def _undistort(rays: Array, k: Array) -> None:
    """OpenCV's stops after five steps, pixels short on a wide lens, and never says so."""
    for ray in rays:
        x, y = seen_x, seen_y = np.float64(ray[0]), np.float64(ray[1])
        ray[:] = np.nan
        for _ in range(_MOST_STEPS):
            bent_x, bent_y = distort(x, y, k)
            if abs(bent_x - seen_x) + abs(bent_y - seen_y) < _TOLERANCE:
                ray[0], ray[1] = x, y
                break
            x, y = x + seen_x - bent_x, y + seen_y - bent_y


@lru_cache(4)
def pixel_rays(camera: Intrinsics, height: int, width: int) -> NDArray[np.float32]:
    """X/Z and Y/Z of each pixel (HxWx2). NaN where the lens's model has no inverse."""
    rays = np.empty((height, width, 2), np.float32)
    rays[..., 0] = (np.arange(width) - camera.cx) / camera.fx
    rays[..., 1] = (np.arange(height)[:, None] - camera.cy) / camera.fy
    if camera.distortion:
        _undistort(rays.reshape(-1, 2), coefficients(camera))
    return rays
