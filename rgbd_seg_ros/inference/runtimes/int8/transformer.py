"""All of the ViT's blocks, as jobs that any number of threads take in order."""

from typing import NamedTuple

from rgbd_seg_ros.inference.runtimes.int8.attention import (
    HEAD_WIDTH,
    Heads,
    attend,
    round_keys,
    round_values,
)
from rgbd_seg_ros.inference.runtimes.int8.layers import Linears, gelu, layer_norm, linear
from rgbd_seg_ros.inference.runtimes.int8.simd import LANES, fetch_add, yield_core
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

_TAKEN, _FINISHED = 0, 1


class Weights(NamedTuple):
    """Each linear layer's smoothing is folded into the step before it."""

    embedding: Linears
    """Its bytes, then bytes of what those miss."""
    positions: Array
    qkv: Linears
    projection: Linears
    expansion: Linears
    contraction: Linears
    attention_norms: Array
    mlp_norms: Array
    hidden_scales: Array
    final_norm: Array
    tapped_blocks: Array
    patch: int


class Tokens(NamedTuple):
    """The patches, then copies of the class token up to a whole tile."""

    state: Array
    qkv: Array
    heads: Heads
    taps: Array
    """Taps x channels x tokens."""


class Scratch(NamedTuple):
    """One thread's own."""

    narrow: Array
    wide: Array
    words: Array


@kernel_part
def _embed(color: Array, tile: int, weights: Weights, state: Array, scratch: Scratch) -> None:
    patch = weights.patch
    columns, pixels = color.shape[1] // (3 * patch), scratch.wide[: 3 * patch**2]
    patches = min(LANES, len(color) // patch * columns - tile * LANES)
    pixels[:, patches:] = 0
    for lane in range(patches):
        row, column = divmod(tile * LANES + lane, columns)
        for y in range(patch):
            line = color[row * patch + y, 3 * patch * column :]
            for x in range(3 * patch):
                pixels[3 * patch * y + x, lane] = line[x]
    flat, positions = state.reshape(-1), weights.positions[tile].reshape(-1)
    for n in range(len(flat)):
        flat[n] = positions[n]
    for part in range(2):
        linear(pixels, weights.embedding, part, scratch.words, state, True)


@kernel_part
def _finish_block(
    block: int, tile: int, weights: Weights, tokens: Tokens, scratch: Scratch
) -> None:
    state, (narrow, wide, words) = tokens.state[tile], scratch
    for head in range(len(state) // HEAD_WIDTH):
        first, last = head * HEAD_WIDTH, (head + 1) * HEAD_WIDTH
        attend(tokens.qkv[tile][first:last], head, tokens.heads, words, wide, narrow[first:last])
    linear(narrow, weights.projection, block, words, state, True)
    layer_norm(state, weights.mlp_norms[block], narrow, 0, LANES)
    linear(narrow, weights.expansion, block, words, wide, False)
    gelu(wide, weights.hidden_scales[block])
    linear(wide, weights.contraction, block, words, state, True)
    for tap, number in enumerate(weights.tapped_blocks):
        if number == block + 1:
            out = tokens.taps[tap]
            layer_norm(state, weights.final_norm, out, tile * LANES, out.shape[1])


@kernel()
def work(color: Array, weights: Weights, tokens: Tokens, scratch: Scratch, counts: Array) -> None:
    """Each round is a job for each tile, then one for each head's keys and for its values."""
    tiles, heads, blocks = len(tokens.state), len(tokens.heads.keys), len(weights.mlp_norms)
    round_jobs = tiles + 2 * heads
    all_jobs = blocks * round_jobs + tiles
    while True:
        job = fetch_add(counts, _TAKEN, 1)
        block, index = divmod(job, round_jobs)
        needed = min(job - index + tiles * (index >= tiles), all_jobs)
        while fetch_add(counts, _FINISHED, 0) < (needed if job < all_jobs else all_jobs):
            yield_core()
        if job >= all_jobs:
            return
        if index >= tiles + heads:
            round_values(tokens.qkv, index - tiles - heads, tokens.heads)
        elif index >= tiles:
            round_keys(tokens.qkv, index - tiles, tokens.heads)
        else:
            state = tokens.state[index]
            if block == 0:
                _embed(color, index, weights, state, scratch)
            else:
                _finish_block(block - 1, index, weights, tokens, scratch)
            if block < blocks:
                layer_norm(state, weights.attention_norms[block], scratch.narrow, 0, LANES)
                linear(scratch.narrow, weights.qkv, block, scratch.words, tokens.qkv[index], False)
        fetch_add(counts, _FINISHED, 1)
