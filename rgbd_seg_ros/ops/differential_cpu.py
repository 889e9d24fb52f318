"""Differential convolution in Numba.

Each plane is padded and flattened, so that a tap is a constant shift and the loops are long enough
to vectorise. exp(-|a - b|) = min(e^a e^-b, e^b e^-a) leaves one exponential a pixel, not one a tap.
"""

import math

import numpy as np
import torch
from numba import prange
from torch import Tensor

from rgbd_seg_ros.ops.kernels import to_array, use_threads
from rgbd_seg_ros.system.jit import Array, kernel

_OVERFLOW = 80.0  # x e^x and e^-x are both normal float32 numbers up to here.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(10, -1, -1))
_STRIP = 512  # Pixels that stay in the first-level cache while every tap passes over them.

Shifts = tuple[int, ...]
"""Of the taps along one axis. As a tuple, its length is known to the compiler, which unrolls."""


@kernel()
def _flatten(plane: Array, reach: int) -> Array:
    """Rows share the padding between them, so their pitch is the width plus `reach`."""
    height, width = plane.shape
    pitch = width + reach
    flat = np.zeros((height + 2 * reach) * pitch + 2 * reach, plane.dtype)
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
def _exp(x: float) -> float:
    """(e^(x/512))^512 by Taylor's series, in float64. Unlike a call to exp, it vectorises."""
    small, value = x / 512, 0.0
    for coefficient in _TAYLOR:
        value = value * small + coefficient
    for _ in range(9):
        value *= value
    return value


@kernel()
def _exponentials(x: Array) -> tuple[Array, Array, bool]:
    """e^x and e^-x, and whether they can be trusted."""
    up, down, unsafe = np.empty_like(x), np.empty_like(x), 0
    for i in range(len(x)):
        up[i] = _exp(x[i])
        down[i] = np.float32(1) / up[i]
        unsafe += not abs(x[i]) <= np.float32(_OVERFLOW)
    return up, down, unsafe == 0


@kernel()
def _smaller(a: float, b: float) -> float:
    return a if abs(a) < abs(b) else b


@kernel()
def _forward_plane(plane: Array, taps: Array, shifts: Shifts, y: Array) -> None:
    reach = shifts[-1]
    pitch = plane.shape[1] + reach
    origin, count = reach * pitch + reach, len(plane) * pitch
    x = _flatten(plane, reach)
    up, down, safe = _exponentials(x)
    x_up, x_down = np.empty_like(x), np.empty_like(x)
    for n in range(len(x)):  # Loads set the pace, and these make them two a tap.
        x_up[n], x_down[n] = x[n] * up[n], x[n] * down[n]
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
                    if safe:
                        term = _smaller(up[i] * x_down[j], down[i] * x_up[j])
                    else:
                        term = x[j] * np.exp(-abs(x[i] - x[j]))
                    value += taps[row, column] * term
                total[np.uint64(start + k)] = value
    _unflatten(total, y)


@kernel(parallel=True)
def _forward(x: Array, weight: Array, shifts: Shifts) -> Array:
    y = np.empty_like(x)
    for n in prange(len(x)):
        _forward_plane(x[n], weight[np.int64(n) % len(weight)], shifts, y[n])
    return y


@kernel()
def _sum_in_place(terms: Array) -> float:
    """By halves, which vectorises in a fixed order. The length is a power of two."""
    half = len(terms) // 2
    while half:
        upper = terms[half:]
        for k in range(half):
            terms[k] += upper[k]
        half //= 2
    return terms[0]  # type: ignore[no-any-return]


@kernel()
def _backward_plane(
    plane: Array, taps: Array, shifts: Shifts, gradient: Array, for_x: Array
) -> Array:
    """Fills `for_x`, and returns the gradient of the taps."""
    reach, last = shifts[-1], len(shifts) - 1
    pitch = plane.shape[1] + reach
    origin, count = reach * pitch + reach, len(plane) * pitch
    x, g = _flatten(plane, reach), _flatten(gradient, reach)
    up, down, safe = _exponentials(x)
    total, for_taps = np.zeros(count, plane.dtype), np.zeros_like(taps)
    zero, terms = np.float32(0), np.empty(_STRIP, plane.dtype)
    for strip in range(0, count, _STRIP):
        for row in range(len(shifts)):
            for column in range(len(shifts)):
                shift = shifts[row] * pitch + shifts[column]
                tap, mirrored = taps[row, column], taps[last - row, last - column]
                length, first = min(_STRIP, count - strip), origin + strip
                terms[length:] = 0
                for k in range(length):
                    i, j = np.uint64(first + k), np.uint64(first + shift + k)
                    if safe:
                        similarity = _smaller(up[i] * down[j], down[i] * up[j])
                    else:
                        similarity = np.exp(-abs(x[i] - x[j]))
                    # Pixel i is the centre of its own window and a neighbour in j's.
                    as_centre, as_neighbour = g[i] * x[j] * similarity, g[j] * mirrored * similarity
                    slope = as_centre * tap + as_neighbour * x[i]
                    signed = (slope if x[i] < x[j] else zero) - (slope if x[i] > x[j] else zero)
                    total[np.uint64(strip + k)] += as_neighbour + signed
                    terms[k] = as_centre
                for_taps[row, column] += _sum_in_place(terms)
    _unflatten(total, for_x)
    return for_taps


@kernel(parallel=True)
def _backward(x: Array, weight: Array, shifts: Shifts, gradient: Array) -> tuple[Array, Array]:
    for_x, for_taps = np.empty_like(x), np.empty((len(x), *weight.shape[1:]), x.dtype)
    for n in prange(len(x)):
        taps = weight[np.int64(n) % len(weight)]
        for_taps[n] = _backward_plane(x[n], taps, shifts, gradient[n], for_x[n])
    return for_x, for_taps


def _arguments(x: Array, weight: Array, dilation: int) -> tuple[Array, Array, Shifts]:
    planes, radius = x.reshape(-1, *x.shape[2:]), weight.shape[-1] // 2
    shifts = tuple(range(-radius * dilation, radius * dilation + 1, dilation))
    return planes, np.ascontiguousarray(weight[:, 0], x.dtype), shifts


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
