"""The upright frame in which tracks are kept, and the camera's place in it."""

import math

import cv2
import numpy as np

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.frames import Frame, Pose
from rgbd_seg_ros.outputs.objects.gravity import find_floor, find_up, levelling, picture_up, told_up
from rgbd_seg_ros.outputs.objects.grid import Grid, moved
from rgbd_seg_ros.outputs.objects.kinds import habits_of
from rgbd_seg_ros.outputs.objects.odometry import Landmarks, Odometry, landmarks_of
from rgbd_seg_ros.outputs.objects.track import Track

_JUMP_METRES = 0.15  # Tracks follow smaller errors as they are seen.
_MOST_DRIFT = 0.05  # Of the path's length.
_SETTLED, _LEVEL, _SAME_WAY_UP, _UPRIGHT = np.cos(np.radians([0.5, 5, 20, 60]))
_FLOORS_AVERAGED = 20
_FLOOR_RISE = 0.02  # Metres a frame.


class World:
    """Follows the camera by the poses that it is told, and by its images where those fail."""

    def __init__(self) -> None:
        self.camera = np.eye(4)
        """From the optical frame to the upright frame."""
        self.anchor = np.eye(4)
        """From the upright frame to the caller's world. It is a turn alone."""
        self.floor: float | None = None
        """The floor's z, where the camera last saw it."""
        self.travel = 0.0
        self._odometry = Odometry()
        self._last: Landmarks | None = None
        self._last_odom: Pose | None = None
        self._motion = np.eye(4)
        self._sound_at = 0.0
        """The travel at which the poses last had no drift."""
        self._told_at: float | None = None
        """The travel at the last frame that had a pose."""
        self._unposed = False
        self._floors = 0

    def follow(
        self,
        frame: Frame,
        grid: Grid,
        classes: ClassTable,
        pose: Pose | None,
        rotation: int,
        tracks: list[Track],
    ) -> None:
        """Come up to this frame. If that moves the world, the tracks move with it."""
        pose = pose if pose is not None and np.isfinite(pose).all() else None
        first = self._last is None or (pose is not None and self._told_at is None)
        if self._last:
            self._advance(self._last, frame, grid, pose, tracks)
        elif pose is not None:
            self.camera = pose
        self._level(frame, grid, classes, pose, rotation, tracks, first)
        self._told_at = self._told_at if pose is None else self.travel
        # Things tell more of a motion than bare walls do, and what walks tells nothing.
        weights = np.ones(256, np.int64)
        for label, habits in habits_of(classes).by_id.items():
            weights[label] = 0 if habits.walks else 4
        self._last, self._last_odom = landmarks_of(grid, weights), frame.pose
        self._unposed = pose is None

    def _advance(
        self, last: Landmarks, frame: Frame, grid: Grid, pose: Pose | None, tracks: list[Track]
    ) -> None:
        guesses = [np.eye(4), self._motion]
        if frame.pose is not None and self._last_odom is not None:
            guesses.insert(0, np.linalg.inv(frame.pose) @ self._last_odom)
        told = None if pose is None else self.anchor.T @ pose
        posed_before = self._told_at is not None
        told_motion = None
        if told is not None and posed_before:
            told_motion = np.linalg.inv(told) @ self.camera
        motion = self._odometry(last, grid, told_motion, guesses)
        self._motion = np.eye(4) if motion is None else motion
        seen = self.camera @ np.linalg.inv(self._motion)
        self.travel += math.dist(seen[:3, 3], self.camera[:3, 3]) + 1e-6
        self.camera = seen if told is None else told
        if pose is None or (posed_before and motion is told_motion):
            return
        offsets = moved(last.points, self.camera) - moved(last.points, seen)
        error = np.linalg.norm(offsets, axis=1).mean()
        if posed_before and error < _JUMP_METRES:
            return
        if self.camera[2, :3] @ seen[2, :3] < _SAME_WAY_UP:  # The caller's world is a new one.
            self.anchor = levelling(pose[:3, :3] @ seen[2, :3]).T
            self.camera = self.anchor.T @ pose
        if self._told_at is not None and self._unposed:
            since = self._told_at
        elif posed_before and error < _MOST_DRIFT * (self.travel - self._sound_at):
            since = self._sound_at
        else:
            since = -math.inf  # Too much for drift, so the whole world has moved.
        self._shift(self.camera @ np.linalg.inv(seen), tracks, since)
        self._sound_at = self.travel

    def _shift(self, jump: Pose, tracks: list[Track], since: float) -> None:
        """An error that grew along the path from `since` is undone in proportion."""
        centre, turn = self.camera[:3, 3], cv2.Rodrigues(jump[:3, :3].copy())[0]
        before = np.linalg.inv(jump)[:3] @ self.camera[:, 3]
        for track in tracks:
            share = max(1 - (self.travel - track.travel) / (self.travel - since), 0)
            part = np.eye(4)
            part[:3, :3] = cv2.Rodrigues(share * turn)[0]
            part[:3, 3] = before + share * (centre - before) - part[:3, :3] @ before
            track.shift(part)
        if self.floor is not None:
            self.floor += centre[2] - before[2]

    def _level(
        self,
        frame: Frame,
        grid: Grid,
        classes: ClassTable,
        pose: Pose | None,
        rotation: int,
        tracks: list[Track],
        first: bool,
    ) -> None:
        """Turn the upright frame so that z is up."""
        up, floor = told_up(frame), find_floor(grid, classes)
        if floor and (up is not None or self._floors > 2):
            expected = self.camera[2, :3] if up is None else up
            floor = floor if floor.normal @ expected > _SAME_WAY_UP else None
        if up is None and floor:
            self._floors = min(self._floors + 1, _FLOORS_AVERAGED)
            up = self.camera[2, :3] + (floor.normal - self.camera[2, :3]) / self._floors
        elif up is None and first and not self._floors:
            guess = picture_up(rotation)
            upright = pose is not None and pose[2, :3] @ guess > _UPRIGHT
            up = pose[2, :3] if pose is not None and upright else find_up(grid, guess)
        if up is not None:
            up = up / np.linalg.norm(up)
            up = pose[2, :3] if pose is not None and pose[2, :3] @ up > _LEVEL else up
            if first or up @ self.camera[2, :3] < _SETTLED:
                turn = levelling(self.camera[:3, :3] @ up)
                if self.floor is not None:
                    self.floor += turn[2] @ self.camera[:, 3] - self.camera[2, 3]
                self.camera, self.anchor = turn @ self.camera, self.anchor @ turn.T
                for track in tracks:
                    track.shift(turn)
        if floor:
            level = float(self.camera[2, 3] - floor.distance)
            # It rises only as on a ramp, since a table may be taken for it for a moment.
            self.floor = level if self.floor is None else min(level, self.floor + _FLOOR_RISE)
