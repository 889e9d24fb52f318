"""`floor.correct_floor` in Numba, in place, and only for the pixels that are labelled floor."""

from typing import Any

import numpy as np

from rgbd_seg_ros.geometry.ground import DOUBT, RUG
from rgbd_seg_ros.inference.floor import FOOT, TINY
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

_RUG, _FOOT, _TINY, _ONE = map(np.float32, (RUG, FOOT, TINY, 1))
_SURE = int(255 * DOUBT)


@kernel_part
def _nearest(old: int, new: int) -> Array:
    nearest = np.empty(new, np.uint32)
    for n in range(new):
        nearest[n] = (2 * n + 1) * old // (2 * new)
    return nearest


@kernel_part
def _neighbours(old: int, new: int) -> tuple[Array, Array]:
    cells, past = np.empty((new, 2), np.uint32), np.empty(new, np.float32)
    for n in range(new):
        position = min(max((n + 0.5) * (old / new) - 0.5, 0.0), old - 1.0)
        first = int(position)
        cells[n, 0], cells[n, 1], past[n] = first, min(first + 1, old - 1), position - first
    return cells, past


@kernel()
def correct_floor_on_cpu(
    images: Array,
    p: Array,
    sums: Array,
    ids: Array,
    floors: Array,
    metres: Array,
    rays: Array,
    maps: Array,
    terms: Array,
) -> None:
    (height, width), (depth_height, depth_width) = images.shape[1:], metres.shape
    is_floor = np.zeros(256, np.bool_)
    for channel in range(len(sums)):
        is_floor[ids[sums[channel]]] |= floors[channel]
    vs, us = _nearest(depth_height, height), _nearest(depth_width, width)
    rows, columns = _nearest(maps.shape[1], depth_height), _nearest(maps.shape[2], depth_width)
    (tops, downs), (lefts, acrosses) = _neighbours(len(p), height), _neighbours(p.shape[1], width)
    up_x, up_y, up_z, tilt, reach, lift = terms
    choices, shares = np.empty(p.shape[:2], np.uint8), np.zeros(p.shape[:2], np.float32)
    others, targets = np.flatnonzero(~floors).astype(np.uint32), sums.astype(np.uint32)
    rest = np.zeros(len(ids), np.float32)
    bits = rest.view(np.int32)

    def excess(v: int | np.uint32, u: int) -> Any:
        rise = rays[v, u, 0] * up_x + rays[v, u, 1] * up_y + up_z
        z = metres[v, u]
        return maps[0, rows[v], columns[u]] + z * rise - max(z * tilt, _RUG)

    def raised(v: int, u: int, sure: bool) -> Any:
        z = metres[v, u]
        if z == 0:
            return maps[2, rows[v], columns[u]] > 0
        own = excess(v, u)
        if not own > -_FOOT * max(z * tilt, _RUG):
            return False
        if sure and z >= reach:
            return own > maps[1, rows[v], columns[u]]
        if own > 0:
            return True
        above = np.uint32(max(np.float32(v) - _ONE + own / z * lift, 0))
        return metres[above, u] > 0 and excess(above, u) > 0

    def vote(row: int, column: int) -> tuple[int, float]:
        if shares[row, column] == 0:
            total, best = np.float32(0), np.int32(0)
            for channel in others:
                rest[targets[channel]] += p[row, column, channel] + _TINY
                total += p[row, column, channel] + _TINY
            # Numbers that are not negative order as their bits do, and integer maxima vectorise.
            for n in range(len(rest)):
                best = max(best, np.int32(bits[n] & -256 | 255 - n))
            choice = 255 - (best & 255)
            choices[row, column], shares[row, column] = ids[choice], rest[choice] / total
            rest[:] = 0
        return choices[row, column], shares[row, column]

    for y in range(height):
        v, top, bottom, down, left = vs[y], tops[y, 0], tops[y, 1], downs[y], -1
        labels, confidences = images[0, y], images[1, y]
        for x in range(width):
            if not (is_floor[labels[x]] and raised(v, us[x], confidences[x] > _SURE)):
                continue
            if lefts[x, 0] != left:
                left, right = lefts[x, 0], lefts[x, 1]
                (a, top_left), (b, top_right) = vote(top, left), vote(top, right)
                (c, bottom_left), (d, bottom_right) = vote(bottom, left), vote(bottom, right)
                wa, wb = top_left * (_ONE - down), top_right * (_ONE - down)
                wc, wd, alike = bottom_left * down, bottom_right * down, a == b == c == d
            across = acrosses[x]
            label, share = a, (wa + wc) + across * (wb + wd - wa - wc)
            if not alike:
                share = np.float32(0)
                for each in (a, b, c, d):
                    votes = (wa * (a == each) + wc * (c == each)) * (_ONE - across)
                    votes += (wb * (b == each) + wd * (d == each)) * across
                    if votes > share:
                        label, share = each, votes
            labels[x], confidences[x] = label, np.int32(share * np.float32(255) + np.float32(0.5))
