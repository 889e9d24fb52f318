"""Differential convolution in Numba.

Each plane is padded and flattened, so that a tap is a constant shift and the loops are long enough
to vectorise. exp(-|a - b|) = min(e^a e^-b, e^b e^-a) leaves one exponential a pixel, not one a tap.
"""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from rgbd_seg_ros.ops.numba_support import Array, kernel, to_array, use_threads

_OVERFLOW = 80.0  # e^x and e^-x are both normal float32 numbers up to here.
_STRIP = 1024  # Pixels that stay in the first-level cache while every tap passes over them.

Shifts = tuple[int, ...]
"""Of the taps along one axis. As a tuple, its length is known to the compiler, which unrolls."""


@kernel()
def _flatten(plane: Array, reach: int, fill: float) -> Array:
    """Rows share the padding between them, so their pitch is the width plus `reach`."""
    height, width = plane.shape
    pitch = width + reach
    flat = np.full((height + 2 * reach) * pitch + 2 * reach, fill, plane.dtype)
    for row in range(height):
        target, source = flat[(row + reach) * pitch + reach :], plane[row]
        for column in range(width):
            target[column] = source[column]
    return flat


@kernel()
def _unflatten(flat: Array, plane: Array) -> None:
    height, width = plane.shape
    for row in range(height):
        target, source = plane[row], flat[row * (len(flat) // height) :]
        for column in range(width):
            target[column] = source[column]


@kernel()
def _prepare(plane: Array, exponential: Array, reach: int) -> tuple[Array, Array, Array, bool]:
    """Flat x, e^x and e^-x, and whether the last two can be trusted."""
    x, up = _flatten(plane, reach, 0.0), _flatten(exponential, reach, 1.0)
    down = np.empty_like(up)
    unsafe = 0
    for i in range(len(x)):
        down[i] = np.float32(1) / up[i]
        unsafe += not abs(x[i]) <= np.float32(_OVERFLOW)
    return x, up, down, unsafe == 0


@kernel()
def _similarity(x: Array, up: Array, down: Array, safe: bool, i: np.uint64, j: np.uint64) -> float:
    if not safe:
        return np.exp(-abs(x[i] - x[j]))  # type: ignore[no-any-return]
    one_way, other_way = up[i] * down[j], up[j] * down[i]
    return one_way if one_way < other_way else other_way  # type: ignore[no-any-return]


@kernel()
def _forward_plane(plane: Array, exponential: Array, taps: Array, shifts: Shifts, y: Array) -> None:
    reach = shifts[-1]
    pitch = plane.shape[1] + reach
    origin, count = reach * pitch + reach, len(plane) * pitch
    x, up, down, safe = _prepare(plane, exponential, reach)
    total = np.zeros(count, plane.dtype)
    for strip in range(0, count, _STRIP):
        for row in range(len(shifts)):
            shift = shifts[row] * pitch
            # Rows of padding add nothing. Unsigned indices spare the test for negative ones.
            start, stop = max(strip, -shift), min(strip + _STRIP, count, count - shift)
            for k in range(max(stop - start, 0)):
                i, value = np.uint64(origin + start + k), total[np.uint64(start + k)]
                for column in range(len(shifts)):
                    j = np.uint64(origin + start + shift + shifts[column] + k)
                    value += taps[row, column] * x[j] * _similarity(x, up, down, safe, i, j)
                total[np.uint64(start + k)] = value
    _unflatten(total, y)


@kernel(parallel=True)
def _forward(x: Array, exponential: Array, weight: Array, shifts: Shifts) -> Array:
    y = np.empty_like(x)
    for n in prange(len(x)):
        _forward_plane(x[n], exponential[n], weight[np.int64(n) % len(weight)], shifts, y[n])
    return y


@kernel()
def _backward_plane(
    plane: Array, exponential: Array, taps: Array, shifts: Shifts, gradient: Array, for_x: Array
) -> Array:
    """Fills `for_x`, and returns the gradient of the taps."""
    reach, last = shifts[-1], len(shifts) - 1
    pitch = plane.shape[1] + reach
    origin, count = reach * pitch + reach, len(plane) * pitch
    x, up, down, safe = _prepare(plane, exponential, reach)
    g = _flatten(gradient, reach, 0.0)
    total, for_taps = np.zeros(count, plane.dtype), np.zeros_like(taps)
    zero = np.float32(0)
    for strip in range(0, count, _STRIP):
        for row in range(len(shifts)):
            for column in range(len(shifts)):
                shift = shifts[row] * pitch + shifts[column]
                tap, mirrored = taps[row, column], taps[last - row, last - column]
                for_tap = zero
                for k in range(min(_STRIP, count - strip)):
                    i, j = np.uint64(origin + strip + k), np.uint64(origin + strip + shift + k)
                    similarity = _similarity(x, up, down, safe, i, j)
                    # Pixel i is the centre of its own window and a neighbour in j's.
                    as_centre, as_neighbour = g[i] * x[j] * similarity, g[j] * mirrored * similarity
                    slope = as_centre * tap + as_neighbour * x[i]
                    signed = (slope if x[i] < x[j] else zero) - (slope if x[i] > x[j] else zero)
                    total[np.uint64(strip + k)] += as_neighbour + signed
                    for_tap += as_centre
                for_taps[row, column] += for_tap
    _unflatten(total, for_x)
    return for_taps


@kernel(parallel=True)
def _backward(
    x: Array, exponential: Array, weight: Array, shifts: Shifts, gradient: Array
) -> tuple[Array, Array]:
    for_x, for_taps = np.empty_like(x), np.empty((len(x), *weight.shape[1:]), x.dtype)
    for n in prange(len(x)):
        taps = weight[np.int64(n) % len(weight)]
        for_taps[n] = _backward_plane(x[n], exponential[n], taps, shifts, gradient[n], for_x[n])
    return for_x, for_taps


def _arguments(x: Array, weight: Array, dilation: int) -> tuple[Array, Array, Array, Shifts]:
    planes, radius = x.reshape(-1, *x.shape[2:]), weight.shape[-1] // 2
    with np.errstate(over="ignore", under="ignore"):
        exponential = np.exp(planes)
    shifts = tuple(range(-radius * dilation, radius * dilation + 1, dilation))
    return planes, exponential, np.ascontiguousarray(weight[:, 0], x.dtype), shifts


def convolve(x: Array, weight: Array, dilation: int) -> Array:
    return _forward(*_arguments(x, weight, dilation)).reshape(x.shape)


def forward(x: Tensor, weight: Tensor, dilation: int) -> Tensor:
    use_threads()
    return torch.from_numpy(convolve(to_array(x), to_array(weight), dilation)).to(x.dtype)


def backward(x: Tensor, weight: Tensor, dilation: int, gradient: Tensor) -> tuple[Tensor, Tensor]:
    use_threads()
    arguments = _arguments(to_array(x), to_array(weight), dilation)
    for_x, for_taps = _backward(*arguments, to_array(gradient.flatten(0, 1)))
    for_weight = torch.from_numpy(for_taps).view(len(x), *weight.shape).sum(0)
    return torch.from_numpy(for_x).view(x.shape).to(x.dtype), for_weight.to(weight.dtype)
