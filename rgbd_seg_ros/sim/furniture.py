"""Furniture. Each piece stands on its origin, with its back at y = 0 and its front towards -y."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from rgbd_seg_ros.sim.boxes import SHARP, Box, Material, around, box

OAK = Material((178, 128, 80), "wood", gloss=0.15)
WALNUT = Material((112, 70, 44), "wood", gloss=0.25)
METAL = Material((120, 112, 98), gloss=1.0)

_BOOK_COLORS = (
    (140, 40, 36), (38, 58, 104), (214, 206, 186), (44, 84, 62), (40, 38, 40), (190, 150, 70),
    (226, 224, 218), (96, 62, 44), (84, 120, 150),
)  # fmt: skip


def sofa() -> Iterator[Box]:
    cloth = Material((112, 122, 128), "fabric")
    yield box("sofa", cloth, (-0.95, 0.95), (-0.86, 0), (0.07, 0.3), 0.03)
    yield box("sofa", cloth, (-0.95, 0.95), (-0.2, 0), (0.2, 0.8), 0.07)
    for x in (-0.95, 0.95):
        yield box("sofa", cloth, around(x, 0.24), (-0.9, 0), (0.07, 0.64), (0.11, 0.05, 0.09))
        yield box("sofa", WALNUT, around(x, 0.07), (-0.84, -0.77), (0, 0.08))
    for x in (-0.56, 0, 0.56):
        seat = around(x, 0.565)
        yield box("sofa", cloth, seat, (-0.92, -0.2), (0.29, 0.47), (0.06, 0.08, 0.07))
        yield box("sofa", cloth, seat, (-0.39, -0.15), (0.44, 0.93), (0.1, 0.12, 0.12), (-12, 0, 0))
    for x, cover in (
        (-0.62, Material((226, 170, 76), "stripes")),
        (0.6, Material((226, 214, 196), "stripes")),
    ):
        lean = (-24, 20 * x, -30 * x)
        yield box(
            "pillow", cover, around(x, 0.43), (-0.6, -0.42), (0.45, 0.86), (0.1, 0.09, 0.1), lean
        )


def table(width: float, depth: float, height: float) -> Iterator[Box]:
    underside = height - 0.035
    yield box("table", WALNUT, around(0, width), (-depth, 0), (underside, height), 0.008)
    apron = (underside - 0.06, underside)
    yield box("table", WALNUT, around(0, width - 0.1), (0.05 - depth, -0.05), apron)
    for x, y in product(around(0, width - 0.12), (0.06 - depth, -0.06)):
        yield box("table", WALNUT, around(x, 0.05), around(y, 0.05), (0, underside), 0.008)


def chair() -> Iterator[Box]:
    lean = (-7, 0, 0)
    yield box("chair", OAK, (-0.22, 0.22), (-0.45, -0.02), (0.4, 0.45), 0.008)
    cushion = Material((128, 52, 44), "fabric")
    yield box("chair", cushion, (-0.21, 0.21), (-0.45, -0.06), (0.43, 0.49), (0.05, 0.05, 0.03))
    for x in (-0.2, 0.2):
        for y in (-0.42, -0.04):
            yield box("chair", OAK, around(x, 0.04), around(y, 0.04), (0, 0.44), 0.008)
        yield box("chair", OAK, around(x, 0.02), (-0.42, -0.04), (0.17, 0.2))
        yield box("chair", OAK, around(x, 0.04), (-0.03, 0.01), (0.43, 0.94), 0.008, lean)
    for x in (-0.1, 0, 0.1):
        yield box("chair", OAK, around(x, 0.04), (-0.02, -0.005), (0.44, 0.9), SHARP, lean)
    yield box("chair", OAK, (-0.22, 0.22), (0, 0.03), (0.86, 0.95), 0.01, lean)


def bookshelf() -> Iterator[Box]:
    random = np.random.default_rng(1)
    levels = np.linspace(0.08, 1.83, 6)
    yield box("bookshelf", OAK, (-0.43, 0.43), (-0.02, 0), (0, 1.84))
    yield box("bookshelf", OAK, (-0.43, 0.43), (-0.29, 0), (0, 0.07))
    for x in (-0.43, 0.43):
        yield box("bookshelf", OAK, around(x, 0.03), (-0.31, 0), (0, 1.84))
    for z in levels:
        yield box("bookshelf", OAK, (-0.43, 0.43), (-0.3, 0), (z - 0.025, z))
    # As in NYUDv2, rows of books belong to their bookshelf.
    for z in levels[:-1]:
        edges = -0.41 + np.cumsum([0, *random.uniform(0.022, 0.05, 30)])
        for left, right in pairwise(edges[edges < random.uniform(0.25, 0.41)]):
            cover = Material(_BOOK_COLORS[random.integers(len(_BOOK_COLORS))], "spine", None)
            front, top = random.uniform(-0.28, -0.24), z + random.uniform(0.19, 0.29)
            yield box("bookshelf", cover, (left, right - 0.002), (front, -0.04), (z, top), 0.005)


def cabinet() -> Iterator[Box]:
    yield box("cabinet", OAK, (-0.68, 0.68), (-0.42, 0), (0, 0.72))
    yield box("cabinet", OAK, (-0.71, 0.71), (-0.46, 0), (0.72, 0.75), 0.006)
    for x in (-0.45, 0, 0.45):
        yield box("cabinet", OAK, around(x, 0.43), (-0.44, -0.42), (0.08, 0.7), 0.006)
        yield box("cabinet", OAK, around(x, 0.3), (-0.45, -0.43), (0.15, 0.63), 0.01)
        yield box("cabinet", METAL, around(x + 0.18, 0.015), (-0.47, -0.44), (0.5, 0.62), 0.007)


def television() -> Iterator[Box]:
    plastic, screen = Material((24, 24, 26), gloss=0.3), Material((44, 48, 54), gloss=0.6)
    yield box("television", plastic, (-0.22, 0.22), (-0.3, -0.08), (0, 0.02), 0.01)
    yield box("television", plastic, (-0.05, 0.05), (-0.19, -0.16), (0, 0.12))
    yield box("television", plastic, (-0.5, 0.5), (-0.21, -0.16), (0.07, 0.68), 0.008)
    yield box("television", screen, (-0.47, 0.47), (-0.213, -0.2), (0.11, 0.65))


def floor_lamp() -> Iterator[Box]:
    """It stands around its origin."""
    shade = Material((250, 222, 170), "fabric", glow=0.6)
    for material, width, z in (
        (METAL, 0.28, (0, 0.03)),
        (METAL, 0.04, (0, 1.3)),
        (shade, 0.42, (1.25, 1.58)),
    ):
        yield box("lamp", material, around(0, width), around(0, width), z, (1, 1, SHARP))
