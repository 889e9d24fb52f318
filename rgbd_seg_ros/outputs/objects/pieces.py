"""Cutting a frame into pieces of unbroken surface, each of which belongs to one object at most."""

import math

import numpy as np

from rgbd_seg_ros.outputs.objects.grid import NOBODY, Grid, distance, leeway
from rgbd_seg_ros.outputs.objects.kinds import HabitTable
from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

SMALLEST_SHARE = 0.001
"""Of the frame. Smaller regions are specks, and this also caps their number."""
_MOST_PIECES = 200
_SPILL_CELLS = 6  # How far a label spills over an edge.
_SUMMIT_METRES = 0.12  # A head rises more above the shoulders, and a chair's back above its seat.
_LEAST_RISE_METRES = 0.03
_UNSURE, _SURE, _SAME_COLOR = 0.55, 0.75, 25
_SEAM_SHARE = 0.2


def find_pieces(
    grid: Grid, points: Array, table: HabitTable, floor: float | None
) -> tuple[Array, Array]:
    """The cells of one piece after another, the largest first, and each piece's count of them.

    `points` is Nx3: those of all cells, with z up and the floor at `floor`.
    """
    heights = np.ascontiguousarray(points[:, 2]).reshape(grid.depth.shape)
    # Paper may lie flat on the floor, but no chair does.
    floors = np.where(table.small, -np.inf, -np.inf if floor is None else floor)
    cells = _unspilled(heights, grid.labels, grid.depth, table.widths > 0, floors)
    drops = 200 * (heights.max() - heights.take(cells))
    cells = cells[np.argsort(drops.astype(np.int16), kind="stable")]  # Small integers sort fast.
    labels, heights = grid.labels.take(cells), heights.take(cells)
    rises = np.where(table.widths < np.inf, _SUMMIT_METRES, np.inf).take(labels)
    roots = _flood(cells, rises, points, grid, table.widths)
    # Small things that touch only near their base, as by what they stand on, are apart.
    bases, small = np.zeros(len(points)), table.small.take(labels)
    bases[roots] = heights
    rises = np.maximum(2 * (heights - bases[roots]), _LEAST_RISE_METRES)
    roots[small] = _flood(cells[small], rises[small], points, grid, table.widths)
    sizes = _sizes_but_ghosts(cells, roots, grid.labels, grid.depth)
    tops = np.flatnonzero(sizes >= min(4, math.ceil(SMALLEST_SHARE * len(points))))
    tops = tops[np.argsort(-sizes[tops], kind="stable")[:_MOST_PIECES]]
    ranks = np.full(len(points), len(tops), np.uint8)
    ranks[tops] = np.arange(len(tops))
    return cells[np.argsort(ranks[roots], kind="stable")][: sizes[tops].sum()], sizes[tops]


def settle_labels(grid: Grid, cells: Array, starts: Array) -> Array:
    """Each piece's label. Where the network wavers on one surface, the larger piece decides."""
    labels, pieces = grid.labels.take(cells[starts[:-1]]), np.full(grid.depth.shape, NOBODY)
    pieces.put(cells, np.repeat(np.arange(len(labels)), np.diff(starts)))
    borders, seams = _find_seams(pieces, len(labels), grid)
    for small in np.flatnonzero(seams.max(axis=1, initial=0) > _SEAM_SHARE * borders):
        labels[small] = labels[seams[small].argmax()]
    return labels


@kernel()
def _unspilled(heights: Array, labels: Array, depth: Array, things: Array, floors: Array) -> Array:
    """The cells of things, but those on another class's surface beside a thing that stands out.

    That surface is either behind the thing, as a wall is, or level and under it, as a table is.
    """
    (height, width), reach = depth.shape, _SPILL_CELLS
    cells, count = np.empty(depth.size, np.int64), 0
    for row in range(height):
        for column in range(width):
            label, z, level = labels[row, column], depth[row, column], heights[row, column]
            if not things[label] or z == 0 or abs(level - floors[label]) < 0.02 + 0.012 * z:
                continue
            step, flat = leeway(z), 0.006 + 0.005 * z
            top, bottom = max(row - reach, row % 2), min(row + reach, height - 1)
            left, right = max(column - reach, column % 2), min(column + reach, width - 1)
            inland = True
            for y in (top, row, bottom):
                for x in (left, column, right):
                    inland &= labels[y, x] == label
            nearer = higher = behind = under = own = 0
            for y in range(top, top if inland else bottom + 1, 2):
                for x in range(left, right + 1, 2):
                    v, u = np.uint64(y), np.uint64(x)
                    same, seen = labels[v, u] == label, depth[v, u] > 0
                    ahead, rise = z - depth[v, u], heights[v, u] - level
                    nearer += same & seen & (ahead > 2 * step)
                    higher += same & seen & (rise > 3 * flat) & (ahead > -step)
                    own += same & (abs(ahead) < step)
                    behind += ~same & (abs(ahead) < step)
                    under += ~same & seen & (abs(rise) < flat)
            cells[count] = row * width + column
            count += not ((nearer > 1 and 2 * behind > own) or (higher > 1 and under > 8))
    return cells[:count]


