"""Differential convolution: Eq. 2 and 3 of DCANet (Bai et al. 2022)."""

from types import ModuleType
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.ops.kernels import kernels_for


def differential_reference(x: Tensor, weight: Tensor, dilation: int) -> Tensor:
    """Y(p) = sum over i of K_i exp(-|X(p) - X(p + p_i)|) X(p + p_i), in each channel."""
    reach = dilation * (weight.shape[-1] // 2)
    span = 2 * reach + 1
    columns = F.pad(x, (reach,) * 4).unfold(2, span, 1)[..., ::dilation]
    neighbours = columns.unfold(3, span, 1)[..., ::dilation]
    kernel = weight[:, :, None] * torch.exp(-(x[..., None, None] - neighbours).abs())
    return (kernel * neighbours).sum((-2, -1))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, dilation: int, kernels: ModuleType) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.dilation, ctx.kernels = dilation, kernels
        return cast("Tensor", kernels.forward(x, weight, dilation))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        for_x, for_weight = ctx.kernels.backward(*ctx.saved_tensors, ctx.dilation, gradient)
        return for_x, for_weight, None, None


class DifferentialConv2d(nn.Module):
    """A depth-wise convolution whose taps count less the more they differ from the centre.

    Pads with zeros and keeps the size. `weight` is channels x 1 x k x k, as in `nn.Conv2d`.

    Args:
        channels: Of the input and the output, which are both B x channels x H x W.
        kernel_size: k, an odd number.
        dilation: Pixels between taps.
        bias: Add a trained value to each channel.

    Example:
        y = DifferentialConv2d(32, kernel_size=9)(torch.randn(2, 32, 30, 40))
    """

    def __init__(
        self, channels: int, kernel_size: int, dilation: int = 1, bias: bool = False
    ) -> None:
        super().__init__()
        if kernel_size < 1 or kernel_size % 2 == 0 or dilation < 1:
            raise InputError(
                f"kernel_size={kernel_size}, dilation={dilation}: use an odd kernel size, which "
                "has a centre, and a dilation of at least 1."
            )
        ordinary = nn.Conv2d(channels, channels, kernel_size, groups=channels, bias=bias)
        self.weight, self.bias = ordinary.weight, ordinary.bias
        self.dilation = dilation

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim != 4 or x.shape[1] != len(self.weight):
            raise InputError(f"Expected Bx{len(self.weight)}xHxW, got {tuple(x.shape)}.")
        y: Tensor
        if kernels := kernels_for("differential", x):
            y = _Fused.apply(x, self.weight, self.dilation, kernels)
        else:
            y = differential_reference(x, self.weight, self.dilation)
        return y if self.bias is None else y + self.bias[:, None, None].to(y.dtype)

    def extra_repr(self) -> str:
        return f"{len(self.weight)}, {self.weight.shape[-1]}, dilation={self.dilation}"
