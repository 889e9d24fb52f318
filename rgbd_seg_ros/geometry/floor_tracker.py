"""Decides which plane is the robot's floor, from depth, TF and earlier frames."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.core.frames import Frame, Pose
from rgbd_seg_ros.geometry.ground import GLIMPSE, TABLE, Floor, Surface, nearest_surface
from rgbd_seg_ros.geometry.planes import Plane, find_planes
from rgbd_seg_ros.system.jit import Array

_OFFSET, _TILT = 0.1, 0.09  # How far TF or memory may be off: 10 cm and 5 degrees.
_KEPT_SECONDS = 10.0
_UNSTAMPED_STEP = 0.2  # Seconds.
_TURN_RATE = 1.0  # Radians a second that are allowed for while depth shows nothing level.
_FOLLOWED = np.cos(np.radians(40))  # After a larger turn, a wall may be taken for level.


class FloorSource(Enum):
    DEPTH = "depth"
    """The floor is in view."""
    REMEMBERED = "remembered"
    """It was in view a few seconds ago."""
    TF = "TF"
    """All that is known is that it lies no higher than the base frame."""
    UNKNOWN = "unknown"
    """The labels are the network's own."""


class FloorStatus(NamedTuple):
    """What is known about the floor in the last frame."""

    source: FloorSource = FloorSource.UNKNOWN
    camera_height: float | None = None
    """Metres above the floor. From TF, it is the height above the base frame."""
    conflict: bool = False
    """What looks like the floor is where the mount allows none, and no other floor is in view.

    From depth, it is too large for a table, and the mount is ignored. From any other source it is
    not labelled floor, which is right for a table and wrong if the mount is.
    """


class _Sighting(NamedTuple):
    plane: Plane
    """In the optical frame of the last frame."""
    proven: bool
    """Whether it cannot be a table."""
    age: float = 0.0
    unguided: float = 0.0
    """The seconds since anything told how the camera has turned."""

    def floor(self) -> Floor:
        return Floor(self.plane, _OFFSET, _TILT + _TURN_RATE * self.unguided)


