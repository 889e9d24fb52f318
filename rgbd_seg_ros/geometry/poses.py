"""Poses from the seven numbers that ROS uses: x, y, z, qx, qy, qz, qw."""

import math
from collections.abc import Sequence

import numpy as np

from rgbd_seg_ros.core.frames import Pose

BODY_FROM_OPTICAL: Pose = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
"""From x right, y down and z forward to x forward, y left and z up."""
_UNIT_TOLERANCE = 0.01


def is_pose(values: Sequence[float]) -> bool:
    unit = abs(math.hypot(*values[3:]) - 1) <= _UNIT_TOLERANCE
    return len(values) == 7 and unit and all(map(math.isfinite, values))


def pose_from(values: Sequence[float]) -> Pose:
    length = math.hypot(*values[3:])
    x, y, z, w = (part / length for part in values[3:])
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose = np.eye(4)
    pose[:3, :3] += 2 * (w * cross + cross @ cross)
    pose[:3, 3] = values[:3]
    return pose


def parse_pose(text: str) -> Pose:
    """Raises ValueError unless the text holds seven numbers with a unit quaternion."""
    values = [float(word) for word in text.strip().strip("[]()").replace(",", " ").split()]
    if not is_pose(values):
        raise ValueError("Give seven numbers, of which the last four are a unit quaternion")
    return pose_from(values)


def values_of(pose: Pose) -> list[float]:
    """The inverse of `pose_from`."""
    (a, b, c), (d, e, f), (g, h, i) = pose[:3, :3]
    # The quaternion is the one eigenvector of this matrix whose value is not -1.
    matrix = [
        [a - e - i, 0, 0, 0],
        [d + b, e - a - i, 0, 0],
        [g + c, h + f, i - a - e, 0],
        [h - f, c - g, d - b, a + e + i],
    ]
    turn = np.linalg.eigh(matrix)[1][:, -1]
    # An eigenvector's sign is arbitrary, and would flap between the frames of a standing object.
    return [*pose[:3, 3].tolist(), *(turn if turn[3] >= 0 else -turn).tolist()]
