"""Fixed poses between frames: from /tf_static, or typed by the user."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.types import Message

Pose = NDArray[np.float64]
"""4x4, taking points from a child frame to its parent."""

_MOST_FRAMES = 10_000
_UNIT_TOLERANCE = 0.01


def pose_from(values: Sequence[float]) -> Pose | None:
    """From x, y, z, qx, qy, qz, qw. None unless they are those, with a unit quaternion."""
    length = math.hypot(*values[3:])
    if len(values) != 7 or not all(map(math.isfinite, values)) or abs(length - 1) > _UNIT_TOLERANCE:
        return None
    x, y, z, w = (part / length for part in values[3:])
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose = np.eye(4)
    pose[:3, :3] += 2 * (w * cross + cross @ cross)
    pose[:3, 3] = values[:3]
    return pose


def pose_from_message(transform: Message) -> Pose | None:
    """From a geometry_msgs/Transform."""
    t, q = transform.translation, transform.rotation
    return pose_from((t.x, t.y, t.z, q.x, q.y, q.z, q.w))


def parse_pose(name: str, text: str) -> Pose:
    words = text.strip().strip("[]()").replace(",", " ").split()
    try:
        pose = pose_from([float(word) for word in words])
    except ValueError:
        pose = None
    if pose is None:
        raise InputError(
            f"{name} is {text!r}. Give seven numbers: x y z in metres, then the unit quaternion "
            "qx qy qz qw, as in '0.025 0 0 0 0 0 1'."
        )
    return pose


def frame_name(frame_id: str) -> str:
    return frame_id.lstrip("/")


class StaticTransforms:
    """The tree of fixed frames. One thread may add while another looks up."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Pose]] = {}

    def add(self, message: Message) -> None:
        """From a tf2_msgs/TFMessage."""
        for link in message.transforms:
            child = frame_name(link.child_frame_id)
            pose = pose_from_message(link.transform)
            if pose is not None and (child in self._parents or len(self._parents) < _MOST_FRAMES):
                self._parents[child] = frame_name(link.header.frame_id), pose

    def between(self, source: str, target: str) -> Pose | None:
        """Takes points from `source` to `target`. None if no chain links them."""
        above_target = self._ancestors(target)
        for frame, from_source in self._ancestors(source).items():
            if frame in above_target:
                return np.linalg.solve(above_target[frame], from_source).astype(np.float64)
        return None

    def _ancestors(self, frame: str) -> dict[str, Pose]:
        poses: dict[str, Pose] = {frame: np.eye(4)}
        while (link := self._parents.get(frame)) and link[0] not in poses:
            poses[link[0]], frame = link[1] @ poses[frame], link[0]
        return poses
