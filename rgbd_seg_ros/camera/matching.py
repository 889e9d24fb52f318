"""Finding each colour image's depth image, when all their times are known beforehand."""

import sys
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.camera.pairing import MAX_ARRIVAL_OFFSET, time_tolerance, usual_period

Times = NDArray[np.int64]


class Timeline:
    """A topic's usable messages, at 32 bytes each. Times are in nanoseconds."""

    def __init__(self) -> None:
        self.positions, self.arrivals, self.stamps = array("q"), array("q"), array("q")
        self.frame_ids: list[str] = []

    def add(self, position: int, arrival: int, stamp: int, frame_id: str = "") -> None:
        """`position` counts all the topic's messages."""
        self.positions.append(position)
        self.arrivals.append(arrival)
        self.stamps.append(stamp)
        self.frame_ids.append(sys.intern(frame_id))

    def period(self) -> float:
        """The median seconds between messages, or 0 if that cannot be told."""
        steps = np.diff(self.stamps if self.working_stamps().any() else self.arrivals)
        return float(np.median(steps[steps > 0])) / 1e9 if (steps > 0).any() else 0

    def working_stamps(self) -> Times:
        """A clock that stands still tells as little as zeros do."""
        stamps = np.array(self.stamps, np.int64)
        return stamps * (len(stamps) < 2 or bool((stamps != stamps[0]).any()))


class Match(NamedTuple):
    position: int | None
    """None where no depth is near enough."""
    offset: float | None
    """Seconds from colour to the nearest depth, if there is any."""


class _Sorted:
    def __init__(self, times: Times, chosen: NDArray[np.bool_]) -> None:
        indices = np.flatnonzero(chosen)
        self._indices = indices[np.argsort(times[indices], kind="stable")]
        self._times = times[self._indices]

    def within(self, time: int, reach: int) -> Times:
        start, stop = np.searchsorted(self._times, (time - reach, time + reach + 1))
        return self._indices[start:stop]

    def around(self, time: int) -> Times:
        after = int(np.searchsorted(self._times, time))
        return self._indices[max(after - 1, 0) : after + 1]


def _smallest(indices: Times, *distances: Times) -> int:
    """By the first distance, and among equals by the next."""
    return int(indices[np.lexsort([abs(each) for each in reversed(distances)])[0]])


class Matcher:
    """By stamp, however late depth was recorded. Without stamps, by the time of recording."""

    def __init__(self, colors: Timeline, depths: Timeline, setting: float | str) -> None:
        """`setting` is `max_time_offset`."""
        periods = (usual_period(np.diff(each.stamps) / 1e9) for each in (colors, depths))
        max_offset = time_tolerance(setting, *periods)
        self._reach = round(max_offset * 1e9)
        self._arrival_reach = round(max(max_offset, MAX_ARRIVAL_OFFSET) * 1e9)
        self._positions = depths.positions
        self._color_stamps, self._stamps = colors.working_stamps(), depths.working_stamps()
        self._color_arrivals, self._arrivals = np.array(colors.arrivals), np.array(depths.arrivals)
        stamped = self._stamps != 0
        self.by_arrival = bool(len(stamped)) and not (stamped.any() and self._color_stamps.any())
        self._by_stamp = _Sorted(self._stamps, stamped)
        self._unstamped = _Sorted(self._arrivals, ~stamped)
        self._all = _Sorted(self._arrivals, np.ones_like(stamped))
        self._color_laps, self._laps = self._find_laps()

    def match(self, color: int) -> Match:
        """`color` is an index into its timeline."""
        stamp, arrival = self._color_stamps[color], self._color_arrivals[color]
        near = self._by_stamp.within(stamp, self._reach if stamp else -1)
        near = near[self._laps[near] == self._color_laps[color]]
        if len(near):
            best = _smallest(near, self._stamps[near] - stamp, self._arrivals[near] - arrival)
            return Match(self._positions[best], (self._stamps[best] - stamp) / 1e9)
        offsets = []
        if len(near := (self._unstamped if stamp else self._all).around(arrival)):
            best = _smallest(near, self._arrivals[near] - arrival)
            offsets.append(self._arrivals[best] - arrival)
            if abs(offsets[0]) <= self._arrival_reach:
                return Match(self._positions[best], offsets[0] / 1e9)
        if stamp:
            offsets += list(self._stamps[self._by_stamp.around(stamp)] - stamp)
        # A depth image within reach that was not taken belongs to another lap.
        offset = min(offsets, key=abs, default=0)
        return Match(None, offset / 1e9 if abs(offset) > self._reach else None)

    def _find_laps(self) -> tuple[Times, Times]:
        """Stamps come round again when a bag loops or a simulation restarts.

        A depth image is of the lap in which a colour image of its stamp came nearest to it.
        """
        stamps = self._color_stamps
        color_laps = np.cumsum(np.diff(stamps, prepend=stamps[:1]) < 0).astype(np.int64)
        laps = np.zeros_like(self._stamps)
        if color_laps.any():
            colors = _Sorted(stamps, stamps != 0)
            for depth, (stamp, arrival) in enumerate(
                zip(self._stamps, self._arrivals, strict=True)
            ):
                if len(near := colors.within(stamp, self._reach)):
                    laps[depth] = color_laps[_smallest(near, self._color_arrivals[near] - arrival)]
        return color_laps, laps
