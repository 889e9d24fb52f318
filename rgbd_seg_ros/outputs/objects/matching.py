"""Which track each of a frame's objects continues."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.outputs.objects.boxes import gap_between, share_within, span
from rgbd_seg_ros.outputs.objects.detection import GROWTH, Detection
from rgbd_seg_ros.outputs.objects.grid import EMPTY, distance
from rgbd_seg_ros.outputs.objects.track import FOREIGN, Track
from rgbd_seg_ros.system.jit import Array, kernel

_JUDGES = 32
_MOSTLY = 0.7
_MARGIN, _CLEAR_GAP = 0.08, 0.25  # Metres.
_UNSURE, _SURE = 0.6, 0.7
_STRIDE_METRES, _WALKING_SPEED, _FARTHEST_WALK, _FARTHEST_PUSH = 0.5, 1.0, 3.0, 0.8
# The differences in mean colour and in height that count as much as the longest walk.
_OTHER_CLOTHES, _OTHER_HEIGHT = 60.0, 1.0


class Look(NamedTuple):
    """What a frame shows where a track's points are."""

    cells: Array
    """From `look_up`."""
    counts: Array
    """Of the points on each detection."""
    shown: int
    """The count of points on any surface."""
    empty: int

    @property
    def gone(self) -> bool:
        return self.empty > self.shown + len(self.cells) // 10


@kernel()
def look_at(cells: Array, owners: Array, detections: int) -> Look:
    counts, shown, empty = np.zeros(detections, np.int64), 0, 0
    for cell in cells:
        shown, empty = shown + (cell >= 0), empty + (cell == EMPTY)
        if cell >= 0 and owners.flat[cell] >= 0:
            counts[owners.flat[cell]] += 1
    return Look(cells, counts, shown, empty)


class Assignment(NamedTuple):
    shares: dict[Track, list[Detection]]
    """What is seen of each track, with the main part first. New tracks are among them."""
    merges: list[tuple[Track, Track]]
    """Pairs that have turned out to be one object."""


def assign(looks: dict[Track, Look], detections: list[Detection], time: float) -> Assignment:
    """Give every detection to a track. `looks` holds the tracks that may be in view."""
    matches = _match(looks, detections, time)
    shares, merges = {track: [detections[n]] for n, track in matches.items()}, []
    for index, host in matches.items():  # One detection may cover several tracks.
        seen = detections[index]
        host.count_apart(1)
        others = [
            track
            for track, look in looks.items()
            if track.label == seen.label == host.label
            and track not in shares
            and 2 * look.counts[index] > look.shown + look.empty
        ]
        for track in others:
            track.count_apart(-1)
        same = [track for track in others if _have_grown_together(track, host)]
        merges += [(host, track) for track in same]
        others = [track for track in others if track.confirmed and track not in same]
        if others and not (host.habits.walks and seen.width < host.habits.width):
            del shares[host]
            shares.update(_divided(seen, [host, *others]))
    oldest_first = sorted(looks, key=lambda track: -track.sightings)
    for index, seen in enumerate(detections):  # One track may be seen in several detections.
        if index not in matches:
            whole = next((track for track in oldest_first if is_part(seen, track)), None)
            parts = shares.get(whole) if whole else None
            if whole and parts and _comes_apart(whole, looks[whole], parts[0], seen):
                whole = None
            shares.setdefault(whole or Track(seen), []).append(seen)
    return Assignment(shares, merges)


def _match(looks: dict[Track, Look], detections: list[Detection], time: float) -> dict[int, Track]:
    """One track at most for each detection's index, and one detection for each track."""
    scored = [
        (_overlap(track, look, seen, count) or _nearness(track, look, seen, time), track, index)
        for track, look in looks.items()
        for index, (seen, count) in enumerate(zip(detections, look.counts.tolist(), strict=True))
        if count or seen.label == track.label
    ]
    matches: dict[int, Track] = {}
    for score, track, index in sorted(scored, key=lambda each: -each[0]):
        if score > 0 and index not in matches and track not in matches.values():
            matches[index] = track
    return matches


def _overlap(track: Track, look: Look, seen: Detection, count: int) -> float:
    """Above 1 if both take up much the same place, or else 0."""
    same = track.label == seen.label
    if not count or (same and track.habits.walks):
        return 0
    of_track = count / (look.shown + look.empty)
    if not same and of_track < 0.5:
        return 0
    of_seen = _share_near(seen.points, track.points, max(track.voxel, seen.leeway))
    # What is coming into view may change its class as it grows.
    if of_track + of_seen < 0.4 or not (same or of_seen > 0.5 or track.sightings < 8):
        return 0
    standing = min(track.sightings, 10) / (20 + 10 * track.misses)
    return 1 + (of_track + of_seen) * (1 + same) + standing


