"""`edges.follow_edges` in Numba. The layers stay in torch, and `decoding_cpu` picks the labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.inference.edge_guide import (
    COLOR_UNIT,
    DEPTH_SHARPNESS,
    DILATIONS,
    TINY,
    load_guide,
    twice_the_cells,
)
from rgbd_seg_ros.inference.edges import LOGIT_LIMIT, NEIGHBOURS, local_priors, on_usual_grid
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

Box = tuple[int, int, int, int]
"""The top and bottom rows, and the left and right columns, of the four cells around a pixel."""
Four = tuple[Any, Any, Any, Any]
"""At those cells, row by row."""

LANES = 16
"""Pixels are weighed in multiples of this, so that no loop ends one pixel at a time."""

_F: Any = np.float32
_WHOLE = 2**24  # Sums and maxima of integers vectorise, and those of floats do not.
_REACH = max(DILATIONS)


class Cues(NamedTuple):
    """What the work on pixels needs beside the scores."""

    color: Array
    metres: Array
    palette: Array
    channels: Array
    corners: Array
    priors: Array


def _planes(image: Array) -> Tensor:
    return torch.from_numpy(image)[None].permute(0, 3, 1, 2)


def _image(planes: Tensor) -> Array:
    return planes[0].permute(1, 2, 0).contiguous().numpy()


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """OpenMP's threads spin for each other. On busy cores, each layer would wait for a turn."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_on_one_thread()
def spread_on_cpu(probabilities: Array, color: Array, metres: Array) -> tuple[Array, Cues]:
    """The work of `follow_edges` on cells. Probabilities and scores are hxwxC."""
    guide, planes = load_guide(torch.device("cpu")), on_usual_grid(_planes(probabilities))
    palette, priors = guide.palette.numpy() / COLOR_UNIT, _image(local_priors(planes))
    scores, contrasts = _scores_and_contrasts(_image(planes), priors)
    cues, seen = _look(_image(twice_the_cells(_planes(color), size_of(planes))), metres, palette)
    guidance = guide.judge(_planes(cues), _planes(contrasts), torch.from_numpy(seen)[None])
    channels, passes, corners = (each[0].numpy() for each in guidance)
    channels = np.ascontiguousarray(channels)
    return _spread(scores, channels, passes), Cues(
        color, metres, palette, channels, corners, priors
    )


@kernel()
def _scores_and_contrasts(p: Array, priors: Array) -> tuple[Array, Array]:
    height, width, classes = p.shape
    scores, contrasts = np.empty_like(p), np.empty((height, width, 3), np.float32)
    for y in range(height):
        for x in range(width):
            own, below, right = p[y, x], p[min(y + 1, height - 1), x], p[y, min(x + 1, width - 1)]
            highest = down = across = np.int32(0)
            for k in range(classes):
                highest = max(highest, np.int32(own[k] * _F(_WHOLE)))
                down = np.int32(down + np.int32(abs(own[k] - below[k]) * _F(_WHOLE)))
                across = np.int32(across + np.int32(abs(own[k] - right[k]) * _F(_WHOLE)))
                scores[y, x, k] = own[k] / priors[y, x, k]
            for n, value in enumerate((highest, down, across)):
                contrasts[y, x, n] = _F(value) / _F(_WHOLE)
    return scores, contrasts


