"""`decoding.decode` in Numba, without ever enlarging all the classes."""

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.system.jit import Array, kernel


@kernel()
def _spans(source: int, target: int) -> tuple[Array, Array]:
    """The first target pixel from each source pixel on, and how far past it each one lies."""
    position = (np.arange(target) + 0.5) * (source / target) - 0.5
    position = np.minimum(np.maximum(position, 0.0), source - 1.0)
    starts = np.searchsorted(position, np.arange(source + 1.0)).astype(np.uint64)
    return starts, (position - np.floor(position)).astype(np.float32)


@kernel()
def _likeliest(probabilities: Array) -> Array:
    # Numbers that are not negative order as their bits do, and integer maxima vectorise.
    bits = probabilities.view(np.int32)
    height, width, classes = bits.shape
    likeliest = np.empty((height, width), np.uint8)
    for row in range(height):
        for column in range(width):
            best = np.int32(0)
            for channel in range(classes):
                best = max(best, np.int32((bits[row, column, channel] & -256) | channel))
            likeliest[row, column] = best & 255
    return likeliest


@kernel()
def _contenders(
    p: Array, top: int, bottom: int, left: int, right: int, likely: int, out: Array
) -> int:
    """List the classes that beat `likely` at some corner. No other can between the corners."""
    a, b, c, d = p[top, left], p[top, right], p[bottom, left], p[bottom, right]
    count = 0
    for k in range(len(a)):
        out[count] = k
        count += (a[k] > a[likely]) | (b[k] > b[likely]) | (c[k] > c[likely]) | (d[k] > d[likely])
    return count


@kernel()
def _decode(p: Array, ids: Array, labels: Array, confidence: Array) -> None:
    height, width, classes = p.shape
    row_starts, row_shares = _spans(height, labels.shape[0])
    column_starts, column_shares = _spans(width, labels.shape[1])
    likeliest, contenders = _likeliest(p), np.empty(classes + 1, np.uint8)
    for top in range(height):
        bottom = min(top + 1, height - 1)
        for left in range(width):
            right, likely = min(left + 1, width - 1), likeliest[top, left]
            count = 0
            if (
                not likely
                == likeliest[top, right]
                == likeliest[bottom, left]
                == likeliest[bottom, right]
            ):
                count = _contenders(p, top, bottom, left, right, likely, contenders)
            for y in range(row_starts[top], row_starts[top + 1]):
                start, slope = _line(p, top, bottom, left, right, likely, row_shares[y])
                for x in range(column_starts[left], column_starts[left + 1]):
                    best, label = start + slope * column_shares[x], likely
                    for n in range(count):
                        other = _line(p, top, bottom, left, right, contenders[n], row_shares[y])
                        value = other[0] + other[1] * column_shares[x]
                        if value > best:
                            best, label = value, contenders[n]
                    labels[y, x] = ids[label]
                    confidence[y, x] = np.int32(best * np.float32(255) + np.float32(0.5))


@kernel()
def _line(
    p: Array, top: int, bottom: int, left: int, right: int, channel: int, down: float
) -> tuple[float, float]:
    """A class's probability at a cell's left edge, and its rise to the right edge."""
    at_left = p[top, left, channel] + down * (p[bottom, left, channel] - p[top, left, channel])
    at_right = p[top, right, channel] + down * (p[bottom, right, channel] - p[top, right, channel])
    return at_left, at_right - at_left


@kernel()
def _merge(probabilities: Array, sums: Array, count: int) -> Array:
    height, width, classes = probabilities.shape
    merged = np.zeros((height, width, count), np.float32)
    for row in range(height):
        for channel in range(classes):  # Outside the columns, so that no sum waits for itself.
            for column in range(width):
                merged[row, column, sums[channel]] += probabilities[row, column, channel]
    return merged


def decode_on_cpu(probabilities: Array, sums: Array, ids: Array, size: Size) -> NDArray[np.uint8]:
    probabilities = np.ascontiguousarray(probabilities)
    if len(ids) < len(sums):
        probabilities = _merge(probabilities, sums, len(ids))
    decoded = np.empty((2, *size), np.uint8)
    _decode(probabilities, ids, decoded[0], decoded[1])
    return decoded
