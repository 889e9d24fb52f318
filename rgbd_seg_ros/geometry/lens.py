"""Lens distortion in OpenCV's model: radial, tangential, thin prism and a tilted sensor."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.system.jit import Array, kernel

Terms = tuple[float, ...]

_COEFFICIENTS = 14
_MOST_STEPS = 60
_TOLERANCE = 1e-5  # In X/Z: a hundredth of a pixel at a focal length of 1000.


def coefficients(camera: Intrinsics) -> tuple[Terms, Terms | None]:
    """The last two arguments of `distort` for this camera's lens."""
    padded = (*camera.distortion, *[0.0] * _COEFFICIENTS)[:_COEFFICIENTS]
    if not any(padded[8:]):
        return padded[:8], None
    (sin_x, sin_y), (cos_x, cos_y) = map(math.sin, padded[12:]), map(math.cos, padded[12:])
    tilt = cos_x, -sin_x * sin_y, cos_y, sin_y, -cos_y * sin_x, cos_y * cos_x
    return padded[:8], padded[8:12] + tilt


@kernel()
def distort(x: float, y: float, k: Terms, extra: Terms | None) -> tuple[float, float]:
    """Where the ray with this X/Z and Y/Z appears, in the same units.

    `k` is the rational model's eight coefficients. `extra` is the thin prism's four, and then the
    six entries of the tilt's homography that are not zero. With None, that part is not compiled.
    """
    r2 = x * x + y * y
    radial = 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))
    radial /= 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))
    u = x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x)
    v = y * radial + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y)
    if extra is not None:
        s1, s2, s3, s4, h11, h21, h22, h31, h32, h33 = extra
        u, v = u + r2 * (s1 + r2 * s2), v + r2 * (s3 + r2 * s4)
        w = h31 * u + h32 * v + h33
        u, v = h11 * u / w, (h21 * u + h22 * v) / w
    return u, v


@kernel()
def _undistort(rays: Array, k: Terms, extra: Terms | None) -> None:
    """OpenCV's stops after five steps, pixels short on a wide lens, and never says so."""
    for ray in rays:
        x, y = seen_x, seen_y = np.float64(ray[0]), np.float64(ray[1])
        ray[:] = np.nan
        for _ in range(_MOST_STEPS):
            bent_x, bent_y = distort(x, y, k, extra)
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
        _undistort(rays.reshape(-1, 2), *coefficients(camera))
    return rays
