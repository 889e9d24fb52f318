"""What is remembered of one object: a thin cloud of its surface, and votes for its class."""

import math

import numpy as np

from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.outputs.objects.boxes import centre_of, fit_box, outline, turn_about_z, within
from rgbd_seg_ros.outputs.objects.detection import GROWTH, Detection
from rgbd_seg_ros.outputs.objects.grid import EMPTY, HIDDEN, moved
from rgbd_seg_ros.system.jit import Array, kernel

MOST_POINTS = 400
FOREIGN = -4
"""In place of a cell from `look_up`: the point has proved to be another object's."""
_FINEST_VOXEL = 0.015
# A point's trust rises by 1 when it is seen on its object, and falls by 1 when seen on another.
_MOST_TRUST, _SEEN_THROUGH = 8, 3
_REMNANT = 0.3
_NEAR_FLOOR = 0.3  # Metres.
_DOUBTING_MISSES, _MOST_MISSES = 5, 30
_MOST_APART = 8
_CONFIRMING_SIGHTINGS, _CONFIRMING_CONFIDENCE, _CONFIRMING_SECONDS = 3, 1.5, 0.29
_LOYALTY = 1.2  # The class held keeps a lead, so that a tie never flaps.
_COASTING_SECONDS, _SMOOTHING_SECONDS = 1.5, 0.25
_FASTEST = 3.0  # Metres a second.


