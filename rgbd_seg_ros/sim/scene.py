"""Boxes and lights, packed into arrays for the kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.sim.boxes import Box
from rgbd_seg_ros.sim.shadows import Light, Shadows, trace_shadows
from rgbd_seg_ros.sim.textures import SIDE, TEXTURES
from rgbd_seg_ros.sim.tracing import Geometry, build_geometry

GAMMA = 2.2

_SURFACE = np.dtype(
    [("color", "f8", 3), ("texture", "i8"), ("tile", "f8"), ("gloss", "f8"), ("glow", "f8")]
)


class Scene(NamedTuple):
    geometry: Geometry
    surfaces: NDArray[np.void]
    labels: NDArray[np.uint8]
    """By box, and last for a ray that meets none."""
    textures: NDArray[np.float32]
    """Linear RGB texels, texture after texture."""
    texture_side: int
    lights: NDArray[np.float64]
    shadows: Shadows


def build_scene(boxes: Sequence[Box], lights: tuple[Light, Light], texel: float = 0.06) -> Scene:
    """`texel` is the grain of shadows, in metres. Coarse ones are quicker to build."""
    geometry = build_geometry(boxes)
    ids = dict(zip(NYUDV2_CLASSES.names, NYUDV2_CLASSES.ids, strict=True))
    materials = [box.material for box in boxes]
    names = sorted({material.texture for material in materials})
    surfaces = [
        (np.divide(m.color, 255) ** GAMMA, names.index(m.texture), m.tile or 0, m.gloss, m.glow)
        for m in materials
    ]
    images = [np.broadcast_to(np.atleast_3d(TEXTURES[name]()), (SIDE, SIDE, 3)) for name in names]
    return Scene(
        geometry,
        np.array(surfaces, _SURFACE),
        np.array([*(ids[box.label] for box in boxes), UNLABELLED], np.uint8),
        np.array(images, np.float32).reshape(-1, 3).clip(0) ** GAMMA,
        SIDE,
        np.array(lights, np.float64),
        trace_shadows(geometry, lights, texel),
    )
