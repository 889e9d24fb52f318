"""Soft shadows. Nothing in a scene moves, so they are traced once, into a map for each face."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.sim.boxes import Vector
from rgbd_seg_ros.sim.tracing import MISS, Geometry, bulge, trace
from rgbd_seg_ros.sim.vectors import add, divide, multiply, rotate, unit, vector
from rgbd_seg_ros.system.jit import kernel

_AMBIENT_RAYS = 48
_AMBIENT_REACH = 0.8
_LIGHT_RAYS = 24
_LIFT = 0.002


class Light(NamedTuple):
    center: Vector
    half_size: Vector
    power: Vector
    """Red, green and blue."""


class Shadows(NamedTuple):
    faces: NDArray[np.int64]
    """Box x face x (first texel, columns, rows). Face 2a looks down axis a, and 2a + 1 up it."""
    texels: NDArray[np.float32]
    """The share of ambient light that arrives, then the share of each of two lights."""


@kernel()
def face_axes(axis: int) -> tuple[int, int]:
    """The axes along a face's columns and rows."""
    return (1 if axis == 0 else 0), (1 if axis == 2 else 2)


def trace_shadows(geometry: Geometry, lights: tuple[Light, Light], texel: float) -> Shadows:
    half_sizes = geometry.shapes["core"] + geometry.shapes["radii"]
    counts = np.ceil(2 * half_sizes / texel).astype(np.int64)
    sizes = counts[:, [face_axes(face // 2) for face in range(6)]]
    areas = sizes.prod(axis=2)
    firsts = areas.cumsum().reshape(areas.shape) - areas
    shadows = Shadows(
        np.ascontiguousarray(np.dstack([firsts, sizes])),
        np.empty((areas.sum(), 1 + len(lights)), np.float32),
    )
    _fill(shadows, geometry, np.array(lights, np.float64))
    return shadows


@kernel()
def _fill(shadows: Shadows, geometry: Geometry, lights: Any) -> None:
    on_face = np.empty(3)
    for index, shape in enumerate(geometry.shapes):
        radii, to_world = vector(shape["radii"]), shape["to_local"].T
        half = add(vector(shape["core"]), radii, 1.0)
        for face in range(6):
            first, columns, rows = shadows.faces[index, face]
            across, up = face_axes(face // 2)
            for texel in range(columns * rows):
                on_face[face // 2] = 2 * (face % 2) - 1
                on_face[across] = (2 * (texel % columns) + 1) / columns - 1
                on_face[up] = (2 * (texel // columns) + 1) / rows - 1
                local = multiply(vector(on_face), half)
                offset = bulge(shape, local)
                local = add(local, multiply(add(unit(offset), offset, -1.0), radii), 1.0)
                normal = rotate(to_world, unit(divide(offset, radii)))
                point = add(vector(shape["center"]), rotate(to_world, local), 1.0)
                point = add(point, normal, _LIFT)
                shares = shadows.texels[first + texel]
                shares[0] = _ambient_share(geometry, point, normal)
                for light in range(len(lights)):
                    shares[1 + light] = _light_share(geometry, point, lights[light])


@kernel()
def _ambient_share(geometry: Geometry, point: Vector, normal: Vector) -> float:
    total = 0.0
    for ray in range(_AMBIENT_RAYS):
        # A point on a golden spiral over the sphere, plus the normal, is cosine-distributed.
        z = (2 * ray + 1) / _AMBIENT_RAYS - 1
        angle, ring = ray * math.pi * (3 - math.sqrt(5)), math.sqrt(1 - z * z)
        direction = unit(add(normal, (ring * math.cos(angle), ring * math.sin(angle), z), 0.999))
        total += trace(geometry, point, direction, _AMBIENT_REACH)[0]
    return total / (_AMBIENT_RAYS * _AMBIENT_REACH)


@kernel()
def _light_share(geometry: Geometry, point: Vector, light: Any) -> float:
    clear = 0
    for ray in range(_LIGHT_RAYS):
        # Irrational steps spread the rays evenly over the light.
        spread = (ray * 0.8192) % 1 - 0.5, (ray * 0.6710) % 1 - 0.5, (ray * 0.5497) % 1 - 0.5
        target = add(vector(light[0]), multiply(spread, vector(light[1])), 2.0)
        clear += trace(geometry, point, add(target, point, -1.0), 1.0)[1] == MISS
    return clear / _LIGHT_RAYS
