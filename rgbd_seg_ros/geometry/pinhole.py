"""Rays and resizing. A batch of cameras is a Bx4 tensor of fx, fy, cx, cy."""

import torch
from torch import Tensor
from torch.nn import functional as F

Size = tuple[int, int]
"""Height, width."""


def size_of(images: Tensor) -> Size:
    return int(images.shape[-2]), int(images.shape[-1])


def unpack(cameras: Tensor) -> tuple[Tensor, ...]:
    """fx, fy, cx and cy, each Bx1x1x1."""
    return cameras[:, :, None, None].chunk(4, dim=1)


def rays(cameras: Tensor, size: Size) -> tuple[Tensor, Tensor]:
    """X/Z of every column (Bx1x1xW) and Y/Z of every row (Bx1xHx1)."""
    fx, fy, cx, cy = unpack(cameras)
    rows, columns = (torch.arange(n, dtype=cameras.dtype, device=cameras.device) for n in size)
    return (columns - cx) / fx, (rows[:, None] - cy) / fy


def resize_cameras(cameras: Tensor, size: Size, new_size: Size) -> Tensor:
    """`Intrinsics.scaled` for a batch."""
    fx, fy, cx, cy = cameras.unbind(1)
    x, y = new_size[1] / size[1], new_size[0] / size[0]
    return torch.stack([fx * x, fy * y, (cx + 0.5) * x - 0.5, (cy + 0.5) * y - 0.5], dim=1)


def invert(depth: Tensor) -> Tensor:
    """1/x, with holes kept at 0."""
    return torch.where(depth > 0, 1 / depth.clamp(min=1e-6), 0)


def resize_depth(depth: Tensor, size: Size) -> Tensor:
    """Interpolate 1/Z, which keeps planes flat. A pixel that touches a hole is a hole."""
    if size_of(depth) == size:
        return depth
    stacked = torch.cat([invert(depth), (depth <= 0).to(depth.dtype)], dim=1)
    inverse, holes = F.interpolate(stacked, size, mode="bilinear").chunk(2, dim=1)
    return torch.where(holes < 1e-4, invert(inverse), 0)
