"""Giving each colour image the depth image of the same moment, as they arrive."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from rgbd_seg_ros.messages.types import Message, stamp_of

MAX_ARRIVAL_OFFSET = 0.1
"""Seconds between the arrivals of a pair that has no stamps."""
PATIENCE = 1.0
"""The most seconds that colour waits for depth. It waits less once depth's delay is known."""

_SPARE_PATIENCE = 0.15
_SAME_MOMENT = 0.004  # No depth camera is so fast that another frame could be nearer than this.
_QUEUE_LENGTH = 16


def time_tolerance(setting: float | str, color_period: float, depth_period: float) -> float:
    """The most seconds between the stamps of a pair. A period of 0 is unknown.

    The nearest image of a free-running stream is within half its period, and the neighbour of a
    lost one is not. Depth that is slower than colour, or very slow, would then be of another view.
    """
    if not isinstance(setting, str):
        return setting
    return max(0.02, min(0.6 * depth_period, max(0.6 * color_period, 0.1), 0.25))


def usual_period(steps: Iterable[float]) -> float:
    """Of the steps between stamps. Lost images lengthen some, so it is their lower quartile."""
    rising = sorted(step for step in steps if step > 0)
    return rising[len(rising) // 4] if rising else 0


@dataclass(frozen=True)
class Pair:
    color: Message
    depth: Message | None
    info: Message | None
    nearest_offset: float | None = None
    """Where `depth` is None though depth arrives: seconds from colour to the nearest of it."""
    depth_info: Message | None = None
    depth_scale: float | None = None
    """The value of one metre, where a recording states it."""


@dataclass(eq=False)
class _Arrival:
    message: Message
    time: float
    stamp: int
    released: bool = False
    served: int | None = None
    """For depth, the stamp of the last colour image that it went with."""

    def offset_to(self, other: "_Arrival") -> float:
        """Seconds until `other`: by stamp, or by arrival for a driver that stamps nothing."""
        by_stamp = self.stamp and other.stamp
        return (other.stamp - self.stamp) / 1e9 if by_stamp else other.time - self.time


class _Stream:
    """The latest images by arrival, never by stamp, so a bag that loops needs no special case."""

    def __init__(self) -> None:
        self.queue: deque[_Arrival] = deque(maxlen=_QUEUE_LENGTH)
        self.period = self.shortest_step = 0.0
        self._steps: deque[float] = deque(maxlen=_QUEUE_LENGTH)
        self._last_stamp = 0

    def add(self, message: Message, now: float) -> None:
        stamp = stamp_of(message)
        if stamp < self._last_stamp:  # A new recording or driver may have another rate.
            self._steps.clear()
        if stamp and self._last_stamp:
            self._steps.append((stamp - self._last_stamp) / 1e9)
            self.period = usual_period(self._steps)
            self.shortest_step = min((step for step in self._steps if step > 0), default=0)
        self._last_stamp = stamp
        self.queue.append(_Arrival(message, now, stamp))

    def drop_before(self, kept: _Arrival) -> None:
        while self.queue[0] is not kept:
            self.queue.popleft()


class Pairer:
    """Each call returns the newest colour image that is ready, if any, and drops older ones.

    `now` is in seconds, on any clock that does not jump.
    """

    def __init__(self, max_offset: float | str = "auto", *, expect_depth: bool = True) -> None:
        self._max_offset, self._expect_depth = max_offset, expect_depth
        self._colors, self._depths = _Stream(), _Stream()
        self._info: Message | None = None
        self._depth_info: Message | None = None
        self._delays: deque[float] = deque(maxlen=_QUEUE_LENGTH)
        self._unpaired_since: float | None = None

    def add_color(self, message: Message, now: float) -> Pair | None:
        if not self._expect_depth:
            return Pair(message, None, self._info)
        self._colors.add(message, now)
        if self._unpaired_since is None:
            self._unpaired_since = now
        return self.poll(now)

    def add_depth(self, message: Message, now: float) -> Pair | None:
        self._depths.add(message, now)
        return self.poll(now)

    def add_info(self, message: Message, now: float) -> Pair | None:
        self._info = message
        return self.poll(now)

    def add_depth_info(self, message: Message, now: float) -> Pair | None:
        self._depth_info = message
        return self.poll(now)

    def forget_images(self) -> None:
        """Before a pause, after which their partners will be gone."""
        self._colors, self._depths, self._unpaired_since = _Stream(), _Stream(), None

    def poll(self, now: float) -> Pair | None:
        """Call this now and then, so that a last image does not wait for ever."""
        if self._unpaired_since is None:
            return None
        delay = max(self._delays, default=PATIENCE)
        patience = min(1.5 * delay + _SPARE_PATIENCE, PATIENCE)
        depth_is_away = now - self._unpaired_since >= PATIENCE
        alone = None
        for color in reversed(self._colors.queue):
            overdue = depth_is_away or now - color.time >= patience
            if self._info is not None and (depth := self._partner(color, overdue)):
                return self._release_pair(color, depth)
            if not (alone or color.released) and (overdue or self._falls_between_depths(color)):
                alone = color
        return self._release_alone(alone, now) if alone else None

    def _tolerance(self) -> float:
        return time_tolerance(self._max_offset, self._colors.period, self._depths.period)

    def _partner(self, color: _Arrival, overdue: bool) -> _Arrival | None:
        # One depth image serves several colour images only while their stamps rise.
        usable = (
            depth
            for depth in reversed(self._depths.queue)
            if depth.served is None or (depth.stamp and 0 < depth.served < color.stamp)
        )
        depth = min(usable, key=lambda depth: abs(color.offset_to(depth)), default=None)
        if depth is None:
            return None
        tolerance = self._tolerance() if color.stamp and depth.stamp else MAX_ARRIVAL_OFFSET
        if abs(color.offset_to(depth)) > tolerance:
            return None
        newest_offset = color.offset_to(self._depths.queue[-1])
        nearer_may_come = newest_offset < -max(0.45 * self._depths.shortest_step, _SAME_MOMENT)
        return depth if overdue or not nearer_may_come else None

    def _falls_between_depths(self, color: _Arrival) -> bool:
        """Where depth is the slower stream, its beat tells that none will be near enough."""
        period = self._depths.period
        if not (color.stamp and self._depths.queue and 0 < 1.5 * self._colors.period < period):
            return False
        phase = -color.offset_to(self._depths.queue[-1]) % period
        return min(phase, period - phase) > self._tolerance() + _SAME_MOMENT

    def _release_pair(self, color: _Arrival, depth: _Arrival) -> Pair | None:
        self._colors.drop_before(color)
        self._colors.queue.popleft()
        self._depths.drop_before(depth)
        depth.served = color.stamp
        self._delays.append(max(depth.time - color.time, 0))
        self._unpaired_since = self._colors.queue[0].time if self._colors.queue else None
        # A match for an image that went out alone still shows that depth is back.
        if color.released:
            return None
        return Pair(color.message, depth.message, self._info, depth_info=self._depth_info)

    def _release_alone(self, color: _Arrival, now: float) -> Pair:
        for waiting in self._colors.queue:
            waiting.released |= waiting.time <= color.time
        return Pair(color.message, None, self._info, self._measured_offset(color, now))

    def _measured_offset(self, color: _Arrival, now: float) -> float | None:
        depths = self._depths.queue
        if not depths or now - depths[-1].time >= min(
            3 * self._depths.period or PATIENCE, PATIENCE
        ):
            return None
        # The newest image's nearest depth may be yet to come. One with depth on both sides tells.
        for earlier in reversed(self._colors.queue):
            if earlier.offset_to(depths[0]) <= 0 <= earlier.offset_to(depths[-1]):
                return min(map(earlier.offset_to, depths), key=abs)
        offset = color.offset_to(min(depths, key=lambda depth: abs(depth.time - color.time)))
        return offset if abs(offset) > self._tolerance() else None
