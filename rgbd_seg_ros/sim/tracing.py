"""Where rays meet boxes."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.sim.boxes import Box, Vector
from rgbd_seg_ros.sim.vectors import add, clamp, divide, dot, rotate, vector
from rgbd_seg_ros.system.jit import kernel

MISS = -1
_NEWTON_STEPS = 30
_TOLERANCE = 1e-5

_SHAPE = np.dtype(
    [
        ("center", "f8", 3),
        ("core", "f8", 3),  # The half size of the sharp box that the rounding wraps.
        ("radii", "f8", 3),
        ("to_local", "f8", (3, 3)),
    ]
)
_NODE = np.dtype([("low", "f8", 3), ("high", "f8", 3), ("box", "i8"), ("skip", "i8")])


class Geometry(NamedTuple):
    shapes: NDArray[np.void]
    nodes: NDArray[np.void]
    """A tree of bounds, depth first. A ray that misses a node passes over `skip` nodes."""


def build_geometry(boxes: Sequence[Box]) -> Geometry:
    shapes = [(b.center, b.half_size - b.radii, b.radii, b.rotation.T) for b in boxes]
    centers = np.array([b.center for b in boxes])
    reach = np.array([np.abs(b.rotation) @ b.half_size for b in boxes])
    nodes = _tree(centers - reach, centers + reach, np.arange(len(boxes)))
    return Geometry(np.array(shapes, _SHAPE), np.array(nodes, _NODE))


def _tree(low: NDArray[Any], high: NDArray[Any], members: NDArray[Any]) -> list[tuple[Any, ...]]:
    bounds = low[members].min(axis=0), high[members].max(axis=0)
    if len(members) == 1:
        return [(*bounds, members[0], 1)]

    def costs(order: NDArray[Any]) -> Any:
        """Of each leading run: rays meet bounds in proportion to their area."""
        size = np.maximum.accumulate(high[order]) - np.minimum.accumulate(low[order])
        return ((size * np.roll(size, 1, axis=1)).sum(axis=1) * np.arange(1, len(order) + 1))[:-1]

    keys = (*(low + high).T, (high - low).max(axis=1))
    orders = [members[np.argsort(key[members], kind="stable")] for key in keys]
    totals = [costs(order) + costs(order[::-1])[::-1] for order in orders]
    best, last = divmod(int(np.argmin(totals)), len(members) - 1)
    children = [
        node for part in np.split(orders[best], [last + 1]) for node in _tree(low, high, part)
    ]
    return [(*bounds, MISS, 1 + len(children)), *children]


@kernel()
def trace(geometry: Geometry, origin: Vector, direction: Vector, limit: float) -> tuple[float, int]:
    """The nearest box before `limit`, and its distance in lengths of `direction`."""
    shapes, nodes = geometry
    inverse = _inverse(direction)
    nearest, index = MISS, 0
    while index < len(nodes):
        node = nodes[index]
        if _enter(vector(node["low"]), vector(node["high"]), origin, inverse) >= limit:
            index += node["skip"]
            continue
        if node["box"] != MISS:
            distance = _hit(shapes[node["box"]], origin, direction)
            if distance < limit:
                limit, nearest = distance, node["box"]
        index += 1
    return limit, nearest


@kernel()
def local_point(shape: Any, point: Vector) -> Vector:
    return rotate(shape["to_local"], add(point, vector(shape["center"]), -1.0))


@kernel()
def bulge(shape: Any, local: Vector) -> Vector:
    """From the core to a point, in radii: a unit vector on the surface."""
    return divide(add(local, clamp(local, vector(shape["core"])), -1.0), vector(shape["radii"]))


@kernel()
def _hit(shape: Any, origin: Vector, direction: Vector) -> float:
    origin, direction = local_point(shape, origin), rotate(shape["to_local"], direction)
    radii = vector(shape["radii"])
    half = add(vector(shape["core"]), radii, 1.0)
    distance = _enter((-half[0], -half[1], -half[2]), half, origin, _inverse(direction))
    if distance == math.inf:
        return distance
    # The bulge's length is convex along a ray, so Newton's method never passes the surface.
    for _ in range(_NEWTON_STEPS):
        offset = bulge(shape, add(origin, direction, distance))
        length = math.sqrt(dot(offset, offset))
        if length < 1 + _TOLERANCE:
            return distance
        slope = dot(offset, divide(direction, radii)) / length
        if slope >= 0:
            break
        distance -= (length - 1) / slope
    return math.inf


@kernel()
def _inverse(direction: Vector) -> Vector:
    # The tiny term keeps 0 times infinity out of rays that run along a face.
    return divide((1.0, 1.0, 1.0), add(direction, (1.0, 1.0, 1.0), 1e-30))


@kernel()
def _enter(low: Vector, high: Vector, origin: Vector, inverse: Vector) -> float:
    near, far = 0.0, math.inf
    for axis in range(3):
        a = (low[axis] - origin[axis]) * inverse[axis]
        b = (high[axis] - origin[axis]) * inverse[axis]
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near if near <= far else math.inf
