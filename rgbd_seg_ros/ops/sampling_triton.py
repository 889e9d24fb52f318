"""Bilinear sampling in Triton, on BxHxWxC. Each program takes a tile of samples and channels."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from rgbd_seg_ros.geometry.pinhole import Size

_TILE = 2048
_MOST_CHANNELS = 64


@triton.jit
def sampling_kernel(
    images: tl.tensor,
    positions: tl.tensor,
    samples: tl.tensor,
    count: tl.int32,
    per_image: tl.int32,
    height: tl.int32,
    width: tl.int32,
    channels: tl.int32,
    scatter: tl.constexpr,
    block_samples: tl.constexpr,
    block_channels: tl.constexpr,
) -> None:
    """Read `samples` from `images`, or with `scatter` add them to it: the backward pass."""
    n = tl.program_id(0) * block_samples + tl.arange(0, block_samples)
    channel = tl.program_id(1) * block_channels + tl.arange(0, block_channels)[None, :]
    u = tl.load(positions + 2 * n, n < count, -2.0).to(tl.float32)
    v = tl.load(positions + 2 * n + 1, n < count, -2.0).to(tl.float32)
    own = samples + n.to(tl.int64)[:, None] * channels + channel
    present = (n < count)[:, None] & (channel < channels)
    if scatter:
        values = tl.load(own, present, 0.0).to(tl.float32)
    else:
        values = tl.zeros([block_samples, block_channels], tl.float32)
    for corner in tl.static_range(4):
        row, column = tl.floor(v) + corner // 2, tl.floor(u) + corner % 2
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        weight = tl.where(inside, (1 - tl.abs(v - row)) * (1 - tl.abs(u - column)), 0.0)[:, None]
        pixel = (n // per_image * height + row.to(tl.int32)) * width + column.to(tl.int32)
        address, mask = images + pixel[:, None] * channels + channel, inside[:, None] & present
        if scatter:
            tl.atomic_add(address, weight * values, mask, sem="relaxed")
        else:
            values += weight * tl.load(address, mask, 0.0)
    if not scatter:
        tl.store(own, values, present)


def _launch(images: Tensor, positions: Tensor, samples: Tensor, *, scatter: bool) -> None:
    count, channels = positions.numel() // 2, images.shape[-1]
    block_channels = min(1 << (channels - 1).bit_length(), _MOST_CHANNELS)
    block_samples = _TILE // max(block_channels, 8)
    grid = (-(-count // block_samples), -(-channels // block_channels))
    shape = (count, count // len(images), *images.shape[1:])
    with torch.cuda.device_of(images):
        sampling_kernel[grid](
            images, positions.contiguous(), samples, *shape, scatter, block_samples, block_channels
        )


def forward(x: Tensor, positions: Tensor) -> Tensor:
    samples = x.new_empty((*positions.shape[:-1], x.shape[-1]))
    _launch(x.contiguous(), positions, samples, scatter=False)
    return samples


def backward(gradient: Tensor, positions: Tensor, size: Size) -> Tensor:
    for_x = gradient.new_zeros((len(gradient), *size, gradient.shape[-1]), dtype=torch.float32)
    _launch(for_x, positions, gradient.contiguous(), scatter=True)
    return for_x.to(gradient.dtype)
