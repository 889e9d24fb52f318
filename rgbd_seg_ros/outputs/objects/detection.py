"""The objects in one frame: pieces of surface, joined where they belong together."""

import math

import numpy as np

from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.outputs.objects.boxes import DIRECTIONS, breadth, centre_of, outline, span
from rgbd_seg_ros.outputs.objects.grid import NOBODY, STRAY, Grid, distance, leeway, moved
from rgbd_seg_ros.outputs.objects.kinds import Habits, HabitTable
from rgbd_seg_ros.outputs.objects.pieces import SMALLEST_SHARE, find_pieces, root_of, settle_labels
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

GROWTH = 0.1
"""What may join a thing that is already wider than usual, in metres."""
_GAP_SHARE = 0.08  # A gap of this share of an object's width does not part it.
_LONGEST_HIDDEN, _CRUMB_GAP = 1.0, 0.3  # Metres.
# In usual widths: the longest that one object is, and how far apart those in a row stand.
_LONGEST, _PITCH = 1.55, 0.75


class Detection:
    """One object, as one frame shows it.

    Args:
        cells: Flat indices into the grid.
        points: Those of the cells, in the upright frame.
    """

    def __init__(self, grid: Grid, label: int, habits: Habits, cells: Array, points: Array) -> None:
        self._grid, self.label, self.habits = grid, label, habits
        self.cells, self.points, self.outline = cells, points, outline(points)
        self.width, self.centre = span(self.outline), centre_of(self.outline)
        self.confidence, self.leeway, self.color = _means(grid, cells)

    def part(self, chosen: Array) -> "Detection":
        cells, points = self.cells[chosen], self.points.compress(chosen, axis=0)
        return Detection(self._grid, self.label, self.habits, cells, points)


def detect(
    grid: Grid, table: HabitTable, upright: Pose, floor: float | None
) -> tuple[list[Detection], Array]:
    """The objects, and a grid of each cell's index among them, `STRAY` or `NOBODY`.

    `upright` takes the optical frame to one with z up, in which the floor is at `floor`.
    """
    points = moved(grid.points.reshape(-1, 3), upright)
    cells, sizes = find_pieces(grid, points, table, floor)
    starts = np.append(0, np.cumsum(sizes))
    labels, points = settle_labels(grid, cells, starts), points.take(cells, axis=0)
    outlines, gaps = _measure(points, cells, starts, labels, grid, table.small)
    areas, pairs = sizes.copy(), np.argwhere(gaps[0] < _LONGEST_HIDDEN)
    pairs = pairs.take(np.argsort(gaps[0][pairs[:, 0], pairs[:, 1]], kind="stable"), axis=0)
    wholes = _join(pairs, gaps, outlines, areas, table.widths[labels], table.small[labels])

    found, whole_of = list[Detection](), np.repeat(wholes, sizes)
    for whole in np.flatnonzero((wholes >= 0) & (areas >= SMALLEST_SHARE * grid.depth.size)):
        label, height = int(labels[whole]), outlines[whole, -1].sum()
        own = table.by_id[label]
        flat = math.isfinite(own.width) and height < own.least / 3
        if wholes[whole] == whole and max(span(outlines[whole]), height) >= own.least and not flat:
            chosen = np.flatnonzero(whole_of == whole)
            found += _cut_row(Detection(grid, label, own, cells[chosen], points.take(chosen, 0)))
    measured = (table.widths > 0).take(grid.labels) & (grid.depth > 0)
    owners = np.where(measured, np.int16(STRAY), np.int16(NOBODY))
    for index, each in enumerate(found):
        owners.put(each.cells, index)
    return found, owners


def _cut_row(row: Detection) -> list[Detection]:
    """Things that touch, in a row too long for one of them, are cut apart evenly."""
    if row.width <= _LONGEST * row.habits.width:
        return [row]
    side = row.outline[:-1].sum(axis=1).argmax()
    count = round(row.width / (_PITCH * row.habits.width))
    along = (row.points @ DIRECTIONS[side] + row.outline[side, 1]) / row.width
    places = (along * count).clip(0, count - 1).astype(int)
    filled = np.flatnonzero(4 * count * np.bincount(places) > len(places))
    return [part for n in filled for part in _cut_row(row.part(places == n))]


