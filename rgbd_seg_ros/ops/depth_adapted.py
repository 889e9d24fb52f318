"""Depth-adapted convolution and pooling: Eq. 3 of Z-ACN (Wu et al. 2020)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.geometry.pinhole import Size, size_of
from rgbd_seg_ros.ops.depth_geometry import DepthGeometry, Window, current_geometry
from rgbd_seg_ros.ops.sampling import Sampler

_CACHED_SAMPLES = 2**22  # Values that a CPU still has in cache when the matrix product reads them.


def pair(value: int | tuple[int, ...]) -> Size:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])


class _DepthAdaptedLayer(nn.Module):
    """Gives the output size of the ordinary layer. By default its padding is half its span."""

    padding: Any

    def _set_window(
        self,
        kernel_size: int | Size,
        stride: int | Size,
        dilation: int | Size,
        padding: int | Size | None,
    ) -> None:
        kernel, gaps = pair(kernel_size), pair(dilation)
        if any(k % 2 == 0 for k in kernel):
            raise InputError(f"kernel_size={kernel_size} has no centre. Use an odd size.")
        reach = kernel[0] // 2 * gaps[0], kernel[1] // 2 * gaps[1]
        self.padding = rows, columns = reach if padding is None else pair(padding)
        self.window = Window(kernel, pair(stride), gaps, (reach[0] - rows, reach[1] - columns))
        self.sampler = Sampler()

    def positions(self, x: Tensor, geometry: DepthGeometry | None = None) -> Tensor:
        geometry = geometry or current_geometry.get()
        if geometry is None:
            raise InputError("A depth-adapted layer needs geometry. Call layer(x, geometry).")
        if x.ndim != 4 or len(x) != len(geometry.depth) or x.device != geometry.depth.device:
            raise InputError(
                f"Features {tuple(x.shape)} on {x.device} do not go with {len(geometry.depth)} "
                f"depth maps on {geometry.depth.device}. Give BxCxHxW and B maps on one device."
            )
        return geometry.positions(size_of(x), self.window)


class DepthAdaptedConv2d(_DepthAdaptedLayer, nn.Conv2d):
    """An `nn.Conv2d` whose taps lie on a metric grid on each pixel's own plane.

    Its arguments and shapes are those of `nn.Conv2d`, but the kernel's size must be odd, and the
    default padding is half the kernel's span. A call also takes the batch's `DepthGeometry`.

    Example:
        y = DepthAdaptedConv2d(16, 32, 3)(torch.randn(2, 16, 30, 40), geometry)  # 2x32x30x40
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Size,
        stride: int | Size = 1,
        padding: int | Size | None = None,
        dilation: int | Size = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, 0, dilation, groups, bias)
        self._set_window(kernel_size, stride, dilation, padding)

    def forward(self, x: Tensor, geometry: DepthGeometry | None = None) -> Tensor:
        positions = self.positions(x, geometry)
        x = x.contiguous(memory_format=torch.channels_last)
        weight = self.weight.flatten(2)[:, :, None].contiguous(memory_format=torch.channels_last)
        learning = torch.is_grad_enabled() and (x.requires_grad or weight.requires_grad)
        if learning or x.is_cuda or torch.jit.is_tracing() or torch.compiler.is_compiling():
            return self._convolve(x, positions, weight)
        bands = 1 + positions[..., 0].numel() * self.in_channels // _CACHED_SAMPLES
        y = x.new_empty((*positions.shape[:3], self.out_channels)).permute(0, 3, 1, 2)
        for band, target in zip(positions.chunk(bands, 1), y.chunk(bands, 2), strict=True):
            target.copy_(self._convolve(x, band, weight))
        return y

    def _convolve(self, x: Tensor, positions: Tensor, weight: Tensor) -> Tensor:
        samples = self.sampler(x, positions)
        if x.is_cuda and self.groups == 1:  # cuDNN is slow at the strided form's backward pass.
            matrix = weight.permute(0, 2, 3, 1).flatten(1)
            return F.linear(samples.flatten(3), matrix, self.bias).permute(0, 3, 1, 2)
        # With each pixel's samples side by side, the sum is a 1 x taps convolution of that stride.
        samples = samples.flatten(2, 3).permute(0, 3, 1, 2)
        return F.conv2d(samples, weight, self.bias, (1, weight.shape[-1]), groups=self.groups)


class _DepthAdaptedPool2d(_DepthAdaptedLayer):
    def __init__(
        self,
        kernel_size: int | Size,
        stride: int | Size | None = None,
        padding: int | Size | None = None,
        dilation: int | Size = 1,
    ) -> None:
        super().__init__()
        self._set_window(kernel_size, stride or kernel_size, dilation, padding)


class DepthAdaptedAvgPool2d(_DepthAdaptedPool2d):
    """The mean over the depth-adapted grid. Padding counts, as in `nn.AvgPool2d`.

    Example:
        y = DepthAdaptedAvgPool2d(3, stride=2)(torch.randn(2, 16, 30, 40), geometry)  # 2x16x15x20
    """

    def forward(self, x: Tensor, geometry: DepthGeometry | None = None) -> Tensor:
        samples: Tensor = self.sampler(x, self.positions(x, geometry))
        return samples.mean(3).permute(0, 3, 1, 2)


class DepthAdaptedMaxPool2d(_DepthAdaptedPool2d):
    """The maximum over the depth-adapted grid. Padding never wins, as in `nn.MaxPool2d`.

    Example:
        y = DepthAdaptedMaxPool2d(3, stride=2)(torch.randn(2, 16, 30, 40), geometry)  # 2x16x15x20
    """

    def forward(self, x: Tensor, geometry: DepthGeometry | None = None) -> Tensor:
        height, width = size_of(x)
        columns, rows = self.positions(x, geometry).unbind(-1)
        inside = torch.stack([columns.clamp(0, width - 1), rows.clamp(0, height - 1)], dim=-1)
        samples: Tensor = self.sampler(x, inside)
        return samples.amax(3).permute(0, 3, 1, 2)
