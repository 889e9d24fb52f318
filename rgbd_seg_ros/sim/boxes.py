"""The one shape that scenes are made of: a box with rounded edges. Metres, with z up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import Color

Span = tuple[float, float]
Vector = tuple[float, float, float]

SHARP = 0.002


@dataclass(frozen=True)
class Material:
    color: Color
    """Multiplies the texture."""
    texture: str = "paint"
    tile: float | None = 1.0
    """The metres over which the texture repeats, or None to stretch it over each face."""
    gloss: float = 0.0
    glow: float = 0.0


@dataclass(frozen=True)
class Box:
    label: str
    """The name of an NYUDv2 class."""
    material: Material
    center: NDArray[np.float64]
    half_size: NDArray[np.float64]
    radii: NDArray[np.float64]
    rotation: NDArray[np.float64]


def box(
    label: str,
    material: Material,
    x: Span,
    y: Span,
    z: Span,
    rounding: float | Vector = SHARP,
    turn: Vector = (0, 0, 0),
) -> Box:
    """`rounding` may differ by axis, which gives cylinders and cushions.

    `turn` is a rotation vector in degrees, about the box's centre.
    """
    spans = np.array([x, y, z], np.float64)
    half_size = np.ptp(spans, axis=1) / 2
    radii = np.minimum(rounding, half_size)
    return Box(label, material, spans.mean(axis=1), half_size, radii, _rotation(turn))


def around(center: float, size: float) -> Span:
    return center - size / 2, center + size / 2


def placed(boxes: Iterable[Box], x: float, y: float, z: float = 0, heading: float = 0) -> list[Box]:
    """Turned anticlockwise by `heading` degrees about their origin, which then moves here."""
    rotation = _rotation((0, 0, heading))
    return [
        replace(each, center=rotation @ each.center + (x, y, z), rotation=rotation @ each.rotation)
        for each in boxes
    ]


def _rotation(degrees: Vector) -> NDArray[np.float64]:
    return np.asarray(cv2.Rodrigues(np.radians(degrees))[0])
