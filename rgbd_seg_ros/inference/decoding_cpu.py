"""`decoding.decode` in Numba, without ever enlarging all the classes."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.edges import Images, place_in_cells
from rgbd_seg_ros.inference.edges_cpu import LANES, Box, Cues, Four, spread_on_cpu, weigh_corners
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

Spans = tuple[Array, Array]

_ONE: Any = np.float32(1)


@lru_cache(8)
def _spans(source: int, target: int) -> Spans:
    """The first target pixel from each source pixel on, and how far past it each one lies."""
    position = place_in_cells(torch.arange(target), target, source).numpy()
    starts = np.searchsorted(position, np.arange(source + 1.0)).astype(np.uint64)
    return starts, position % 1


@kernel()
def _likeliest(probabilities: Array) -> Array:
    # Numbers that are not negative order as their bits do, and integer maxima vectorise.
    bits = probabilities.view(np.int32)
    height, width, classes = bits.shape
    likeliest = np.empty((height, width, 1), np.uint8)
    for row in range(height):
        for column in range(width):
            best = np.int32(0)
            for channel in range(classes):
                best = max(best, np.int32((bits[row, column, channel] & -256) | channel))
            likeliest[row, column, 0] = best & 255
    return likeliest


@kernel_part
def _corners(p: Array, box: Box, channel: int) -> Four:
    top, bottom, left, right = box
    return (
        p[top, left, channel],
        p[top, right, channel],
        p[bottom, left, channel],
        p[bottom, right, channel],
    )


@kernel_part
def _times(a: Four, b: Four) -> Four:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]


@kernel_part
def _dot(a: Four, b: Four) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@kernel_part
def _contenders(p: Array, box: Box, likely: int, out: Array) -> int:
    """List `likely`, and the classes that beat it at some corner. No other can between them."""
    least, count = _corners(p, box, likely), 0
    for k in range(p.shape[2]):
        a, b, c, d = _corners(p, box, k)
        out[count] = k
        count += (k == likely) | (a > least[0]) | (b > least[1]) | (c > least[2]) | (d > least[3])
    return count


@kernel_part
def _confidences(p: Array, box: Box, channel: int, cues: Cues | None) -> Four:
    if cues is None:
        return _corners(p, box, channel)
    return _times(_corners(p, box, channel), _corners(cues.priors, box, channel))


@kernel_part
def _bilinear(down: float, across: float) -> Four:
    up, back = _ONE - down, _ONE - across
    return up * back, up * across, down * back, down * across


@kernel_part
def _byte(confidence: float) -> Any:
    return np.int32(min(confidence, _ONE) * np.float32(255) + np.float32(0.5))


@kernel()
def _decode(
    p: Array, ids: Array, cues: Cues | None, down: Spans, across: Spans, work: Array, out: Array
) -> None:
    height, width, classes = p.shape
    (row_starts, row_shares), (column_starts, column_shares) = down, across
    labels, confidence = out[0], out[1]
    likeliest, contenders = _likeliest(p), np.empty(classes + 4, np.uint8)
    for top in range(height):
        rows = range(row_starts[top], row_starts[top + 1])
        for left in range(width):
            box = top, min(top + 1, height - 1), left, min(left + 1, width - 1)
            columns = range(column_starts[left], column_starts[left + 1])
            likely = _corners(likeliest, box, 0)
            if likely[0] == likely[1] == likely[2] == likely[3]:
                (a, b, c, d), id_ = _confidences(p, box, likely[0], cues), ids[likely[0]]
                for y in rows:
                    start, end = a + row_shares[y] * (c - a), b + row_shares[y] * (d - b)
                    for x in columns:
                        labels[y, x] = id_
                        confidence[y, x] = _byte(start + column_shares[x] * (end - start))
                continue
            if cues is None:
                count = _contenders(p, box, likely[0], contenders)
            else:
                weigh_corners(cues, box, rows, columns, work)
                count = 0
                for k in likely:  # A repeat would only waste time, so most are left out.
                    contenders[count] = k
                    count += count == 0 or (k != likely[0] and k != contenders[count - 1])
            i = 0
            for y in rows:
                for x in columns:
                    weights = _bilinear(row_shares[y], column_shares[x])
                    if cues is not None:
                        weights = _times(weights, (work[0, i], work[1, i], work[2, i], work[3, i]))
                        i += 1
                    best, label = -_ONE, likely[0]
                    for n in range(count):
                        value = _dot(weights, _corners(p, box, contenders[n]))
                        if value > best:
                            best, label = value, contenders[n]
                    total = _dot(weights, (_ONE, _ONE, _ONE, _ONE))
                    labels[y, x] = ids[label]
                    confidences = _confidences(p, box, label, cues)
                    confidence[y, x] = _byte(_dot(weights, confidences) / total)


@kernel()
def _merge(probabilities: Array, sums: Array, count: int) -> Array:
    height, width, classes = probabilities.shape
    merged = np.zeros((height, width, count), np.float32)
    for row in range(height):
        for channel in range(classes):  # Outside the columns, so that no sum waits for itself.
            for column in range(width):
                merged[row, column, sums[channel]] += probabilities[row, column, channel]
    return merged


def decode_on_cpu(
    probabilities: Array, sums: Array, ids: Array, size: Size, guides: Images
) -> NDArray[np.uint8]:
    scores, cues = np.ascontiguousarray(probabilities), None
    if len(ids) < len(sums):
        scores = _merge(scores, sums, len(ids))
    if guides:
        scores, cues = spread_on_cpu(scores, *guides)
    down, across = map(_spans, scores.shape[:2], size)
    most_pixels = int(np.diff(down[0]).max() * np.diff(across[0]).max())
    work, decoded = np.zeros((8, most_pixels + LANES), np.float32), np.empty((2, *size), np.uint8)
    _decode(scores, ids, cues, down, across, work, decoded)
    return decoded
