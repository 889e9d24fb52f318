"""Following objects from frame to frame."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable, SemanticClass
from rgbd_seg_ros.core.frames import Frame, Pose, Segmentation
from rgbd_seg_ros.outputs.objects.boxes import gap_between
from rgbd_seg_ros.outputs.objects.detection import Detection, detect
from rgbd_seg_ros.outputs.objects.grid import Grid, grid_of, look_up, moved, owners_of_pixels
from rgbd_seg_ros.outputs.objects.kinds import habits_of
from rgbd_seg_ros.outputs.objects.matching import assign, is_part, look_at
from rgbd_seg_ros.outputs.objects.track import Track
from rgbd_seg_ros.outputs.objects.world import World
from rgbd_seg_ros.system.jit import Array

MOST_TRACKS = 1000
"""Past this, unconfirmed tracks are forgotten first, and then those unseen for longest."""
_LAST_ID = 65535
_UNSTAMPED_SECONDS = 0.1
_WALKER_SECONDS = 10.0  # For how long somebody who is out of sight keeps an id.
_SURE, _LARGE = 0.7, 0.01  # An object of this confidence and share of the view shows at once.
_FAR_APART_METRES = 0.35
_TIDYING_FRAMES = 4
_FILLED_CELLS = 8  # How far an id spreads into a hole in depth.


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
    """What one frame shows."""

    objects: list[TrackedObject]
    """Those in view, in this frame's optical frame."""
    _draw: Callable[[], NDArray[np.uint16]] = field(repr=False)

    @cached_property
    def instances(self) -> NDArray[np.uint16]:
        """Height x width: each pixel's track id, or 0."""
        return self._draw()


