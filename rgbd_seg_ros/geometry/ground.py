"""Where the ground is in one frame: the floor's plane, the ramps on it, and how exact they are."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_seg_ros.geometry.planes import GRID, Plane, find_planes
from rgbd_seg_ros.system.jit import Array, kernel

RUG = 0.02
"""Metres. What is lower stays floor, however exact depth is."""
TABLE = (0.3, 1.3)
"""The metres by which a table or a seat stands above the floor. Less is a step, more a drop."""
GLIMPSE = 60
"""Fewer cells do not tell a plane's tilt, and so not the camera's height either."""
DOUBT = 2 / 3
"""Depth always overrules a network that is less sure than this."""

_LIKELY = 0.35  # The floor's probability from which a cell may be floor.
_SURE = 0.95
_WIDE = 3.0  # Square metres. Hardly a table is so large.
_STEEPEST = math.cos(math.radians(22))  # For a ramp, with room for noise.
_FLATTEST = math.cos(math.radians(2.5))
_LEVEL = math.cos(math.radians(30))  # For the floor, with room for a ramp and for TF's error.
_UPRIGHT = math.cos(math.radians(65))  # Of roll.
_DOWNWARD = math.cos(math.radians(50))  # A camera that looks so far down has no upright.
_SIGMAS = 3.0
_LENS = 0.004  # Radians by which an imperfect calibration bends a plane.
_NEAR = 1.5  # Metres within which depth is always in reach.
_EXACT = 0.025  # It is also in reach while the margin is less than this.
_LEEWAY = 0.08  # Metres, where depth has holes and so is not made up.
_NARROWEST = 3  # Cells across a ramp.
_LEAST_CLIMB = 0.025  # Metres beyond the margin. A lower rise may be a box's blurred edge.


class Floor(NamedTuple):
    """The floor's plane. It may be off by `offset` metres, and `tilt` more for each of depth."""

    plane: Plane
    offset: float
    tilt: float

    @property
    def reach(self) -> float:
        """The depth up to which depth is exact enough to overrule any network."""
        return max(_NEAR, _EXACT / self.tilt)


