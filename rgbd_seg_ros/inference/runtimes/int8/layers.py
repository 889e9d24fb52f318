"""Linear layers, layer norm and GELU on one tile of tokens, and their arithmetic in bytes."""

from typing import Any, NamedTuple

import numpy as np

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.runtimes.int8.simd import (
    HIGHEST_BYTE,
    LANES,
    Lanes,
    broadcast,
    dot,
    load,
    maximum,
    minimum,
    multiply_add,
    reinterpret,
    splat,
    square_root,
    store,
    to_floats,
)
from rgbd_seg_ros.models.vit import NORM_EPSILON
from rgbd_seg_ros.system.jit import Array, kernel_part

ROWS = 8
"""Of a product, at one time. They fill half of the registers."""
TINY = 1e-20
_ROUNDER = 1.5 * 2**23  # Adding it leaves the nearest whole number in the lowest bits.
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """No register's worth is split over two cache lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


@kernel_part
def exp2(x: Lanes) -> Lanes:
    """To 0.2%, which is finer than a byte. x is at most 100."""
    x = maximum(x, splat(-100.0))
    whole = x + splat(_ROUNDER)
    rest = x - (whole - splat(_ROUNDER))
    near = multiply_add(rest, multiply_add(rest, splat(0.23843), splat(0.70345)), splat(1.00044))
    return reinterpret(reinterpret(near) + (reinterpret(whole) << splat(23)))


@kernel_part
def rounded(x: Lanes) -> Lanes:
    """Right in its lowest byte."""
    return reinterpret(x + splat(_ROUNDER))


@kernel_part
def with_byte(word: Lanes, place: int, x: Lanes) -> Lanes:
    return word | (rounded(x) & splat(255)) << splat(8 * place)


@kernel_part
def to_bytes(x: Array, words: Array) -> tuple[Lanes, Lanes]:
    """Each token as `lowest + step * byte`. Returns those two."""
    lowest = highest = load(x, 0)
    for channel in range(len(x)):
        value = load(x, channel * LANES)
        lowest, highest = minimum(lowest, value), maximum(highest, value)
    step = maximum(highest - lowest, splat(TINY)) / splat(float(HIGHEST_BYTE))
    scale = splat(1.0) / step
    for first in range(0, len(x), 4):
        word = splat(0)
        for place in range(4):
            word = with_byte(word, place, (load(x, (first + place) * LANES) - lowest) * scale)
        store(words, first // 4 * LANES, word)
    return lowest, step


@kernel_part
def products(left: Array, steps: int, right: Array, start: int, by: Size) -> tuple[Lanes, ...]:
    """For each row, the sum over steps of left[step] . right[start + (row, step) . by]."""
    a = b = c = d = e = f = g = h = splat(0)
    for step in range(steps):
        x, at = load(left, step * LANES), start + step * by[1]
        a = dot(a, x, broadcast(right, at))
        b = dot(b, x, broadcast(right, at + by[0]))
        c = dot(c, x, broadcast(right, at + 2 * by[0]))
        d = dot(d, x, broadcast(right, at + 3 * by[0]))
        e = dot(e, x, broadcast(right, at + 4 * by[0]))
        f = dot(f, x, broadcast(right, at + 5 * by[0]))
        g = dot(g, x, broadcast(right, at + 6 * by[0]))
        h = dot(h, x, broadcast(right, at + 7 * by[0]))
    return a, b, c, d, e, f, g, h


class Linears(NamedTuple):
    """Layers of one shape, by their first index."""

    words: Array
    """Layers x groups of outputs x words of inputs x `ROWS`: the order in which they are read."""
    terms: Array
    """Layers x outputs x (the weights' step, their sum, the bias)."""


@kernel_part
def linear(x: Array, layers: Linears, index: int, words: Array, out: Array, add: bool) -> None:
    """With `add`, the result is added to `out`."""
    weights, terms, steps = layers.words[index], layers.terms[index], len(x) // 4
    lowest, step = to_bytes(x, words)
    for first in range(0, len(out), ROWS):
        totals = products(words, steps, weights, first * steps, (1, ROWS))
        for n in range(ROWS):
            row = first + n
            y = multiply_add(lowest, broadcast(terms, 3 * row + 1), broadcast(terms, 3 * row + 2))
            y = multiply_add(to_floats(totals[n]), step * broadcast(terms, 3 * row), y)
            store(out, row * LANES, y + load(out, row * LANES) if add else y)


@kernel_part
def layer_norm(x: Array, norm: Array, out: Array, start: int, pitch: int) -> None:
    """`norm` is channels x (gain, bias). Channels go to `out` from `start`, `pitch` apart."""
    total = squares = splat(0.0)
    for channel in range(len(x)):
        value = load(x, channel * LANES)
        total, squares = total + value, multiply_add(value, value, squares)
    mean = total / splat(float(len(x)))
    variance = squares / splat(float(len(x))) - mean * mean
    scale = splat(1.0) / square_root(variance + splat(NORM_EPSILON))
    for channel in range(len(x)):
        standard = (load(x, channel * LANES) - mean) * scale
        y = multiply_add(standard, broadcast(norm, 2 * channel), broadcast(norm, 2 * channel + 1))
        store(out, start + channel * pitch, y)


@kernel_part
def gelu(x: Array, scales: Array) -> None:
    """In its tanh form, which is x times a sigmoid. Each channel is then scaled."""
    for channel in range(len(x)):
        value = load(x, channel * LANES)
        exponent = value * multiply_add(value * value, splat(-0.102943), splat(-2.302208))
        divisor = splat(1.0) + exp2(minimum(exponent, splat(60.0)))
        store(x, channel * LANES, value * broadcast(scales, channel) / divisor)
