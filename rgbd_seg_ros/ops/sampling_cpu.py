"""Bilinear sampling in Numba, on BxHxWxC, where each corner is a run of channels."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.ops.kernels import to_array, use_threads
from rgbd_seg_ros.system.jit import Array, kernel

_RUN = 512  # Samples whose corners are worked out together, in vectors.


@kernel()
def _neighbours(position: float, length: int) -> tuple[Any, Any, Any, Any]:
    """The pixels before and after `position`, and their weights, which are 0 outside."""
    zero, one, end = np.float32(0), np.float32(1), np.float32(length)
    near = position if position > -one else -one  # NaN lands outside too.
    near = near if near < end else end
    floor = np.floor(near)
    before, after = np.int32(floor), np.int32(floor) + 1
    return (
        min(max(before, 0), length - 1),
        min(after, length - 1),
        one - (near - floor) if 0 <= before < length else zero,
        near - floor if after < length else zero,
    )


@kernel()
def _corners(positions: Array, height: int, width: int, channels: int) -> tuple[Array, Array]:
    """Where each position's four corners start in a flat image, and their weights."""
    count = len(positions) // 2
    starts, weights = np.empty((4, count), np.uint64), np.empty((4, count), positions.dtype)
    for n in range(count):
        left, right, of_left, of_right = _neighbours(positions[2 * n], width)
        top, bottom, of_top, of_bottom = _neighbours(positions[2 * n + 1], height)
        starts[0, n], weights[0, n] = (top * width + left) * channels, of_top * of_left
        starts[1, n], weights[1, n] = (top * width + right) * channels, of_top * of_right
        starts[2, n], weights[2, n] = (bottom * width + left) * channels, of_bottom * of_left
        starts[3, n], weights[3, n] = (bottom * width + right) * channels, of_bottom * of_right
    return starts, weights


@kernel()
def _gather_run(image: Array, positions: Array, samples: Array) -> None:
    height, width, channels = image.shape
    starts, weights = _corners(positions, height, width, channels)
    flat = image.reshape(-1)
    for n in range(len(samples)):
        a, b, c, d = starts[0, n], starts[1, n], starts[2, n], starts[3, n]
        wa, wb, wc, wd = weights[0, n], weights[1, n], weights[2, n], weights[3, n]
        for k in range(np.uint64(channels)):
            samples[n, k] = (
                wa * flat[a + k] + wb * flat[b + k] + wc * flat[c + k] + wd * flat[d + k]
            )


@kernel(parallel=True)
def _gather(x: Array, positions: Array, samples: Array) -> None:
    for index in range(len(x)):
        for run in prange((samples.shape[1] + _RUN - 1) // _RUN):
            start, stop = run * _RUN, (run + 1) * _RUN
            _gather_run(
                x[index], positions[index, 2 * start : 2 * stop], samples[index, start:stop]
            )


@kernel()
def _scatter_image(gradient: Array, positions: Array, image: Array) -> None:
    height, width, channels = image.shape
    starts, weights = _corners(positions, height, width, channels)
    flat = image.reshape(-1)
    for n in range(len(gradient)):
        for corner in range(4):
            start, weight = starts[corner, n], weights[corner, n]
            for k in range(np.uint64(channels)):
                flat[start + k] += weight * gradient[n, k]


@kernel(parallel=True)
def _scatter(gradient: Array, positions: Array, for_x: Array) -> None:
    for index in prange(len(for_x)):
        _scatter_image(gradient[index], positions[index], for_x[index])


def gather(x: Array, positions: Array, samples: Array) -> None:
    """Fill the contiguous `samples`."""
    _gather(x, positions.reshape(len(x), -1), samples.reshape(len(x), -1, x.shape[-1]))


def forward(x: Tensor, positions: Tensor) -> Tensor:
    use_threads()
    wide = torch.promote_types(x.dtype, torch.float32)
    samples = torch.empty((*positions.shape[:-1], x.shape[-1]), dtype=wide)
    gather(to_array(x), to_array(positions), samples.numpy())
    return samples.to(x.dtype)


def backward(gradient: Tensor, positions: Tensor, size: Size) -> Tensor:
    use_threads()
    rows = to_array(gradient.flatten(1, 3))
    for_x = np.zeros((len(rows), *size, rows.shape[-1]), rows.dtype)
    _scatter(rows, to_array(positions.flatten(1)), for_x)
    return torch.from_numpy(for_x).to(gradient.dtype)