class FloorTracker:
    """Remembers one camera's floor for ten seconds after it leaves the view.

    Give it that camera's frames in order, from one thread at a time. It follows the camera by
    `Frame.mount` or `Frame.pose`, and without them by the level surfaces in depth.

    Attributes:
        status: What it knew in the last frame.

    Example:
        tracker = FloorTracker()
        for frame in frames:
            result = segmenter.decode(frame, segmenter.probabilities(frame), tracker=tracker)
            print(tracker.status.source, tracker.status.camera_height)
    """

    def __init__(self) -> None:
        self.status = FloorStatus()
        self._sighting: _Sighting | None = None
        self._stamp = 0
        self._view: object = None
        self._poses: list[Pose | None] = [None, None]

    def update(self, frame: Frame, samples: Array, surfaces: list[Surface]) -> Floor | None:
        """`samples` are those of `sample_cells`, and `surfaces` those of `find_surfaces`."""
        mount, pose = _usable(frame.mount), _usable(frame.pose)
        guided = self._advance(frame, [mount, pose])
        self.status = FloorStatus()
        if np.isnan(samples[0, ..., 2]).all():
            return None
        base = None if mount is None else Plane(mount[2, :3], float(mount[2, 3]))
        possible, conflict = _possible(surfaces, mount), False
        if base and surfaces and (largest := surfaces[0]).size >= 3 * GLIMPSE:
            conflict = 50 * sum(each.size for each in possible) < largest.size
            misturned = largest.fills_foreground() and not largest.is_level(base)
            if conflict and (misturned or self._is_no_table(largest)):
                base, possible = None, _possible(surfaces, None)

        floor, source = self._seen(possible, surfaces, samples, base), FloorSource.DEPTH
        if not floor and self._sighting:
            if not guided:
                self._sighting = _followed(self._sighting, samples[0], possible)
            floor, source = self._sighting.floor(), FloorSource.REMEMBERED
        if not floor and base:
            floor, source = Floor(base, _OFFSET, _TILT), FloorSource.TF
        if floor:
            self.status = FloorStatus(source, floor.plane.distance, conflict)
        return floor

    def _advance(self, frame: Frame, poses: list[Pose | None]) -> bool:
        """Age what is remembered, and move it with the camera if TF tells how."""
        step = (frame.stamp - self._stamp) / 1e9 if frame.stamp or self._stamp else _UNSTAMPED_STEP
        pairs = zip(self._poses, poses, strict=True)
        motions = [np.linalg.inv(b) @ a for a, b in pairs if a is not None and b is not None]
        last, view = self._sighting, (frame.size, frame.intrinsics)
        same_camera = motions or view == self._view
        if not (last and same_camera and 0 <= step <= _KEPT_SECONDS - last.age):
            self._sighting = None
        elif motions:
            self._sighting = last._replace(plane=last.plane.moved(motions[0]), age=last.age + step)
        else:
            self._sighting = last._replace(age=last.age + step, unguided=last.unguided + step)
        self._stamp, self._view, self._poses = frame.stamp, view, poses
        return bool(motions)

    def _is_no_table(self, surface: Surface) -> bool:
        """It is too wide for one, or as far under the camera as a floor that was."""
        last = self._sighting
        same = last and last.proven and abs(surface.plane.distance - last.plane.distance) < _OFFSET
        return bool(surface.wide or same)

    def _seen(
        self, possible: list[Surface], surfaces: list[Surface], samples: Array, base: Plane | None
    ) -> Floor | None:
        """The floor if it is in view, which is then remembered."""
        own, last = nearest_surface(possible, samples[0]) if possible else None, self._sighting
        if not own or (last and own.size < GLIMPSE):
            return None
        under_base = own.plane.distance - base.distance if base else np.inf
        floor, proven = own.floor(samples[1]), under_base < _OFFSET or self._is_no_table(own)
        if not proven:
            stood_on = own.fills_foreground() or (own.sure and under_base < TABLE[0])
            # The camera's height changes slowly, however it turns.
            over_last = last and TABLE[0] < last.plane.distance - own.plane.distance < TABLE[1]
            if not stood_on or (last and last.proven and over_last):
                for each in surfaces:
                    if each.is_level(own.plane) and TABLE[0] < -each.above(own.plane) < TABLE[1]:
                        (own, floor), proven = _floor_under(own, each, samples[1]), True
                        break
                if over_last and not proven:
                    return None
        # A look over an edge must not make a table of the floor that the robot stands on.
        lower = last and last.proven and floor.plane.distance > last.plane.distance + TABLE[0]
        if own.size >= GLIMPSE and not lower:
            self._sighting = _Sighting(floor.plane, proven)
        return floor


def _floor_under(table: Surface, seen: Surface, pixels: Array) -> tuple[Surface, Floor]:
    """The floor, with the surface that gave it its tilt."""
    if seen.size >= min(table.size, 4 * GLIMPSE):
        return seen, seen.floor(pixels)
    plane = Plane(table.plane.normal, table.plane.distance - seen.above(table.plane))
    return table, Floor(plane, _OFFSET, seen.floor(pixels).tilt)


def _usable(pose: Pose | None) -> Pose | None:
    if pose is None or np.shape(pose) != (4, 4) or not np.isfinite(pose).all():
        return None
    return np.asarray(pose, float) if abs(np.linalg.det(pose) - 1) < 0.01 else None


def _possible(surfaces: list[Surface], mount: Pose | None) -> list[Surface]:
    """Those that are about level, and pass no higher than the base frame's origin."""
    if mount is None:
        upright = [each for each in surfaces if each.is_upright()]
        return [each for each in upright if each.is_level(upright[0].plane)]
    level = (each for each in surfaces if each.is_level(Plane(mount[2, :3], 0.0)))
    return [each for each in level if each.plane.moved(mount).distance > -_OFFSET]


def _followed(sighting: _Sighting, samples: Array, tables: list[Surface]) -> _Sighting:
    """Turned to a level surface in view: one that looks like floor, or has turned little."""
    up, distance = sighting.plane
    normals = [each.plane.normal for each in tables if each.size >= GLIMPSE] or [
        plane.normal
        for plane, cells in find_planes(samples, np.ones(samples.shape[:2]))
        if plane.normal @ up > _FOLLOWED and np.count_nonzero(cells) >= GLIMPSE
    ]
    if not normals:
        return sighting
    return sighting._replace(plane=Plane(max(normals, key=up.dot), distance), unguided=0)
