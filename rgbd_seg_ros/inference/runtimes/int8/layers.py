"""Linear layers, layer norm and GELU, on one tile of tokens."""

from typing import NamedTuple

from rgbd_seg_ros.inference.runtimes.int8.arithmetic import ROWS, exp2, products, to_bytes
from rgbd_seg_ros.inference.runtimes.int8.simd import (
    LANES,
    broadcast,
    load,
    minimum,
    multiply_add,
    splat,
    square_root,
    store,
    to_floats,
)
from rgbd_seg_ros.models.vit import NORM_EPSILON
from rgbd_seg_ros.system.jit import Array, kernel_part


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
