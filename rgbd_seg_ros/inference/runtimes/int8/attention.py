"""Self-attention in bytes.

As in SageAttention (Zhang et al. 2024), keys lose their mean, which softmax ignores. Each span of
keys has its weights rounded against its own greatest, so that one dominant key does not round the
many small weights to 0.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.inference.runtimes.int8.layers import (
    ROWS,
    TINY,
    aligned_zeros,
    exp2,
    products,
    rounded,
    to_bytes,
    with_byte,
)
from rgbd_seg_ros.inference.runtimes.int8.simd import (
    HIGHEST_BYTE,
    LANES,
    broadcast,
    dot,
    load,
    maximum,
    multiply_add,
    splat,
    store,
    to_floats,
)
from rgbd_seg_ros.system.jit import Array, kernel_part

HEAD_WIDTH = 64
"""The kernel is compiled for heads of this width."""
_WORDS = HEAD_WIDTH // 4
_SPAN = 128
_SCORE_TO_LOG2 = math.log2(math.e) / math.sqrt(HEAD_WIDTH)
_LOG2_GREATEST_WEIGHT = math.log2(HIGHEST_BYTE - 1)  # `exp2` can be a little high.
_NEVER = -1e30


class Heads(NamedTuple):
    """All tokens' keys and values, by head."""

    keys: Array
    """Heads x tiles x words x lanes."""
    key_terms: Array
    """Heads x (each key's step, its sum) x tokens."""
    values: Array
    """Heads x channels x tokens, in bytes."""
    value_steps: Array
    padding: Array
    """Added to each key's score. It is 0 for real tokens."""


def new_heads(count: int, tiles: int, tokens: int) -> Heads:
    padded = tiles * LANES
    return Heads(
        aligned_zeros((count, tiles, _WORDS, LANES), np.int32),
        aligned_zeros((count, 2, padded)),
        aligned_zeros((count, HEAD_WIDTH, padded), np.int8),
        aligned_zeros((count, HEAD_WIDTH)),
        np.where(np.arange(-(-tokens // ROWS) * ROWS) < tokens, 0, _NEVER).astype(np.float32),
    )


@kernel_part
def round_keys(qkv: Array, head: int, heads: Heads) -> None:
    """`qkv` is tiles x channels x lanes."""
    tiles, pitch = len(qkv), qkv[0].size
    start, keys, terms = (
        pitch // 3 + head * HEAD_WIDTH * LANES,
        heads.keys[head],
        heads.key_terms[head],
    )
    means, lanes = np.empty(HEAD_WIDTH, np.float32), np.empty(LANES, np.float32)
    for channel in range(HEAD_WIDTH):
        total = splat(0.0)
        for tile in range(tiles):
            total = total + load(qkv, start + tile * pitch + channel * LANES)
        store(lanes, 0, total)
        means[channel] = lanes.mean() / tiles
    for tile in range(tiles):
        first, reach, total = start + tile * pitch, splat(TINY), splat(0)
        for channel in range(HEAD_WIDTH):
            x = load(qkv, first + channel * LANES) - broadcast(means, channel)
            reach = maximum(reach, maximum(x, splat(0.0) - x))
        scale, step = splat(127.0) / reach, reach / splat(127.0)
        for n in range(_WORDS):
            word = splat(0)
            for place in range(4):
                x = load(qkv, first + (4 * n + place) * LANES) - broadcast(means, 4 * n + place)
                word = with_byte(word, place, x * scale)
            store(keys, (tile * _WORDS + n) * LANES, word)
            total = dot(total, splat(0x01010101), word)
        store(terms, tile * LANES, step)
        store(terms, (tiles + tile) * LANES, to_floats(total) * step)


@kernel_part
def round_values(qkv: Array, head: int, heads: Heads) -> None:
    tiles, pitch, values = len(qkv), qkv[0].size, heads.values[head]
    lanes = np.empty(LANES, np.float32)
    for channel in range(HEAD_WIDTH):
        first, reach = 2 * pitch // 3 + (head * HEAD_WIDTH + channel) * LANES, splat(TINY)
        for tile in range(tiles):
            x = load(qkv, first + tile * pitch)
            reach = maximum(reach, maximum(x, splat(0.0) - x))
        store(lanes, 0, reach)
        heads.value_steps[head, channel] = step = lanes.max() / 127
        for tile in range(tiles):
            x = load(qkv, first + tile * pitch) * splat(1 / step)
            store(values, (channel * tiles + tile) * LANES, rounded(x))


@kernel_part
def attend(
    queries: Array, head: int, heads: Heads, words: Array, scores: Array, out: Array
) -> None:
    """One head, for one tile. `words` and `scores` are scratch."""
    keys, terms, values = heads.keys[head], heads.key_terms[head], heads.values[head].view(np.int32)
    padding, value_steps, weights = heads.padding, heads.value_steps[head], words[_WORDS:]
    lowest, step = to_bytes(queries, words)
    zero, to_log2 = lowest / step, step * splat(_SCORE_TO_LOG2)
    peak, total, out[:] = splat(_NEVER), splat(0.0), 0
    for start in range(0, len(padding), _SPAN):
        count, span_peak, span_total = min(_SPAN, len(padding) - start), splat(_NEVER), splat(0)
        for first in range(start, start + count, ROWS):
            at = first // LANES * _WORDS * LANES + first % LANES
            totals = products(words, _WORDS, keys, at, (1, LANES))
            for n in range(ROWS):
                key = first + n
                score = multiply_add(
                    zero, broadcast(terms, terms.shape[1] + key), broadcast(padding, key)
                )
                score = multiply_add(to_floats(totals[n]), broadcast(terms, key), score)
                store(scores, (key - start) * LANES, score)
                span_peak = maximum(span_peak, score)

        for n in range(count // 4):
            word = splat(0)
            for place in range(4):
                below = load(scores, (4 * n + place) * LANES) - span_peak
                weight = exp2(multiply_add(below, to_log2, splat(_LOG2_GREATEST_WEIGHT)))
                word = with_byte(word, place, weight)
            store(weights, n * LANES, word)
            span_total = dot(span_total, word, splat(0x01010101))

        new_peak = maximum(peak, span_peak)
        old, new = exp2((peak - new_peak) * to_log2), exp2((span_peak - new_peak) * to_log2)
        peak, total = new_peak, multiply_add(total, old, to_floats(span_total) * new)
        for first in range(0, HEAD_WIDTH, ROWS):
            at = first * values.shape[1] + start // 4
            totals = products(weights, count // 4, values, at, (values.shape[1], 1))
            for n in range(ROWS):
                kept = load(out, (first + n) * LANES) * old
                store(out, (first + n) * LANES, multiply_add(to_floats(totals[n]), new, kept))

    share = splat(1.0) / total
    for channel in range(HEAD_WIDTH):
        store(
            out,
            channel * LANES,
            load(out, channel * LANES) * share * broadcast(value_steps, channel),
        )
