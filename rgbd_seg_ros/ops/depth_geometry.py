"""Where Z-ACN samples: Eq. 4 to 10 of Wu et al. 2020."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.normals import fit_normals
from rgbd_seg_ros.geometry.pinhole import (
    Size,
    rays,
    resize_cameras,
    resize_depth,
    size_of,
    unpack,
)
from rgbd_seg_ros.geometry.tangents import Vector, tangent_basis

# A grid point at or behind the camera has no projection. It is held this close, as a share of Z0.
_NEAREST = 0.05


class Window(NamedTuple):
    """The shape of a sliding window. Each field is for rows, then columns."""

    kernel_size: Size
    stride: Size = (1, 1)
    dilation: Size = (1, 1)
    margin: Size = (0, 0)
    """From the map's edge to the first centre: half the window's span, less its padding."""


class DepthGeometry:
    """A batch's depth and cameras. Makes each sampling grid once, for all layers that need it.

    Args:
        depth: Bx1xHxW metres. Zero, NaN and infinity are holes. Feature maps may have any size
            that covers the same view.
        intrinsics: Those of `depth`: one for all, one for each, or a Bx4 tensor of fx, fy, cx, cy.
        reference_depth: The paper's Zp. At this distance, a wall that faces the camera gets the
            ordinary grid. By default it is each frame's mean depth.

    Example:
        geometry = DepthGeometry(torch.ones(2, 1, 480, 640), Intrinsics(525, 525, 319.5, 239.5))
    """

    def __init__(
        self,
        depth: Tensor,
        intrinsics: Intrinsics | Sequence[Intrinsics] | Tensor,
        reference_depth: float | Tensor | None = None,
    ) -> None:
        if depth.ndim != 4 or depth.shape[1] != 1 or not depth.is_floating_point():
            raise InputError(
                f"Depth is {depth.dtype} of shape {tuple(depth.shape)}. Give Bx1xHxW float metres."
            )
        depth = depth.detach().to(torch.promote_types(depth.dtype, torch.float32))
        self.depth = torch.where((depth > 0) & (depth < math.inf), depth, 0)
        if not isinstance(intrinsics, Tensor):
            each = [intrinsics] if isinstance(intrinsics, Intrinsics) else intrinsics
            intrinsics = depth.new_tensor([camera.pinhole for camera in each])
        if intrinsics.shape not in ((1, 4), (len(depth), 4)):
            raise InputError(
                f"{len(depth)} depth maps have intrinsics of shape {tuple(intrinsics.shape)}. "
                "Give one camera for all, or one for each."
            )
        self.cameras = intrinsics.to(depth)
        if reference_depth is None:
            valid = (self.depth > 0).sum((1, 2, 3))
            reference_depth = self.depth.sum((1, 2, 3)) / valid.clamp(min=1)
        self.reference_depth = torch.as_tensor(reference_depth).to(depth).reshape(-1, 1, 1, 1)
        self._steps: dict[Size, tuple[Tensor, Tensor]] = {}
        self._positions: dict[tuple[Size, Window], Tensor] = {}

    def positions(self, size: Size, window: Window) -> Tensor:
        """The points to sample in a feature map of `size`: B x H' x W' x taps x (column, row)."""
        if size not in self._steps:
            self._steps[size] = self._grid_steps(size)
        if (size, window) not in self._positions:
            self._positions[size, window] = _project(*self._steps[size], window)
        return self._positions[size, window]

    def _grid_steps(self, size: Size) -> tuple[Tensor, Tensor]:
        """One step along each axis of the 3D grid, as homogeneous pixel offsets (Bx3xHxW each)."""
        depth = resize_depth(self.depth, size)
        cameras = resize_cameras(self.cameras, size_of(self.depth), size)
        fx, fy, _, _ = unpack(cameras)
        ray_x, ray_y = rays(cameras, size)
        normals, fitted = fit_normals(depth, cameras)
        nearness = self.reference_depth / depth.clamp(min=1e-6)

        def step(axis: Vector, focal_length: Tensor, ordinary: tuple[int, int, int]) -> Tensor:
            x, y, z = (part * (nearness / focal_length) for part in axis)  # Eq. 10, over Z0.
            offsets = (fx * (x - ray_x * z), fy * (y - ray_y * z), z)
            parts = [torch.where(fitted, *pair) for pair in zip(offsets, ordinary, strict=True)]
            return torch.cat(parts, dim=1)

        across, down = tangent_basis(normals)
        return step(across, fx, (1, 0, 0)), step(down, fy, (0, 1, 0))


current_geometry: ContextVar[DepthGeometry | None] = ContextVar("geometry", default=None)


@contextmanager
def using_geometry(geometry: DepthGeometry | None) -> Iterator[None]:
    """Put `geometry` at hand for layers inside a network whose code passes them x alone."""
    token = current_geometry.set(geometry)
    try:
        yield
    finally:
        current_geometry.reset(token)


def _project(across: Tensor, down: Tensor, window: Window) -> Tensor:
    """Eq. 7's grid on the image plane."""

    def count(start: int, stop: int, step: int) -> Tensor:
        return torch.arange(start, stop, step, dtype=across.dtype, device=across.device)

    rows, columns = (
        count(margin, length - margin, stride)
        for length, margin, stride in zip(
            size_of(across), window.margin, window.stride, strict=True
        )
    )
    b, a = (
        count(-(k // 2) * gap, k // 2 * gap + 1, gap)
        for k, gap in zip(window.kernel_size, window.dilation, strict=True)
    )
    if any(window.margin):
        trim = (-window.margin[1],) * 2 + (-window.margin[0],) * 2
        across, down = (F.pad(step, trim, mode="replicate") for step in (across, down))
    centres = (slice(None), slice(None), None, None, *(slice(0, None, s) for s in window.stride))
    offsets = a[:, None, None] * across[centres] + b[:, None, None, None] * down[centres]
    du, dv, dz = offsets.flatten(2, 3).unbind(1)
    perspective = (1 + dz).clamp(min=_NEAREST).reciprocal()
    points = (columns + du * perspective, rows[:, None] + dv * perspective)
    return torch.stack(points, dim=1).permute(0, 3, 4, 2, 1).contiguous()
