"""The TF tree, from /tf_static and /tf, for the node and for bags alike."""

from bisect import bisect_left

import numpy as np

from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.geometry.poses import is_pose, pose_from
from rgbd_seg_ros.messages.types import Message, stamp_of

TF, TF_STATIC = "/tf", "/tf_static"
MAP, ODOM = "map", "odom"
_MOST_FRAMES = 10_000
_MOST_SAMPLES = 512  # Of one link: several seconds, at the closest spacing.
_CLOSEST_NANOSECONDS = 8_000_000
_STALE_NANOSECONDS = 500_000_000
_MOST_LATE_NANOSECONDS = 250_000_000
_MOST_MAP_LATE_NANOSECONDS = 10_000_000_000

Values = tuple[float, ...]
"""x, y, z, qx, qy, qz, qw."""


def transform_values(transform: Message) -> Values | None:
    """From a geometry_msgs/Transform. None if it holds no pose."""
    t, q = transform.translation, transform.rotation
    values = t.x, t.y, t.z, q.x, q.y, q.z, q.w
    return values if is_pose(values) else None


def frame_name(frame_id: str) -> str:
    return frame_id.lstrip("/")


class _Link:
    """A frame's poses in its parent, by rising stamp. A static link has one, with no stamp."""

    def __init__(self, parent: str) -> None:
        self.parent = parent
        self.samples: list[tuple[int, Values]] = []

    def add(self, stamp: int, values: Values) -> None:
        # The list is replaced, and never changed, since another thread may be reading it.
        gap = stamp - self.samples[-1][0] if self.samples else 0
        if not stamp or not self.samples or gap < -_STALE_NANOSECONDS:  # Or a bag has looped.
            self.samples = [(stamp, values)]
        elif gap >= _CLOSEST_NANOSECONDS:
            self.samples = [*self.samples[1 - _MOST_SAMPLES :], (stamp, values)]

    def at(self, stamp: int) -> Pose | None:
        """Between two samples, or a little past the last. A stamp of 0 is the newest."""
        samples = self.samples
        late = stamp - samples[-1][0]
        # A localiser's correction comes seldom and in steps, so its last one holds.
        if not (stamp and samples[-1][0]) or (
            self.parent == MAP and 0 <= late <= _MOST_MAP_LATE_NANOSECONDS
        ):
            return pose_from(samples[-1][1])
        # Late TF goes on as it has for as long again.
        index = bisect_left(samples, (stamp - 2 * max(late, 0),))
        start, first = samples[max(index - 1, 0)]
        end, last = samples[-1 if late > 0 else index]
        nearest = min(abs(stamp - start), abs(stamp - end))
        if late > _MOST_LATE_NANOSECONDS or (nearest > _STALE_NANOSECONDS and self.parent != MAP):
            return None
        before, after = np.array([first, last], float)
        after[3:] *= np.copysign(1, before[3:] @ after[3:])
        return pose_from(
            (before + (after - before) * (stamp - start) / (end - start or 1)).tolist()
        )


class Transforms:
    """One thread may add while another looks up."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, message: Message, *, static: bool) -> None:
        """From a tf2_msgs/TFMessage."""
        for stamped in message.transforms:
            child, parent = frame_name(stamped.child_frame_id), frame_name(stamped.header.frame_id)
            link, values = self._links.get(child), transform_values(stamped.transform)
            if values and (link or len(self._links) < _MOST_FRAMES):
                link = link if link and link.parent == parent else _Link(parent)
                link.add(0 if static else stamp_of(stamped), values)
                self._links[child] = link

    def chain(self, source: str, target: str) -> tuple[list[_Link], list[_Link]] | None:
        """The links from each of the two up to the frame that they share, if there is one."""
        above_target = self._ancestors(target)
        for frame, links in self._ancestors(source).items():
            if frame in above_target:
                return links, above_target[frame]
        return None

    def is_fixed(self, source: str, target: str) -> bool:
        chain = self.chain(source, target)
        return chain is not None and not any(link.samples[-1][0] for link in chain[0] + chain[1])

    def between(self, source: str, target: str, stamp: int = 0) -> Pose | None:
        """Takes points from `source` to `target`. None if nothing links them at that stamp."""
        if (chain := self.chain(source, target)) is None:
            return None
        poses = [np.eye(4), np.eye(4)]
        for side, links in enumerate(chain):
            for link in links:
                if (pose := link.at(stamp)) is None:
                    return None
                poses[side] = pose @ poses[side]
        return np.linalg.solve(poses[1], poses[0]).astype(np.float64)

    def _ancestors(self, frame: str) -> dict[str, list[_Link]]:
        paths: dict[str, list[_Link]] = {frame: []}
        while (link := self._links.get(frame)) and link.parent not in paths:
            paths[link.parent], frame = [*paths[frame], link], link.parent
        return paths