class Tracker:
    """Gives one camera's objects ids that last. Frames must come in order, with one class table.

    Example:
        tracker = Tracker()
        for frame in frames:
            segmentation = segmenter(frame.color, frame.depth, frame.intrinsics)
            for each in tracker(frame, segmentation, frame.pose).objects:
                print(each.id, each.kind.name, each.pose[:3, 3], each.size)
    """

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._tracks: list[Track] = []
        self._world = World()
        self._stamp = self._last_id = 0
        self._time = 0.0
        self._classes: ClassTable

    def __call__(
        self, frame: Frame, segmentation: Segmentation, pose: Pose | None, rotation: int = 0
    ) -> Tracking:
        """Take the next frame. One without depth shows no objects, and changes no track.

        Args:
            frame: If its stamp goes back, all is forgotten, and ids start at 1 again.
            segmentation: The frame's labels.
            pose: From the optical frame to a fixed world, which need not be upright. With None,
                the camera's motion is taken from its images.
            rotation: The clockwise turn that makes the picture upright, in degrees.
        """
        if frame.stamp < self._stamp:
            self._start()
        self._time += (frame.stamp - (self._stamp or frame.stamp)) / 1e9 or _UNSTAMPED_SECONDS
        self._stamp, self._classes = frame.stamp, segmentation.classes
        grid, world = grid_of(frame, segmentation), self._world
        if not grid.depth.any():
            return Tracking([], lambda: np.zeros(frame.size, np.uint16))
        travel = world.travel
        world.follow(frame, grid, self._classes, pose, rotation, self._tracks)
        detections, owners = detect(grid, habits_of(self._classes), world.camera, world.floor)
        to_camera: Array = np.linalg.inv(world.camera)
        # With views far apart, there may be no second look to wait for.
        fresh = not self._tracks or world.travel - travel > _FAR_APART_METRES
        seen = self._update(grid, detections, owners, to_camera)
        for track, parts in seen.items():
            plain = track.confidence >= _SURE and len(parts[0].cells) > _LARGE * owners.size
            if track.id or track.is_stump(world.floor):
                continue
            if fresh or track.confirmed or (plain and _is_alone(track, self._tracks)):
                track.id = self._next_id()
        self._forget()
        shown = sorted((track for track in seen if track.id), key=lambda track: track.id)
        cells = [(track.id, part.cells) for track in shown for part in seen[track]]
        draw = partial(_instances, frame, segmentation.labels, grid, owners, cells)
        return Tracking([self._describe(track, to_camera) for track in shown], draw)

    def known(self) -> list[TrackedObject]:
        """The objects that have an id and are not in doubt, in view or not, in the world frame.

        If no pose was ever given, that is the optical frame of the first frame.
        """
        sound = (t for t in self._tracks if t.id and not t.doubted)
        return [self._describe(t, self._world.anchor) for t in sorted(sound, key=lambda t: t.id)]

    def _update(
        self, grid: Grid, detections: list[Detection], owners: Array, to_camera: Pose
    ) -> dict[Track, list[Detection]]:
        """What is seen of each track."""
        looks = {}
        for track in self._near_view(grid, to_camera):
            cells = look_up(moved(track.points, to_camera), grid.depth, grid.pinhole, grid.lens)
            looks[track] = look_at(cells, owners, len(detections))
        seen, merges = assign(looks, detections, self._time)
        for track, parts in seen.items():
            if look := looks.pop(track, None):
                own = np.zeros(owners.size, bool)
                own[np.concatenate([part.cells for part in parts])] = True
                track.weigh(look.cells, own)
            else:
                self._tracks.append(track)
            has_moved = bool(look and (look.gone or track.habits.walks))
            track.see(parts, self._time, self._world.camera[:3, 3], has_moved)
            track.travel = self._world.travel
        for track, look in looks.items():
            track.miss(look.cells)
        self._merge([*seen, *looks], merges, seen)
        return seen

    def _merge(
        self,
        near: list[Track],
        pairs: list[tuple[Track, Track]],
        seen: dict[Track, list[Detection]],
    ) -> None:
        """Make one of each pair, and of the `near` tracks that have grown into each other."""
        near = [track for track in near if not track.is_gone]
        for part in near:
            if 0 < part.misses < 3 or (part in seen and part.sightings % _TIDYING_FRAMES == 3):
                pairs += [(each, part) for each in near if each is not part and is_part(part, each)]
        for host, part in pairs:
            if host in self._tracks and part in self._tracks:
                host.absorb(part)
                self._tracks.remove(part)
                if part in seen:
                    seen.setdefault(host, []).extend(seen.pop(part))

    def _near_view(self, grid: Grid, to_camera: Pose) -> list[Track]:
        """Those whose bounding sphere meets the view's cone, and those that may walk into it."""
        outlines = np.array([track.outline for track in self._tracks]).reshape(-1, 9, 2)
        x, y, z = moved((outlines[:, ::4] @ (0.5, -0.5)).astype(np.float32), to_camera).T
        radii, (fx, fy, _, _) = outlines.sum(axis=2).max(axis=1) + 0.5, grid.pinhole
        slope = math.hypot(grid.depth.shape[1] / fx, len(grid.depth) / fy) / 2
        near = (np.hypot(x, y) - radii < slope * (z + radii)) & (z - radii < grid.depth.max())
        return [
            t for t, is_near in zip(self._tracks, near, strict=True) if is_near or t.habits.walks
        ]

    def _forget(self) -> None:
        now = self._time
        self._tracks = [
            track
            for track in self._tracks
            if not track.is_gone and not (track.habits.walks and now - track.time > _WALKER_SECONDS)
        ]
        if len(self._tracks) > MOST_TRACKS:
            self._tracks.sort(key=lambda track: (track.time == now, track.confirmed, track.time))
            del self._tracks[:-MOST_TRACKS]

    def _next_id(self) -> int:
        used = {track.id for track in self._tracks}
        self._last_id = self._last_id % _LAST_ID + 1
        while self._last_id in used:
            self._last_id = self._last_id % _LAST_ID + 1
        return self._last_id

    def _describe(self, track: Track, transform: Pose) -> TrackedObject:
        pose, size = track.box(self._world.floor)
        kind = self._classes.entries[self._classes.channels[track.label]]
        return TrackedObject(
            track.id,
            kind,
            track.confidence,
            transform @ pose,
            tuple(size.tolist()),
            track.sightings,
        )


def _is_alone(track: Track, others: Iterable[Track]) -> bool:
    """No other touches it, of which it might prove to be a part."""
    gaps = (gap_between(track.outline, each.outline) for each in others if each is not track)
    return track.habits.walks or min(gaps, default=1) > 0


def _instances(
    frame: Frame, labels: Array, grid: Grid, owners: Array, parts: list[tuple[int, Array]]
) -> Array:
    places = np.where(owners >= 0, np.int16(len(parts)), owners)
    for n, (_, cells) in enumerate(parts):
        places.put(cells, n)
    # Objects without an id, and the two negative owners, index the zeros.
    ids = np.array([*(id_ for id_, _ in parts), 0, 0, 0], np.uint16)
    return ids.take(owners_of_pixels(frame, labels, grid, places, _FILLED_CELLS))
