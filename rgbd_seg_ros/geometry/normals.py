"""Surface normals by a closed-form plane fit."""

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import invert, rays, size_of, unpack


def fit_normals(depth: Tensor, cameras: Tensor) -> tuple[Tensor, Tensor]:
    """Fit a plane through each pixel's point to its 3x3 neighbours, leaving holes out.

    Returns unit normals that point away from the camera (Bx3xHxW; 0 where no plane fits), and
    where one fits (Bx1xHxW). On a plane 1/Z is linear in the pixel's coordinates, so the fit is a
    2x2 least-squares problem, in the quantity in which a depth camera's noise is uniform.
    """
    height, width = size = size_of(depth)
    inverse = invert(depth)
    padded = F.pad(inverse, (1, 1, 1, 1))
    valid = (padded > 0).to(depth.dtype)

    def line(du: int, dv: int) -> tuple[Tensor, Tensor]:
        """How many of two opposite neighbours are valid, and the rise of 1/Z along them."""
        ahead, behind = (
            (..., slice(1 + v, 1 + v + height), slice(1 + u, 1 + u + width))
            for u, v in ((du, dv), (-du, -dv))
        )
        rise = (padded[ahead] - inverse) * valid[ahead] - (padded[behind] - inverse) * valid[behind]
        return valid[ahead] + valid[behind], rise

    (across, rise_across), (down, rise_down) = line(1, 0), line(0, 1)
    (falling, rise_falling), (rising, rise_rising) = line(1, 1), line(1, -1)
    uu, vv, uv = across + falling + rising, down + falling + rising, falling - rising
    rise_u = rise_across + rise_falling + rise_rising
    rise_v = rise_down + rise_falling - rise_rising
    determinant = uu * vv - uv * uv  # A whole number: 0 when the neighbours lie on one line.
    fitted = determinant * inverse > 0

    # 1/Z = a X/Z + b Y/Z + c, and (a, b, c) is the normal. All three carry the determinant.
    fx, fy, _, _ = unpack(cameras)
    ray_x, ray_y = rays(cameras, size)
    a = (vv * rise_u - uv * rise_v) * fx
    b = (uu * rise_v - uv * rise_u) * fy
    c = determinant * inverse - a * ray_x - b * ray_y
    # Not a product with `fitted`: in TensorRT's half precision, that is 0 times infinity.
    scale = torch.where(fitted, torch.rsqrt((a * a + b * b + c * c).clamp(min=1e-20)), 0)
    return torch.cat([a, b, c], dim=1) * scale, fitted
