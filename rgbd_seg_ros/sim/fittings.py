"""The shell of a room, and what hangs on its walls: at y = 0, facing -y."""

from collections.abc import Iterator

import numpy as np

from rgbd_seg_ros.sim.boxes import SHARP, Box, Material, Span, around, box
from rgbd_seg_ros.sim.furniture import METAL, OAK, WALNUT

_TRIM = Material((238, 236, 230), gloss=0.1)
_THICKNESS = 0.05


def shell(width: float, length: float, height: float) -> Iterator[Box]:
    """The inside runs from the origin to these sizes."""
    x, y, z = ((-_THICKNESS, size + _THICKNESS) for size in (width, length, height))
    boards = Material((176, 132, 90), "planks", 2.4, gloss=0.3)
    yield box("floor", boards, x, y, (-_THICKNESS, 0))
    yield box("ceiling", Material((240, 238, 232), glow=0.15), x, y, (height, z[1]))
    for material, span, proud in ((Material((220, 212, 196)), z, 0), (_TRIM, (0, 0.1), 0.015)):
        yield box("wall", material, (x[0], proud), y, span)
        yield box("wall", material, (width - proud, x[1]), y, span)
        yield box("wall", material, x, (y[0], proud), span)
        yield box("wall", material, x, (length - proud, y[1]), span)


def picture(texture: str, width: float, height: float) -> Iterator[Box]:
    """It hangs around its origin."""
    x, z = around(0, width), around(0, height)
    yield from _frame("picture", WALNUT, x, z, 0.03, 0.03)
    yield box("picture", _TRIM, x, (-0.012, 0), z)
    paint = Material((255, 255, 255), texture, None)
    yield box("picture", paint, around(0, width - 0.1), (-0.015, 0), around(0, height - 0.1))


def door() -> Iterator[Box]:
    yield from _frame("door", _TRIM, (-0.41, 0.41), (-0.01, 2.03), 0.08, 0.035)
    wood = Material((150, 100, 60), "wood", gloss=0.2)
    yield box("door", wood, (-0.405, 0.405), (-0.02, 0), (0.01, 2.025))
    for x in (-0.175, 0.175):
        for z in ((0.22, 0.82), (1.04, 1.86)):
            yield from _frame("door", WALNUT, around(x, 0.22), z, 0.012, 0.026)
            yield box("door", wood, around(x, 0.17), (-0.03, 0), (z[0] + 0.025, z[1] - 0.025), 0.01)
    yield box("door", METAL, around(-0.34, 0.06), (-0.085, -0.02), around(0.96, 0.06), 1)


def window() -> Iterator[Box]:
    x, z = (-0.55, 0.55), (0.95, 2.1)
    yield box("window", Material((255, 255, 255), "outdoors", None, glow=0.7), x, (-0.01, 0), z)
    yield from _frame("window", OAK, x, z, 0.07, 0.04)
    yield box("window", OAK, around(0, 0.05), (-0.035, 0), z)
    for height in (1.33, 1.72):
        yield box("window", OAK, x, (-0.025, 0), around(height, 0.025))
    yield box("window", OAK, (-0.64, 0.64), (-0.07, 0), (0.88, 0.91), 0.008)


def curtains() -> Iterator[Box]:
    random = np.random.default_rng(2)
    cloth = Material((150, 84, 70), "fabric", glow=0.08)
    yield box("curtain", METAL, (-1, 1), around(-0.11, 0.025), around(2.27, 0.025), 1)
    for side in (-1, 1):
        for fold in range(9):
            x = around(side * (0.5 + 0.05 * fold), random.uniform(0.06, 0.09))
            y = around(-0.1 - 0.035 * (fold % 2), 0.07)
            sway = (0, random.uniform(-0.6, 0.6), 0)
            yield box("curtain", cloth, x, y, (random.uniform(0.1, 0.12), 2.3), (1, 1, SHARP), sway)


def _frame(
    label: str, material: Material, x: Span, z: Span, width: float, depth: float
) -> Iterator[Box]:
    """Around the opening `x` by `z`."""
    for side in ((x[0] - width, x[0]), (x[1], x[1] + width)):
        yield box(label, material, side, (-depth, 0), z, 0.004)
    for bar in ((z[0] - width, z[0]), (z[1], z[1] + width)):
        yield box(label, material, (x[0] - width, x[1] + width), (-depth, 0), bar, 0.004)
