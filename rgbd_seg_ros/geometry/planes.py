"""The large planes in a coarse sample of a depth image.

A sample is (X/Z, Y/Z, 1/Z). On a plane 1/Z is linear in the other two, and a depth camera's noise
is about the same in 1/Z at every distance.
"""

from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.system.jit import Array, kernel, kernel_part

GRID = (80, 40)
"""Rows and columns of cells. Rows are finer, since a low camera sees the floor at a flat angle."""

_PIXELS_A_CELL = 4
_MOST_PLANES = 4
_FEWEST_CELLS = 10
_MOST_JUDGES = 256  # Of cells that score a trial plane.
_TRIALS = np.random.RandomState(0).rand(_MOST_PLANES, 64, 3)
_BAND = 0.01  # A plane's half thickness: this much of 1/Z, and this share of Z.

_Terms = tuple[float, float, float]


class Plane(NamedTuple):
    normal: Array
    """A unit vector in the optical frame, towards the camera's side."""
    distance: float
    """Of the camera from the plane, in metres."""

    def heights(self, samples: Array) -> Array:
        """Metres from the plane, positive on the side of its normal. NaN for holes."""
        x, y, z = self.normal
        return np.asarray(
            (x * samples[..., 0] + y * samples[..., 1] + z) / samples[..., 2] + self.distance
        )

    def moved(self, transform: Array) -> "Plane":
        """The same plane in the frame into which the 4x4 `transform` takes points."""
        normal = transform[:3, :3] @ self.normal
        return Plane(normal, float(self.distance - normal @ transform[:3, 3]))


@kernel()
def sample_cells(metres: Array, rays: Array) -> Array:
    """2 x `GRID` x 3: the mean of a few pixels across each cell, and one of them. NaN for holes."""
    (height, width), (rows, columns) = metres.shape, GRID
    samples = np.full((2, rows, columns, 3), np.nan)
    for row in range(rows):
        v = (2 * row + 1) * height // (2 * rows)
        for column in range(columns):
            x = y = inverse = count = 0.0
            for n in range(column * _PIXELS_A_CELL, (column + 1) * _PIXELS_A_CELL):
                u = (2 * n + 1) * width // (2 * columns * _PIXELS_A_CELL)
                if 0 < metres[v, u] < np.inf:
                    one = np.float64(rays[v, u, 0]), np.float64(rays[v, u, 1]), 1.0 / metres[v, u]
                    x, y, inverse, count = x + one[0], y + one[1], inverse + one[2], count + 1
                    for k in range(3):
                        samples[1, row, column, k] = one[k]
            for k, total in enumerate((x, y, inverse)):
                samples[0, row, column, k] = total / count
    return samples


@kernel_part
def _miss(samples: Array, n: int, a: float, b: float, c: float) -> float:
    """The square of a sample's distance from the plane 1/Z = a X/Z + b Y/Z + c, in bands."""
    inverse = samples[n, 2]
    miss = (a * samples[n, 0] + b * samples[n, 1] + c - inverse) / (_BAND + _BAND * inverse)
    return float(miss * miss)


@kernel_part
def _fit(samples: Array, cells: Array, plane: _Terms) -> _Terms:
    """Least squares over the cells, by Tukey's weights for `plane`, or equal ones if it is NaN."""
    total = x = y = w = xx = xy = yy = xw = yw = 0.0
    for n in cells:
        share = 1.0 if np.isnan(plane[0]) else max(0.0, 1 - _miss(samples, n, *plane)) ** 2
        sx, sy, sw = share * samples[n, 0], share * samples[n, 1], share * samples[n, 2]
        total, x, y, w = total + share, x + sx, y + sy, w + sw
        xx, xy, yy = xx + sx * samples[n, 0], xy + sx * samples[n, 1], yy + sy * samples[n, 1]
        xw, yw = xw + sx * samples[n, 2], yw + sy * samples[n, 2]
    x, y, w = x / total, y / total, w / total
    xx, xy, yy = xx / total - x * x, xy / total - x * y, yy / total - y * y
    xw, yw = xw / total - x * w, yw / total - y * w
    determinant = xx * yy - xy * xy
    if not determinant > 1e-10:  # The cells lie on one line.
        return np.nan, np.nan, np.nan
    a, b = (yy * xw - xy * yw) / determinant, (xx * yw - xy * xw) / determinant
    return a, b, w - a * x - b * y


@kernel()
def _ransac(samples: Array, weights: Array, trials: Array, planes: Array, owners: Array) -> int:
    free, three = np.empty(len(samples), np.int64), np.empty(3, np.int64)
    for found in range(len(planes)):
        count = 0
        for n in range(len(samples)):
            free[count] = n
            count += owners[n] < 0 and weights[n] > 0 and np.isfinite(samples[n, 0] + samples[n, 2])
        best, plane = 0.0, (np.nan, np.nan, np.nan)
        for trial in range(trials.shape[1] * (count >= _FEWEST_CELLS)):
            # Cells from a few rows are likelier to share a small plane.
            first, reach = trials[found, trial, 0], 1 / (1 + trial % 4) ** 2
            for k in range(3):
                three[k] = free[int((first + reach * k * trials[found, trial, k]) % 1 * count)]
            tried, score = _fit(samples, three, (np.nan, np.nan, np.nan)), 0.0
            for n in free[: count : 1 + count // _MOST_JUDGES]:
                score += weights[n] * max(1 - _miss(samples, n, *tried), 0.0)
            if score > best and not np.isnan(tried[0]):
                best, plane = score, tried
        for _ in range(3 * (best > 0)):
            plane = _fit(samples, free[:count], plane)
        members = 0
        for n in free[:count]:
            if _miss(samples, n, *plane) < 1:
                owners[n], members = found, members + 1
        if members < _FEWEST_CELLS:
            return found
        planes[found, 0], planes[found, 1], planes[found, 2] = plane
    return len(planes)


def find_planes(samples: Array, weights: Array) -> list[tuple[Plane, Array]]:
    """Planes, the weightiest first, each with the mask of its cells. The same every time.

    `samples` is `GRID` x 3. Cells whose `weights` are 0 are left out.
    """
    fits, owners = np.empty((_MOST_PLANES, 3)), np.full(GRID, -1)
    count = _ransac(
        samples.reshape(-1, 3), weights.astype(float).ravel(), _TRIALS, fits, owners.ravel()
    )
    distances = 1 / np.linalg.norm(fits[:count], axis=1)
    return [(Plane(-fits[n] * each, float(each)), owners == n) for n, each in enumerate(distances)]
