"""Procedural textures: square, grey or RGB, with 1 for a material's own colour."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIDE = 384

Texture = NDArray[Any]

_V, _U = np.mgrid[:SIDE, :SIDE] / SIDE


def _noise(seed: int, columns: float, rows: float) -> Texture:
    """Tiles seamlessly, has unit deviation, and about this many features each way."""
    white = np.random.default_rng(seed).standard_normal((SIDE, SIDE))
    across, down = np.fft.rfftfreq(SIDE, 1 / SIDE), np.fft.fftfreq(SIDE, 1 / SIDE)[:, None]
    spectrum = np.fft.rfft2(white) / (1 + (across / columns) ** 2 + (down / rows) ** 2) ** 1.25
    spectrum[0, 0] = 0
    noise = np.fft.irfft2(spectrum)
    return np.asarray(noise / noise.std())


def _paint() -> Texture:
    return 1 + 0.004 * _noise(1, 2, 2) + 0.004 * _noise(2, 80, 80)


def _wood() -> Texture:
    rings = np.sin(2 * np.pi * (22 * _V + 0.7 * _noise(3, 0.8, 3)))
    return np.asarray(1 + 0.025 * rings + 0.045 * _noise(4, 2, 70) + 0.04 * _noise(5, 1, 5))


def _planks() -> Texture:
    count = 24
    random = np.random.default_rng(6)
    row = (_V * count).astype(int)
    along = 2 * (_U + random.random(count)[row]) % 2
    tone = random.normal(1, 0.05, (count, 2))[row, along.astype(int)]
    seam = (np.arange(SIDE)[:, None] % (SIDE // count) == 0) | (along % 1 < 2 / SIDE)
    return np.asarray(tone * (1 + 0.05 * _noise(7, 5, 120)) * np.where(seam, 0.78, 1))


def _fabric() -> Texture:
    return 1 + 0.035 * _noise(8, 150, 150) + 0.025 * _noise(9, 3, 5)


def _stripes() -> Texture:
    return np.asarray(_fabric() * (0.82 + 0.18 * np.tanh(3 * np.sin(2 * np.pi * 14 * _U))))


def _rug() -> Texture:
    edge = np.minimum(0.5 - abs(_U - 0.5), 0.7 * (0.5 - abs(_V - 0.5)))
    motif = np.cos(44 * _U) + np.cos(31.4 * _V) + 0.7 * np.cos(132 * _U) * np.cos(94.2 * _V)
    field = np.digitize(motif, [0.5, 0.9, 1.6])
    border = np.where((edge < 0.015) | (edge > 0.07), 2, np.where(motif > 0.3, 3, 1))
    dyes = np.array([(0.52, 0.2, 0.18), (0.2, 0.22, 0.32), (0.8, 0.72, 0.58), (0.62, 0.45, 0.28)])
    return np.asarray(dyes[np.where(edge < 0.08, border, field)] * _fabric()[..., None])


def _spine() -> Texture:
    title = (abs(_U - 0.5) < 0.2) & (abs(_V - 0.42) < 0.24) & (_noise(10, 2, 20) > 0)
    return np.where(title | (abs(_V - 0.87) < 0.025), 1.55, 1.0)


def _landscape(seed: int, sky: tuple[float, ...], land: tuple[float, ...]) -> Texture:
    haze = np.clip(1.3 * _V + 0.15 * _noise(seed, 2, 7), 0, 1)[..., None]
    image = (1 - haze) * sky + haze * (0.95, 0.92, 0.85)
    for layer in range(1, 5):
        ridge = 0.28 + 0.14 * layer + 0.05 * _noise(seed + layer, 2, 2)[0]
        rock = (1 + 0.14 * _noise(seed + layer, 14, 14))[..., None]
        color = np.add(np.multiply(land, layer / 4), np.multiply(sky, 1 - layer / 4))
        image = np.where((ridge < _V)[..., None], color * rock, image)
    return np.asarray(image)


def _outdoors() -> Texture:
    leaves = np.clip(2.5 * (_V - 0.2) + 0.5 * _noise(11, 6, 6), 0, 1)[..., None]
    green = (1 + 0.16 * _noise(12, 30, 30))[..., None] * (0.44, 0.55, 0.36)
    return np.asarray((1 - leaves) * (0.74, 0.86, 1.0) + leaves * green)


TEXTURES: dict[str, Callable[[], Texture]] = {
    "paint": _paint,
    "wood": _wood,
    "planks": _planks,
    "fabric": _fabric,
    "stripes": _stripes,
    "rug": _rug,
    "spine": _spine,
    "outdoors": _outdoors,
    "hills": lambda: _landscape(20, (0.35, 0.55, 0.8), (0.22, 0.36, 0.14)),
    "sunset": lambda: _landscape(30, (0.9, 0.55, 0.3), (0.25, 0.13, 0.16)),
}