class Surface(NamedTuple):
    """A plane that the network takes for floor."""

    plane: Plane
    cells: Array
    size: int
    """The number of its cells."""
    middle: Array
    """The mean of its samples."""
    sure: bool
    """Whether the network is sure of most of it."""
    wide: bool
    """Whether it is too large for a table."""

    def above(self, plane: Plane) -> float:
        return float(plane.heights(self.middle))

    def is_level(self, plane: Plane) -> bool:
        return bool(self.plane.normal @ plane.normal > _LEVEL)

    def is_upright(self) -> bool:
        """Whether a camera that is not on its side can see a floor like this."""
        x, y, z = self.plane.normal
        return bool(-y > _UPRIGHT * math.hypot(x, y) or -z > _DOWNWARD)

    def fills_foreground(self) -> bool:
        """Whether the robot seems to stand on it."""
        return self.sure and self.cells[-GRID[0] // 8 :].any(0).mean() > 0.55

    def floor(self, pixels: Array) -> Floor:
        """Depth's noise is measured, from how single pixels scatter about the plane."""
        members = pixels[self.cells]
        misses = np.sort(abs(self.plane.heights(members) * members[:, 2]))
        return Floor(self.plane, 0.0, _LENS + _SIGMAS * 1.48 * float(misses[self.size // 2]))


def find_surfaces(samples: Array, likelihood: Array, cell_area: float) -> list[Surface]:
    """The largest first. `cell_area` is that of one cell at a depth of 1 m."""
    surfaces = []
    for plane, cells in find_planes(samples, np.where(likelihood > _LIKELY, likelihood, 0)):
        members = samples[cells]
        count, inverse = len(members), members[:, 2]
        area = cell_area / plane.distance * (1 / (inverse * inverse * inverse)).sum()
        sure = bool(2 * np.count_nonzero(likelihood[cells] > _SURE) > count)
        wide = area > _WIDE and count >= 3 * GLIMPSE
        surfaces.append(Surface(plane, cells, count, members.sum(0) / count, sure, bool(wide)))
    return surfaces


def nearest_surface(surfaces: list[Surface], samples: Array) -> Surface:
    """The one that comes first in most columns. What lies beyond it is a ramp or another level."""
    if len(surfaces) == 1:
        return surfaces[0]
    nearness = np.array([np.where(each.cells, samples[..., 2], 0).max(0) for each in surfaces])
    nearest = surfaces[(nearness * (nearness == nearness.max(0))).sum(1).argmax()]
    # Depth bends a floor into several planes, of which the largest is the most exact.
    alike = (each for each in surfaces if each is nearest or abs(nearest.above(each.plane)) < RUG)
    return next(alike)


@kernel()
def _slopes(samples: Array, up: Array, camera: float, tilt: float) -> tuple[Array, Array]:
    """Each cell's height, and whether one can drive on the patch to its next three cells."""
    heights, gentle = np.empty(GRID, np.float32), np.zeros(GRID, np.uint8)
    for row in range(GRID[0] - 1, -1, -1):
        for column in range(GRID[1] - 1, -1, -1):
            x, y, w = samples[row, column, 0], samples[row, column, 1], samples[row, column, 2]
            beneath = -(x * up[0] + y * up[1] + up[2]) / w
            heights[row, column] = camera - beneath
            if row + 1 == GRID[0] or column + 1 == GRID[1]:
                continue
            rise = heights[row, column] - heights[row + 1, column]
            twist = rise - heights[row, column + 1] + heights[row + 1, column + 1]
            if not abs(twist) < RUG / 4 + tilt / w:  # The patch spans a corner of something.
                continue
            s = samples[row : row + 2, column : column + 2]
            ax, ay, aw = s[1, 1, 0] - x, s[1, 1, 1] - y, s[1, 1, 2] - w
            bx, by, bw = s[1, 0, 0] - s[0, 1, 0], s[1, 0, 1] - s[0, 1, 1], s[1, 0, 2] - s[0, 1, 2]
            scale = 1 / (ax * by - ay * bx)
            a, b = (aw * by - ay * bw) * scale, (ax * bw - aw * bx) * scale
            c = w - a * x - b * y
            nearness = np.sqrt(a * a + b * b + c * c)
            flat = -(a * up[0] + b * up[1] + c * up[2]) > _STEEPEST * nearness
            # From a far edge to what lies behind it, a patch runs along the rays.
            gentle[row, column] = flat and beneath * nearness < 2
    return heights, gentle


def _ramp_heights(heights: Array, excess: Array, drivable: Array, slopes: list[Array]) -> Array:
    """A ramp rises from the floor's plane over some width, with no steep patch on the way."""
    raised = drivable & (excess > 0)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    entries = cv2.dilate((drivable & ~raised).view(np.uint8), cross).view(bool)
    for cells in slopes:  # The foot may be out of view.
        entries |= cells & (excess < TABLE[0] / 2)
    count, parts = cv2.connectedComponents(raised.view(np.uint8), connectivity=4)
    high = (raised & (excess > _LEAST_CLIMB)).view(np.uint8)
    broad = cv2.erode(high, np.ones((1, _NARROWEST), np.uint8)).view(bool)
    widths, climbs = (np.bincount(parts[n], minlength=count) for n in (raised & entries, broad))
    ramps = ((widths >= _NARROWEST) & (climbs > 0)).take(np.asarray(parts, int))
    # A ramp goes on between its last cell and the next.
    ends = np.fmax(heights, 2 * heights - np.roll(heights, -1, axis=0))
    return np.asarray(cv2.dilate(np.where(ramps, ends, 0), np.ones((7, 5), np.uint8)))


def survey_ground(
    floor: Floor, surfaces: list[Surface], samples: Array, likelihood: Array
) -> Array:
    """Three float32 maps of the cells, from which the work on pixels starts.

    1. The camera's height above the ground, which rugs and ramps raise.
    2. How far beyond the margin a pixel may stand if it is out of reach and the network is sure.
       Depth bends in the distance, and is made up where a driver has filled its holes. But it
       does not make up level surfaces.
    3. Positive where pixels without depth count as raised, as they lie in a raised surface.
    """
    heights, gentle = _slopes(samples[0], *floor.plane, floor.tilt)
    depths = 1 / samples[0, ..., 2].astype(np.float32)
    margins = np.maximum(RUG, floor.tilt * depths)
    # On a rug, noise starts from the rug's top.
    rugs = cv2.medianBlur(np.where(heights < margins, np.minimum(heights, RUG), 0), 5)
    offsets = floor.offset + np.fmax(0, rugs + (floor.tilt - _LENS) * depths - margins)
    excess = heights - offsets - margins
    maps = np.empty((3, *GRID), np.float32)
    maps[0] = floor.plane.distance - offsets
    drivable = gentle.view(bool) & (likelihood > _LIKELY)
    if (drivable & (excess > _LEAST_CLIMB)).any():
        large = (each for each in surfaces if each.size >= 2 * GLIMPSE)
        slopes = [
            each.cells for each in large if each.plane.normal @ floor.plane.normal < _FLATTEST
        ]
        rise = _ramp_heights(heights, excess, drivable, slopes)
        maps[0] -= rise
        excess -= rise
    tops = cv2.erode(np.where(excess > 0, gentle, 0), np.ones((3, 3), np.uint8))
    has_holes = np.count_nonzero(np.isnan(depths)) > 0.003 * depths.size
    maps[1] = _LEEWAY if has_holes else np.inf
    maps[1][cv2.dilate(tops, np.ones((7, 5), np.uint8)).view(bool)] = 0
    raised = excess > np.where((likelihood < DOUBT) | (depths < floor.reach), 0, maps[1])
    votes = likelihood * ((gentle & raised).view(np.int8) - (excess <= 0))
    maps[2] = cv2.GaussianBlur(votes, (11, 15), 2.0, sigmaY=3.0) - 0.005
    return maps