@kernel()
def _means(grid: Grid, cells: Array) -> tuple[float, float, Array]:
    """The confidence, the leeway and the colour."""
    some, confidence, depth, color = cells[:: 1 + len(cells) // 200], 0.0, 0.0, np.zeros(3)
    for cell in some:
        confidence, depth = confidence + grid.confidence.flat[cell], depth + grid.depth.flat[cell]
        for k in range(3):
            color[k] += grid.color.flat[3 * cell + k] / len(some)
    return confidence / (255 * len(some)), leeway(depth / len(some)), color


@kernel_part
def _nearest(points: Array, first: int, last: int, to: int) -> int:
    best, least = first, np.inf
    for n in range(first, last, 1 + (last - first) // 400):
        gap = distance(points, n, points, to)
        if gap < least:
            best, least = n, gap
    return best


@kernel_part
def _is_hidden(grid: Grid, start: int, end: int, small: Array) -> bool:
    """Whether something nearer covers the line between two cells' points.

    With a small thing's label it does not count, as that is likelier a heap of several.
    """
    depth, label = grid.depth, grid.labels.flat[start]
    (top, left), (bottom, right) = divmod(start, depth.shape[1]), divmod(end, depth.shape[1])
    steps, covered, bare = max(abs(bottom - top), abs(right - left)), 0, 0
    for step in range(1, steps):
        share = step / steps
        z = 1 / ((1 - share) / depth[top, left] + share / depth[bottom, right])
        row, column = round(top + share * (bottom - top)), round(left + share * (right - left))
        nearer = depth[row, column] < z - leeway(z) / 2
        heap = small[label] and grid.labels[row, column] == label
        covered += nearer and depth[row, column] > 0 and not heap
        bare += not nearer
    return covered > 2 * bare and 3 * covered >= steps - 1


@kernel()
def _measure(
    points: Array, cells: Array, starts: Array, labels: Array, grid: Grid, small: Array
) -> tuple[Array, Array]:
    """Each piece's outline, and for pairs of one class: their gap, and how much of it shows.

    The second is minus infinity where the gap is hidden.
    """
    count = len(labels)
    outlines, gaps = np.empty((count, 9, 2)), np.full((2, count, count), np.inf)
    for a in range(count):
        outlines[a] = outline(points[starts[a] : starts[a + 1]])
        for b in range(a):
            if labels[a] != labels[b]:
                continue
            m = n = (starts[a] + starts[a + 1]) // 2
            for _ in range(2):
                n = _nearest(points, starts[b], starts[b + 1], m)
                m = _nearest(points, starts[a], starts[a + 1], n)
            gap = distance(points, m, points, n)
            gaps[0, b, a], slack = gap, leeway(grid.depth.flat[cells[m]]) / 2
            gaps[1, b, a] = -np.inf if _is_hidden(grid, cells[m], cells[n], small) else gap - slack
    return outlines, gaps


@kernel_part
def _side_by_side(a: Array, b: Array, ratio: float) -> bool:
    """Whether neither is a speck, by the ratio of their areas, or holds the other's middle."""
    a_aside = b_aside = False
    for k in range(len(a) - 1):
        offset = abs(a[k, 0] - a[k, 1] - b[k, 0] + b[k, 1])
        a_aside, b_aside = a_aside or offset > b[k].sum(), b_aside or offset > a[k].sum()
    return a_aside and b_aside and 0.1 < ratio < 10


@kernel()
def _join(
    pairs: Array, gaps: Array, outlines: Array, areas: Array, widths: Array, small: Array
) -> Array:
    """For each piece, the one that names its object, or -1. The nearest pairs come first.

    That piece's outline and area become those of the object.
    """
    parents, crumbs = np.arange(len(areas)), np.zeros(len(areas), np.bool_)
    for tightness in (0.85, 1.0):  # A leg goes to the chair that it widens least.
        for m, n in pairs:
            a, b = root_of(parents, m), root_of(parents, n)
            if a == b:
                continue
            one, other = outlines[a], outlines[b]
            both, wider = np.maximum(one, other), max(span(one), span(other))
            gap, shown = gaps[0, m, n], gaps[1, m, n]
            if math.isfinite(widths[a]):
                joins = span(both) <= tightness * max(widths[a], wider + GROWTH)
            elif shown == -np.inf:  # The parts of what is hidden lie in one line.
                broadest = max(breadth(one), breadth(other), min(span(one), span(other)))
                joins = gap < wider and breadth(both) < broadest + 2 * GROWTH
            else:
                joins = gap < wider and shown < _GAP_SHARE * wider
                joins &= not (small[a] and _side_by_side(one, other, areas[a] / areas[b]))
            if joins:
                parents[b], outlines[a], areas[a] = a, both, areas[a] + areas[b]
    for m, n in pairs:  # What is left over beside a much larger one is a leg or an arm.
        a, b = root_of(parents, m), root_of(parents, n)
        if math.isfinite(widths[a]) and gaps[0, m, n] < _CRUMB_GAP:
            for less, large in ((a, b), (b, a)):
                lower = outlines[less, -1, 0] < outlines[large, -1, 0] - 2 * GROWTH
                crumbs[less] |= lower and areas[less] < areas[large]
    wholes = np.empty_like(parents)
    for n in range(len(parents)):
        wholes[n] = -1 if crumbs[root_of(parents, n)] else root_of(parents, n)
    return wholes
