"""Bilinear sampling at fractional positions: the x(p + pn + dpn) of Z-ACN's Eq. 3."""

from types import ModuleType
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.ops.kernels import kernels_for


def sample_reference(x: Tensor, positions: Tensor) -> Tensor:
    height, width = size_of(x)
    columns, rows = positions.flatten(2, 3).unbind(-1)
    grid = torch.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], dim=-1)
    wide = torch.promote_types(x.dtype, grid.dtype)  # Half precision is too coarse for positions.
    samples = F.grid_sample(x.to(wide), grid.to(wide), align_corners=False).to(x.dtype)
    return samples.permute(0, 2, 3, 1).reshape(*positions.shape[:-1], -1)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, positions: Tensor, kernels: ModuleType) -> Tensor:
        ctx.save_for_backward(positions)
        ctx.size, ctx.kernels = size_of(x), kernels
        return cast("Tensor", kernels.forward(x.permute(0, 2, 3, 1), positions))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        for_x = ctx.kernels.backward(gradient, *ctx.saved_tensors, ctx.size)
        return for_x.permute(0, 3, 1, 2), None, None


class Sampler(nn.Module):
    """BxCxHxW at B x H' x W' x taps x 2 positions gives B x H' x W' x taps x C; 0 outside.

    A module, so that a runtime can find it in a network and put its own operator there.
    """

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        if kernels := kernels_for("sampling", x):
            return cast("Tensor", _Fused.apply(x, positions, kernels))
        return sample_reference(x, positions)
