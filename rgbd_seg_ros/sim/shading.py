"""The colour, distance and box that each ray sees."""

import math
from typing import Any

from rgbd_seg_ros.sim.boxes import Vector
from rgbd_seg_ros.sim.scene import Scene
from rgbd_seg_ros.sim.shadows import face_axes
from rgbd_seg_ros.sim.tracing import MISS, bulge, local_point, trace
from rgbd_seg_ros.sim.vectors import add, clamp, divide, dot, multiply, rotate, unit, vector
from rgbd_seg_ros.system.jit import kernel

_BLACK = (0.0, 0.0, 0.0)
_AMBIENT = (0.60, 0.55, 0.48)


@kernel()
def cast_rays(scene: Scene, origin: Vector, rays: Any, colors: Any, depth: Any, boxes: Any) -> None:
    """Fill the last three, which have a row for each ray. Colours are linear."""
    for ray in range(len(rays)):
        direction = vector(rays[ray])
        distance, index = trace(scene.geometry, origin, direction, math.inf)
        color = _BLACK
        if index != MISS:
            color = _shade(scene, index, add(origin, direction, distance), unit(direction))
        colors[ray, 0], colors[ray, 1], colors[ray, 2] = color
        depth[ray], boxes[ray] = distance, index


@kernel()
def _shade(scene: Scene, index: int, point: Vector, view: Vector) -> Vector:
    shape, surface = scene.geometry.shapes[index], scene.surfaces[index]
    core, radii = vector(shape["core"]), vector(shape["radii"])
    half = add(core, radii, 1.0)
    local = local_point(shape, point)
    offset = bulge(shape, local)
    if dot(offset, offset) == 0:  # The camera is inside this box.
        return _BLACK
    normal = rotate(shape["to_local"].T, unit(divide(offset, radii)))

    axis = 0 if abs(offset[0]) > abs(offset[1]) else 1
    axis = axis if abs(offset[axis]) > abs(offset[2]) else 2
    across, up = face_axes(axis)
    on_face = divide(add(clamp(local, core), multiply(offset, radii), 1 / abs(offset[axis])), half)
    u, v = (on_face[across] + 1) / 2, (on_face[up] + 1) / 2

    first, columns, rows = scene.shadows.faces[index, 2 * axis + (offset[axis] > 0)]
    shares = _bilinear(scene.shadows.texels, first, columns, rows, u, v)
    light = add(_BLACK, _AMBIENT, (0.12 + 0.88 * shares[0] ** 1.3) * (1 + 0.1 * normal[2]))
    highlight = _BLACK
    for number in range(len(scene.lights)):
        center, power = vector(scene.lights[number, 0]), vector(scene.lights[number, 2])
        to_light = add(center, point, -1.0)
        strength = shares[1 + number] / (1 + 0.25 * dot(to_light, to_light))
        to_light = unit(to_light)
        light = add(light, power, strength * max(dot(normal, to_light), 0.0))
        mirror = max(dot(normal, unit(add(to_light, view, -1.0))), 0.0)
        highlight = add(highlight, power, strength * surface["gloss"] * mirror**40)

    if surface["tile"] > 0:
        # Grain runs along a face's longer side, and no two boxes show the same patch.
        along, over = (across, up) if half[across] >= half[up] else (up, across)
        u = (local[along] / surface["tile"] + 0.37 * index) % 1
        v = (local[over] / surface["tile"] + 0.61 * index) % 1
    side = scene.texture_side
    texture = _bilinear(scene.textures, surface["texture"] * side * side, side, side, u, 1 - v)
    albedo = multiply(texture, vector(surface["color"]))
    return add(highlight, multiply(albedo, add(light, (1.0, 1.0, 1.0), surface["glow"])), 1.0)


@kernel()
def _bilinear(texels: Any, first: int, columns: int, rows: int, u: float, v: float) -> Vector:
    x, y = max(u * columns - 0.5, 0.0), max(v * rows - 0.5, 0.0)
    total, weights = _BLACK, 1e-9
    for corner in range(4):
        right, below = corner % 2, corner // 2
        weight = (x % 1 if right else 1 - x % 1) * (y % 1 if below else 1 - y % 1)
        row = first + min(int(y) + below, rows - 1) * columns + min(int(x) + right, columns - 1)
        # A shadow texel inside another box is pitch black, and would draw a halo around it.
        if texels[row, 0] > 0:
            total, weights = add(total, vector(texels[row]), weight), weights + weight
    return add(_BLACK, total, 1 / weights)