def _nearness(track: Track, look: Look, seen: Detection, time: float) -> float:
    """Positive if the detection can be the track after a move, or another side of it."""
    if track.label != seen.label:
        return 0
    gap = math.dist(track.expected(time), seen.centre[:2].tolist())
    if track.habits.walks or look.gone:
        farthest = _FARTHEST_WALK if track.habits.walks else _FARTHEST_PUSH
        reach = min(_STRIDE_METRES + _WALKING_SPEED * (time - track.time), farthest)
        unlike = math.dist(track.color, seen.color) / _OTHER_CLOTHES
        unlike += abs(track.outline[-1, 0] - seen.outline[-1, 0]) / _OTHER_HEIGHT
        cost = gap / reach + math.tanh(unlike)  # A part of somebody looks unlike the whole.
        return 0 if gap > reach else 5 * (1.5 - cost) if track.habits.walks else 1 - cost
    if math.isfinite(track.habits.width):
        return 1 - gap if gap < 1 and _fit(seen, track) else 0
    return 0.5 / (1 + gap) if gap_between(track.outline, seen.outline) < seen.leeway / 2 else 0


def _fit(part: Detection | Track, whole: Track) -> bool:
    """Whether both together are no wider than usual, or than one of them has looked."""
    widest = max(whole.habits.width, part.width + GROWTH, whole.width + GROWTH)
    if span(np.maximum(part.outline, whole.outline)) <= widest:
        return True
    sound = span(whole.outline) < widest + 2 * GROWTH
    return sound and share_within(part.points, whole.outline, 0.0) > _MOSTLY


def _have_grown_together(track: Track, host: Track) -> bool:
    """For two tracks that this frame shows as one."""
    touch = track.habits.bulky and gap_between(track.outline, host.outline) < _MARGIN
    doubtful = touch or track.apart < 0 or not track.confirmed
    return doubtful and not track.habits.walks and _fit(track, host)


def _comes_apart(track: Track, look: Look, main: Detection, seen: Detection) -> bool:
    """Things that were taken for one may show a gap later. The track then gives up one side."""
    if seen.label != main.label or math.isfinite(seen.habits.width):
        return False
    gap = gap_between(seen.outline, main.outline)
    if seen.habits.small or gap < _CLEAR_GAP:
        return seen.habits.small and gap > seen.leeway / 2
    way = (seen.centre - main.centre) / math.dist(seen.centre, main.centre)
    along = track.points @ way
    stops = np.sort(along.clip(main.centre @ way, seen.centre @ way))
    if np.diff(stops).max(initial=0) < _CLEAR_GAP + track.voxel:
        return False
    past = along > stops[np.diff(stops).argmax()] + _MARGIN
    look.cells[past] = FOREIGN
    return True


def _divided(seen: Detection, tracks: list[Track]) -> dict[Track, list[Detection]]:
    nearest = np.argmin([_distances(seen.points, track.points, 4) for track in tracks], axis=0)
    return {tracks[n]: [seen.part(nearest == n)] for n in np.unique(nearest)}


def is_part(part: Detection | Track, whole: Track) -> bool:
    """Whether it takes up the whole's place, and is not something that lies on it."""
    own, other, same = part.habits, whole.habits, part.label == whole.label
    gap = gap_between(part.outline, whole.outline)
    if whole.doubted or gap > (1 if same else 0):
        return False
    if own.walks or other.walks:
        return same and gap < _CLEAR_GAP and _is_limb(part.outline[-1], whole.outline[-1])
    if same and math.isfinite(own.width):
        return _fit(part, whole)
    if gap > 0 or span(part.outline) > span(whole.outline) + _MARGIN:
        return False
    if own.bulky and other.bulky and math.isinf(own.width) and (same or part.confidence < _UNSURE):
        return share_within(part.points, whole.outline, _MARGIN) > _MOSTLY
    reach = max(whole.voxel + _MARGIN / 3, _MOSTLY * part.leeway if own.bulky else 0)
    suspect = same or _may_be_misnamed(part, whole)
    return suspect and _share_near(part.points, whole.points, reach) > _MOSTLY


def _is_limb(part: Array, whole: Array) -> bool:
    """Each is a top and a negated bottom, as in an outline."""
    return bool(2 * part.sum() < whole.sum() and part[0] < whole[0] - _CLEAR_GAP)


def _may_be_misnamed(part: Detection | Track, whole: Track) -> bool:
    """For what lies on the surface of an object of another class."""
    own, other, alike = part.habits, whole.habits, 2 * part.width > whole.width
    if own.stands and math.isinf(own.width) and other.small:  # A desk under its clutter.
        return False
    if alike and (own.bulky or (isinstance(part, Track) and part.misses > 0)):
        return True
    if math.isfinite(own.width):  # A chair that is pushed in comes very near its table.
        return own.bulky and part.confidence < _UNSURE
    return own.bulky or (not other.bulky and part.confidence < _SURE)


@kernel()
def _share_near(points: Array, cloud: Array, reach: float) -> float:
    near = count = 0
    for n in range(0, len(points), 1 + len(points) // _JUDGES):
        count += 1
        for m in range(len(cloud)):
            if distance(points, n, cloud, m) < reach:
                near += 1
                break
    return near / count


@kernel()
def _distances(points: Array, cloud: Array, step: int) -> Array:
    """From each point to the nearest of every `step`th in a cloud."""
    nearest = np.full(len(points), np.inf)
    for n in range(len(points)):
        for m in range(0, len(cloud), step):
            nearest[n] = min(nearest[n], distance(points, n, cloud, m))
    return nearest
