"""Three-vectors for Numba kernels. They are tuples, which unlike arrays stay in registers."""

import math
from typing import Any

import numpy as np

from rgbd_seg_ros.sim.boxes import Vector
from rgbd_seg_ros.system.jit import kernel


@kernel()
def vector(array: Any) -> Vector:
    return np.float64(array[0]), np.float64(array[1]), np.float64(array[2])


@kernel()
def add(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@kernel()
def multiply(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel()
def divide(a: Vector, b: Vector) -> Vector:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@kernel()
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel()
def unit(a: Vector) -> Vector:
    return add((0.0, 0.0, 0.0), a, 1 / math.sqrt(dot(a, a)))


@kernel()
def clamp(a: Vector, limit: Vector) -> Vector:
    return (
        min(max(a[0], -limit[0]), limit[0]),
        min(max(a[1], -limit[1]), limit[1]),
        min(max(a[2], -limit[2]), limit[2]),
    )


@kernel()
def rotate(matrix: Any, a: Vector) -> Vector:
    return (
        matrix[0, 0] * a[0] + matrix[0, 1] * a[1] + matrix[0, 2] * a[2],
        matrix[1, 0] * a[0] + matrix[1, 1] * a[1] + matrix[1, 2] * a[2],
        matrix[2, 0] * a[0] + matrix[2, 1] * a[1] + matrix[2, 2] * a[2],
    )
