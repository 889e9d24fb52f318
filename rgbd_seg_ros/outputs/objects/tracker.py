"""Following objects from frame to frame."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import BACKGROUND, SURFACES, SemanticClass, name_key
from rgbd_seg_ros.core.frames import Frame, Pose, Segmentation
from rgbd_seg_ros.outputs.segments import find_segments

MOST_TRACKS = 1000


@dataclass(frozen=True)
class TrackedObject:
    """One object, with an upright box around it."""

    id: int
    """1 to 65535."""
    kind: SemanticClass
    confidence: float
    pose: Pose
    """From the box's own frame, which is centred and has z up, to the optical or world frame."""
    size: tuple[float, float, float]
    """Metres along the box's axes."""
    sightings: int


@dataclass(frozen=True)
class Tracking:
    objects: list[TrackedObject]
    """Those in view, in this frame's optical frame."""
    instances: NDArray[np.uint16]
    """Each pixel's track id, or 0."""


class Tracker:
    """Gives one camera's objects ids that last."""

    def __init__(self) -> None:
        self._tracks: dict[int, TrackedObject] = {}
        self._stamp = 0

    def __call__(
        self, frame: Frame, segmentation: Segmentation, pose: Pose | None, rotation: int = 0
    ) -> Tracking:
        if frame.stamp < self._stamp or len(self._tracks) >= MOST_TRACKS:
            self._tracks = {}
        self._stamp, pose = frame.stamp, np.eye(4) if pose is None else pose
        objects, instances, free = [], np.zeros(frame.size, np.uint16), dict(self._tracks)
        for segment in find_segments(replace(frame, body_axes=False), segmentation):
            if name_key(segment.kind.name) in (*SURFACES, BACKGROUND):
                continue
            if np.isnan(segment.center).any():
                continue
            box = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
            box[:3, 3] = segment.center
            near = (
                each
                for each in free.values()
                if each.kind == segment.kind
                and np.linalg.norm((each.pose - pose @ box)[:3, 3]) < 0.5
            )
            old = next(near, None)
            id_, count = (free.pop(old.id).id, old.sightings) if old else (len(self._tracks) + 1, 0)
            x, y, z = segment.extent
            new = TrackedObject(id_, segment.kind, segment.confidence, box, (x, z, y), count + 1)
            self._tracks[id_] = replace(new, pose=pose @ box)
            objects.append(new)
            left, top, width, height = segment.box
            area = np.s_[top : top + height, left : left + width]
            instances[area][segmentation.labels[area] == segment.kind.id] = id_
        return Tracking(objects, instances)

    def known(self) -> list[TrackedObject]:
        """All confirmed objects, in view or not, in the world frame."""
        return [each for each in self._tracks.values() if each.sightings > 1]