@kernel_part
def _nearest(image: Array, height: int, width: int) -> Array:
    resized = np.empty((height, width), np.float32)
    columns = [(2 * x + 1) * image.shape[1] // (2 * width) for x in range(width)]
    for y in range(height):
        row = image[(2 * y + 1) * len(image) // (2 * height)]
        for x in range(width):
            resized[y, x] = row[columns[x]]
    return resized


@kernel()
def _look(color: Array, metres: Array, palette: Array) -> tuple[Array, Array]:
    """The cues (2hx2wx6) and what the cells see (4xhxw), for `Guide.judge`."""
    height, width, _ = color.shape
    depth, cues = _nearest(metres, height, width), np.empty((height, width, 6), np.float32)
    for y in range(height):
        for x in range(width):
            own = depth[y, x]
            below, right = depth[min(y + 1, height - 1), x], depth[y, min(x + 1, width - 1)]
            for n in range(3):
                cues[y, x, n] = _F(color[y, x, n]) * _F(1 / 128) - _F(1)
            cues[y, x, 3] = _step(own, below) * _F(below > 0)
            cues[y, x, 4] = _step(own, right) * _F(right > 0)
            cues[y, x, 5] = own == 0
    depth = _nearest(metres, height // 2, width // 2)
    seen = np.zeros((4, height // 2, width // 2), np.float32)
    for y in range(height // 2):
        above, under = color[2 * y], color[2 * y + 1]
        for x in range(width // 2):
            seen[3, y, x] = depth[y, x]
            for n in range(3):
                total = (
                    above[2 * x, n] + above[2 * x + 1, n] + under[2 * x, n] + under[2 * x + 1, n]
                )
                for channel in range(3):
                    seen[channel, y, x] += palette[channel, n] * _F(total) / _F(4)
    return cues, seen


@kernel_part
def _step(own: float, other: float) -> Any:
    behind = _F(DEPTH_SHARPNESS) * (own - other)
    return _F(4) * behind * _F(own > 0) / (own + other + abs(behind) + _F(TINY))


@kernel_part
def _weight(logit: float, gains: tuple[float, ...], color: float, step: float) -> Any:
    """From the differences in colour and in depth."""
    gain = gains[1] if step > 0 else gains[2]
    logit -= gains[0] * gains[0] * color + gain * gain * abs(step)
    # e^x as (e^(x/64))^64 by Taylor's series. Unlike a call to exp, it vectorises.
    x = min(max(logit, _F(-LOGIT_LIMIT)), _F(LOGIT_LIMIT)) * _F(1 / 64)
    value = _F(1) + x * (_F(1) + x * (_F(1 / 2) + x * _F(1 / 6)))
    for _ in range(6):
        value *= value
    return value


@kernel_part
def weigh_corners(cues: Cues, box: Box, rows: range, columns: range, work: Array) -> None:
    """How much more than by distance alone each pixel of a box takes from each of its cells.

    The weights go into the first four rows of `work`, which has eight.
    """
    color, metres, palette, channels, corners, _ = cues
    count = 0
    for y in rows:
        for x in columns:
            for n in range(3):
                work[4 + n, count] = color[y, x, n]
            work[7, count] = metres[y, x]
            count += 1
    m = _three(palette[0]), _three(palette[1]), _three(palette[2])
    for corner in range(4):
        row, column = box[corner // 2], box[2 + corner % 2]
        tint, depth = _three(channels[:, row, column]), channels[3, row, column]
        gains, logit = _three(corners[:, row, column]), corners[3, row, column]
        for i in range((count + LANES - 1) // LANES * LANES):
            red, green, blue, difference = work[4, i], work[5, i], work[6, i], _F(0)
            for n in range(3):
                difference += abs(m[n][0] * red + m[n][1] * green + m[n][2] * blue - tint[n])
            work[corner, i] = _weight(logit, gains, difference, _step(work[7, i], depth))


@kernel_part
def _three(values: Array) -> tuple[float, float, float]:
    return values[0], values[1], values[2]


@kernel_part
def _row_weights(cells: Array, settings: Array, y: int, dilation: int, weights: Array) -> None:
    """`cells` and `settings` are from `_padded_rows`."""
    for n, (down, across) in enumerate(NEIGHBOURS):
        row = min(max(y + down * dilation, 0), len(cells) - 1)
        own, other, mine, theirs = cells[y], cells[row], settings[y], settings[row]
        shift = np.uint64(_REACH + across * dilation)
        for x in range(np.uint64(weights.shape[1])):
            here, there = x + np.uint64(_REACH), x + shift
            color = learned = _F(0)
            for channel in range(3):
                color += abs(own[channel, here] - other[channel, there])
            for channel in range(4, 8):
                learned += abs(own[channel, here] - other[channel, there])
            logit = mine[5 + n, here] + theirs[4, there] - mine[4, here]
            logit -= mine[3, here] * mine[3, here] * learned
            gains = mine[0, here], mine[1, here], mine[2, here]
            weights[n, x] = _weight(logit, gains, color, _step(own[3, here], other[3, there]))


@kernel_part
def _average_row(p: Array, y: int, dilation: int, weights: Array, out: Array) -> None:
    height, width, classes = p.shape
    a, b, c = p[max(y - dilation, 0)], p[y], p[min(y + dilation, height - 1)]
    for x in range(width):
        left, right = max(x - dilation, 0), min(x + dilation, width - 1)
        w0, w1, w2, w3 = weights[0, x], weights[1, x], weights[2, x], weights[3, x]
        w4, w5, w6, w7 = weights[4, x], weights[5, x], weights[6, x], weights[7, x]
        share = _F(1) / (_F(1) + w0 + w1 + w2 + w3 + w4 + w5 + w6 + w7)
        for k in range(classes):
            above = w0 * a[left, k] + w1 * a[x, k] + w2 * a[right, k]
            level = w3 * b[left, k] + b[x, k] + w4 * b[right, k]
            below = w5 * c[left, k] + w6 * c[x, k] + w7 * c[right, k]
            out[x, k] = share * (above + level + below)


@kernel_part
def _padded_rows(planes: Array) -> Array:
    """From Cxhxw with any strides to hxCxw, with the outer columns repeated on both sides."""
    count, height, width = planes.shape
    rows = np.empty((height, count, width + 2 * _REACH), np.float32)
    for y in range(height):
        for n in range(count):
            for x in range(width):
                rows[y, n, _REACH + x] = planes[n, y, x]
            for x in range(_REACH):
                rows[y, n, x], rows[y, n, _REACH + width + x] = planes[n, y, 0], planes[n, y, -1]
    return rows


@kernel()
def _spread(p: Array, channels: Array, passes: Array) -> Array:
    """This overwrites `p`. The others are one frame's of `Guidance`."""
    cells, out = _padded_rows(channels), np.empty_like(p)
    weights = np.empty((len(NEIGHBOURS), p.shape[1]), np.float32)
    for n, dilation in enumerate(DILATIONS):
        settings = _padded_rows(passes[n])
        for y in range(len(p)):
            _row_weights(cells, settings, y, dilation, weights)
            _average_row(p, y, dilation, weights, out[y])
        p, out = out, p
    return p
