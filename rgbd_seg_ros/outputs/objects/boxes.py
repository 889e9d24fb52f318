"""Outlines and upright boxes around points whose z is up."""

import math

import numpy as np

from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

_SIDES = np.array([(math.cos(n * math.pi / 8), math.sin(n * math.pi / 8), 0) for n in range(8)])
DIRECTIONS = np.vstack([_SIDES, (0, 0, 1)])
_TURNS, _JUDGES = 30, 100
_NEAR_SIDE = 0.03  # Metres.
_STRAY_SHARE = 0.015


@kernel_part
def _along(points: Array, n: int, k: int) -> float:
    x, y, z = DIRECTIONS[k, 0], DIRECTIONS[k, 1], DIRECTIONS[k, 2]
    return float(x * points[n, 0] + y * points[n, 1] + z * points[n, 2])


@kernel()
def outline(points: Array) -> Array:
    """9x2: how far points reach along and against eight level directions, and then z.

    The outline of two sets together is the maximum of theirs.
    """
    reach = np.full((len(DIRECTIONS), 2), -np.inf)
    for n in range(0, len(points), 1 + len(points) // 250):
        for k in range(len(DIRECTIONS)):
            along = _along(points, n, k)
            reach[k, 0], reach[k, 1] = max(reach[k, 0], along), max(reach[k, 1], -along)
    return reach


@kernel()
def span(reach: Array) -> float:
    """An outline's greatest width from above."""
    widest = 0.0
    for k in range(len(_SIDES)):
        widest = max(widest, reach[k, 0] + reach[k, 1])
    return widest


@kernel()
def breadth(reach: Array) -> float:
    """An outline's least width from above."""
    least = np.inf
    for k in range(len(_SIDES)):
        least = min(least, reach[k, 0] + reach[k, 1])
    return least


@kernel()
def gap_between(a: Array, b: Array) -> float:
    """Of two outlines. It is negative if they overlap."""
    gap = -np.inf
    for k in range(len(a)):
        gap = max(gap, -a[k, 0] - b[k, 1], -a[k, 1] - b[k, 0])
    return gap


@kernel()
def centre_of(reach: Array) -> Array:
    centre = np.empty(3)
    for axis in range(3):
        centre[axis] = (reach[4 * axis, 0] - reach[4 * axis, 1]) / 2
    return centre


@kernel()
def within(points: Array, reach: Array) -> Array:
    """Which points lie inside an outline."""
    inside = np.ones(len(points), np.bool_)
    for n in range(len(points)):
        for k in range(len(DIRECTIONS)):
            inside[n] &= -reach[k, 1] <= _along(points, n, k) <= reach[k, 0]
    return inside


def share_within(points: Array, reach: Array, margin: float) -> float:
    return np.count_nonzero(within(points, reach + margin)) / len(points)


@kernel()
def _heading(points: Array) -> float:
    """The turn that puts most points near a side (Zhang et al. 2017).

    The box of least area would lie askew on the two faces that one view shows of a cabinet.
    """
    judges = points[:: 1 + len(points) // _JUDGES]
    best, most = 0.0, 0.0
    for turn in range(_TURNS):
        angle = turn * math.pi / (2 * _TURNS)
        cos, sin, score = math.cos(angle), math.sin(angle), 0.0
        left = near = np.inf
        right = far = -np.inf
        for n in range(len(judges)):
            x, y = cos * judges[n, 0] + sin * judges[n, 1], cos * judges[n, 1] - sin * judges[n, 0]
            left, right, near, far = min(left, x), max(right, x), min(near, y), max(far, y)
        for n in range(len(judges)):
            x, y = cos * judges[n, 0] + sin * judges[n, 1], cos * judges[n, 1] - sin * judges[n, 0]
            score += 1 / (_NEAR_SIDE + min(x - left, right - x, y - near, far - y))
        score /= math.sqrt((right - left + _NEAR_SIDE) * (far - near + _NEAR_SIDE))
        if score > most:
            best, most = angle, score
    return best


def fit_box(points: Array, heading: float | None) -> tuple[float, Array, Array]:
    """A box's heading, and its low and high corner along its own axes.

    Of the four headings that give the box, it has the nearest to `heading`, or x along its length.
    """
    angle = _heading(points)
    if heading is not None:
        angle += round((heading - angle) / (math.pi / 2)) * math.pi / 2
    local = turn_about_z(angle)[:3, :3].T @ points.T
    local.sort()
    skipped = int(_STRAY_SHARE * len(points))
    low, high = local[:, skipped], local[:, -1 - skipped]
    if heading is None and high[1] - low[1] > high[0] - low[0]:
        return fit_box(points, angle + math.pi / 2)
    return angle, low, high


def turn_about_z(angle: float) -> Array:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