@kernel_part
def root_of(parents: Array, n: int) -> int:
    while parents[n] != n:
        parents[n] = parents[parents[n]]
        n = parents[n]
    return n


@kernel_part
def _slopes_on(depth: Array, row: int, column: int, y: int, x: int) -> bool:
    """Whether the step between two cells repeats past either, as on a face seen at a flat angle."""
    for a, b, c, d in ((row, column, y, x), (y, x, row, column)):
        v, u = 2 * c - a, 2 * d - b
        if 0 <= v < depth.shape[0] and 0 <= u < depth.shape[1]:
            ratio = (depth[v, u] - depth[c, d]) / (depth[c, d] - depth[a, b])
            if 0.7 < ratio < 2:
                return True
    return False


@kernel()
def _flood(order: Array, rises: Array, points: Array, grid: Grid, widths: Array) -> Array:
    """For each cell in `order`, which runs from the top down, the highest cell of its piece.

    Neighbours of one label join unless a step in depth parts them. Two pieces stay apart if both
    stand higher over the cell where they meet than its entry in `rises`: a watershed.
    """
    (height, width), labels, depth = grid.depth.shape, grid.labels, grid.depth
    parents, touching = np.full(depth.size, NOBODY), np.empty(8, np.int64)
    for n, cell in enumerate(order):
        (row, column), parents[cell] = divmod(cell, width), cell
        label, z = labels[row, column], depth[row, column]
        reach = 0.02 + z * (3 / grid.pinhole[0] + 0.003 * z)
        count = 0
        for y in range(max(row - 1, 0), min(row + 2, height)):
            for x in range(max(column - 1, 0), min(column + 2, width)):
                other = y * width + x
                if other != cell and parents[other] >= 0 and labels[y, x] == label:
                    gap, touching[count] = distance(points, cell, points, other), other
                    slanted = reach <= gap < 3 * reach and widths[label] == np.inf
                    count += gap < reach or (slanted and _slopes_on(depth, row, column, y, x))
        least, east, north = np.inf, points[cell, 0], points[cell, 1]
        for other in touching[:count]:  # It hangs from the one above, so borders run straight down.
            aside = math.hypot(points[other, 0] - east, points[other, 1] - north)
            if aside < least:
                parents[cell], least = other, aside
        for other in touching[:count]:
            low, high = root_of(parents, cell), root_of(parents, other)
            if points[low, 2] > points[high, 2]:
                low, high = high, low
            if points[low, 2] - points[cell, 2] < rises[n]:
                parents[low] = high
    roots = np.empty(len(order), np.int64)
    for n, cell in enumerate(order):
        roots[n] = root_of(parents, cell)
    return roots


@kernel()
def _sizes_but_ghosts(cells: Array, roots: Array, labels: Array, depth: Array) -> Array:
    """By root, the count of cells, or 0 for what only shows through a thing, as through slats.

    Most of such a piece's border is a nearer thing of its label, and it stands before nothing.
    """
    (height, width), pieces = depth.shape, np.full(depth.size, NOBODY)
    borders = np.zeros((3, depth.size), np.int32)
    for n, cell in enumerate(cells):
        pieces[cell] = roots[n]
    for cell in cells:
        row, column = divmod(cell, width)
        z, root = depth[row, column], pieces[cell]
        for down, across in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            for steps in range(1, 4):  # Depth has holes along edges.
                y, x = row + steps * down, column + steps * across
                if not (0 <= y < height and 0 <= x < width) or pieces[y * width + x] == root:
                    break
                if depth[y, x] > 0:
                    ahead, same = (z - depth[y, x]) / leeway(z), labels[y, x] == labels[row, column]
                    borders[0, root] += 1
                    borders[1, root] += same and ahead > 1
                    borders[2, root] += ahead < -1
                    break
    sizes = np.zeros(depth.size, np.int64)
    for root in roots:
        sizes[root] += not 3 * borders[1, root] > borders[0, root] > 6 * borders[2, root]
    return sizes


@kernel()
def _find_seams(pieces: Array, count: int, grid: Grid) -> tuple[Array, Array]:
    """The length of each piece's border, and of its seam with each larger piece.

    At a seam depth goes on, and the network is unsure, or not quite sure while colour goes on.
    """
    (height, width), color, depth = pieces.shape, grid.color, grid.depth
    borders, seams = np.zeros(count + 1), np.zeros((count, count))
    for row in range(2, height - 3):
        for column in range(2, width - 3):
            for down, across in ((1, 0), (0, 1)):
                a, b = pieces[row, column], pieces[row + down, column + across]
                if a == b:
                    continue
                borders[a] += 1
                borders[b] += 1
                z = depth[row, column]
                if min(a, b) < 0 or abs(z - depth[row + down, column + across]) > leeway(z) / 2:
                    continue
                y, x, v, u = (
                    row - 2 * down,
                    column - 2 * across,
                    row + 3 * down,
                    column + 3 * across,
                )
                change = 0
                for k in range(3):
                    change = max(change, abs(int(color[y, x, k] + 0.0 - color[v, u, k])))
                surest = max(grid.confidence[y, x], grid.confidence[v, u]) / 255
                if surest < (_UNSURE if change > _SAME_COLOR else _SURE):
                    seams[max(a, b), min(a, b)] += 1
    return borders[:count], seams