class Track:
    """It is empty until `see` is called. Its points are in the upright frame."""

    def __init__(self, first: Detection) -> None:
        self.id = 0
        """0 until it is first reported."""
        self.label, self.habits, self.confidence = first.label, first.habits, first.confidence
        self.color, self.outline, self.width = first.color, first.outline, first.width
        self.points, self.voxel, self.leeway = first.points[:0], _FINEST_VOXEL, first.leeway
        self.sightings = self.misses = 0
        """A miss is a frame since the last sighting that showed its place, but not it."""
        self.apart = 0
        """Frames in which it was found by itself, less those in which it was part of another."""
        self.time = self.travel = 0.0
        """The tracker's clock, and the length of the camera's path, at the last sighting."""
        self._trust = np.empty(0, np.int64)
        self._born, self._points_seen = math.inf, 0
        self._votes = dict[int, float]()
        self._velocity, self._away = np.zeros(3), np.zeros(3)
        self._heading: float | None = None

    @property
    def confirmed(self) -> bool:
        sure = self.sightings * self.confidence >= _CONFIRMING_CONFIDENCE
        lasting = self.time - self._born >= _CONFIRMING_SECONDS
        return sure and lasting and self.sightings >= _CONFIRMING_SIGHTINGS and not self.doubted

    @property
    def doubted(self) -> bool:
        return self.misses > min(self.sightings // 3, _DOUBTING_MISSES)

    @property
    def is_gone(self) -> bool:
        """Most of it has been seen through, or its place has long had another label."""
        few = len(self.points) <= _REMNANT * self._points_seen
        return few or (
            self.misses > min(4 * self.sightings, _MOST_MISSES) and not self.habits.walks
        )

    def is_stump(self, floor: float | None) -> bool:
        return floor is not None and 0 < self.outline[-1, 0] - floor < self.habits.tall

    def count_apart(self, change: int) -> None:
        self.apart = min(self.apart + change, _MOST_APART)

    def expected(self, time: float) -> list[float]:
        """Its x and y at this time, if it keeps its pace."""
        seconds = min(time - self.time, _COASTING_SECONDS)
        return list((centre_of(self.outline) + seconds * self._velocity)[:2].tolist())

    def weigh(self, cells: Array, own: Array) -> None:
        """Judge the points by the `cells` that `look_up` gave, and a flat mask of its own cells."""
        self.points, self._trust = _weighed(self.points, self._trust, cells, own)

    def miss(self, cells: Array) -> None:
        """Only points that are seen through lose trust, since a label may lapse for a while."""
        self.misses += int(2 * np.count_nonzero((cells >= 0) | (cells == EMPTY)) > len(cells))
        if not (self.habits.walks and self.id):  # Somebody may just have stepped behind something.
            self.weigh(np.minimum(cells, HIDDEN), np.zeros(0, bool))

    def see(self, parts: list[Detection], time: float, camera: Array, has_moved: bool) -> None:
        """Take in a sighting from the point `camera`. After a move, it alone tells the shape."""
        main, start, seconds = parts[0], centre_of(self.outline), time - self.time
        self._vote(main)
        self.leeway = main.leeway
        self._born = min(self._born, time)
        self._away = main.centre - camera
        self.color = self.color + (main.color - self.color) / min(self.sightings, 5)
        self.width += (main.width - self.width) * (0.3 if main.width > self.width else 0.05)
        if has_moved:
            self.points, self._trust, self.voxel = self.points[:0], self._trust[:0], _FINEST_VOXEL
        step = 1 + sum(len(part.points) for part in parts) // (2 * MOST_POINTS)
        points = np.concatenate([part.points[::step] for part in parts])
        if math.isfinite(self.habits.width) and not has_moved:
            points = self._confine(points, main)
        self._add(points, np.full(len(points), _SEEN_THROUGH if has_moved else 1))
        if has_moved and 0 < seconds < _COASTING_SECONDS:
            velocity = ((centre_of(self.outline) - start) / seconds).clip(-_FASTEST, _FASTEST)
            self._velocity += (velocity - self._velocity) * seconds / (seconds + _SMOOTHING_SECONDS)
        elif seconds:
            self._velocity[:] = 0
        self.time, self._points_seen = time, len(self.points)

    def absorb(self, other: "Track") -> None:
        """The id that was seen more often lasts."""
        if other.id and (not self.id or other.sightings > self.sightings):
            self.id = other.id
        for label, votes in other._votes.items():
            self._votes[label] = self._votes.get(label, 0) + votes
        self.sightings, self.time = max(self.sightings, other.sightings), max(self.time, other.time)
        self.misses, self._born = min(self.misses, other.misses), min(self._born, other._born)
        self._add(other.points, other._trust)

    def shift(self, transform: Pose) -> None:
        self.points, self._away = moved(self.points, transform), transform[:3, :3] @ self._away
        self.outline, self._velocity = outline(self._trusted()), transform[:3, :3] @ self._velocity
        if self._heading is not None:
            self._heading += math.atan2(transform[1, 0], transform[0, 0])

    def box(self, floor: float | None) -> tuple[Pose, Array]:
        """The box's pose and size. That of a thing that stands reaches down to `floor`."""
        self._heading, low, high = fit_box(self._trusted(), self._heading)
        pose = turn_about_z(self._heading)
        if self.habits.stands and floor is not None and high[2] - floor < self.habits.stands:
            thin = int(high[1] - low[1] < high[0] - low[0])
            lacking = self.habits.deep - (high[thin] - low[thin])
            if lacking > 0 and low[2] - floor < _NEAR_FLOOR:  # One face hides all the rest.
                away = self._away @ pose[:3, thin] > 0
                high[thin] += lacking * away
                low[thin] -= lacking * (not away)
            low[2] = min(low[2], floor)
        pose[:3, 3] = pose[:3, :3] @ (low + high) / 2
        return pose, np.maximum(high - low, _FINEST_VOXEL)

    def _confine(self, points: Array, seen: Detection) -> Array:
        """What would make it too wide is a neighbour's. Returns the new points that are not."""
        core = self.points.compress(self._trust > 2, axis=0)
        middle = outline(core) if 10 * len(core) > len(self.points) else seen.outline
        room = max(self.habits.width, max(seen.width, self.width) + GROWTH) - middle[:, ::-1]
        room[-1] = np.inf
        room = np.maximum(room, middle)
        self._trust -= 2 * ~within(self.points, room)
        return points.compress(within(points, room), axis=0)

    def _vote(self, seen: Detection) -> None:
        self.sightings, self.misses = self.sightings + 1, 0
        self.confidence += (seen.confidence - self.confidence) / min(self.sightings, 10)
        votes = self._votes.get(seen.label, 0) + seen.confidence * math.sqrt(len(seen.cells))
        self._votes[seen.label] = votes
        if votes > _LOYALTY * self._votes[self.label]:
            self.label, self.habits = seen.label, seen.habits

    def _add(self, points: Array, trust: Array) -> None:
        """Keep one point in each voxel. Voxels grow until `MOST_POINTS` are enough."""
        points, trust = np.concatenate([self.points, points]), np.concatenate([self._trust, trust])
        while len(kept := _one_a_voxel(points, trust, self.voxel)) > MOST_POINTS:
            self.voxel *= max(1.1, math.sqrt(len(kept) / MOST_POINTS))
        if 3 * len(kept) < MOST_POINTS:
            self.voxel = max(self.voxel / 1.1, _FINEST_VOXEL)
        self.points, self._trust = points.take(kept, axis=0), trust[kept]
        self.outline = outline(self._trusted())

    def _trusted(self) -> Array:
        """What was seen only once may be a stray, unless little else was seen."""
        again = self._trust > 1
        return (
            self.points.compress(again, 0)
            if 2 * np.count_nonzero(again) > len(again)
            else self.points
        )


@kernel()
def _weighed(points: Array, trust: Array, cells: Array, own: Array) -> tuple[Array, Array]:
    kept, trusts, count = np.empty_like(points), np.empty_like(trust), 0
    for n, cell in enumerate(cells):
        change = -_SEEN_THROUGH * (cell == EMPTY) if cell < 0 else 2 * own[cell] - 1
        trusts[count] = min(trust[n] + change, _MOST_TRUST)
        for k in range(3):
            kept[count, k] = points[n, k]
        count += trusts[count] > 0 and cell != FOREIGN
    return kept[:count], trusts[:count]


@kernel()
def _one_a_voxel(points: Array, trust: Array, voxel: float) -> Array:
    """The index of the most trusted point in each voxel, found with a hash table."""
    slots = 2 * len(points) + 1
    keys, places = np.empty(slots, np.int64), np.full(slots, -1)
    kept, count = np.empty(len(points), np.int64), 0
    for n in range(len(points)):
        if trust[n] <= 0:
            continue
        key = 0
        for k in range(3):
            key = key * 1_000_003 + math.floor(points[n, k] / voxel)
        slot = key * 40_503 % slots
        while places[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) % slots
        if places[slot] < 0:
            keys[slot], places[slot], kept[count], count = key, count, n, count + 1
        elif trust[n] > trust[kept[places[slot]]]:
            kept[places[slot]] = n
    return kept[:count]
