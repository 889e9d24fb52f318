"""Giving each colour image the depth image of the same moment."""

from collections import deque
from dataclasses import dataclass

from rgbd_seg_ros.messages.types import Message

MAX_OFFSET = 0.02
"""Seconds. Free-running 30 Hz streams are never further apart, and the next frame always is."""
MAX_ARRIVAL_OFFSET = 0.1
"""Seconds between the arrivals of a pair that has no stamps."""
PATIENCE = 1.0
"""Seconds without a pair, after which colour goes on alone."""

# No depth camera is so fast that another frame could be nearer than this.
_SAME_MOMENT = 0.004
_QUEUE_LENGTH = 10


@dataclass(frozen=True)
class Pair:
    color: Message
    depth: Message | None
    info: Message | None
    nearest_offset: float | None = None
    """Where `depth` is None though depth arrives: seconds from colour to the nearest of it."""
    depth_info: Message | None = None


@dataclass
class _Arrival:
    message: Message
    time: float
    released: bool = False

    def offset_to(self, other: "_Arrival") -> tuple[float, bool]:
        """Seconds until `other`, and whether stamps gave them. Some drivers stamp nothing."""
        own_stamp, other_stamp = stamp_of(self.message), stamp_of(other.message)
        if own_stamp and other_stamp:
            return (other_stamp - own_stamp) / 1e9, True
        return other.time - self.time, False


def stamp_of(message: Message) -> int:
    """Nanoseconds."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


class Pairer:
    """Each call returns the newest colour image that is ready, if any, and drops older ones.

    Queues are ordered by arrival, never by stamp, so a bag that loops needs no special case.
    `now` is in seconds, on any clock that does not jump.
    """

    def __init__(self, max_offset: float = MAX_OFFSET, *, expect_depth: bool = True) -> None:
        self._max_offset = max_offset
        self._expect_depth = expect_depth
        self._colors: deque[_Arrival] = deque(maxlen=_QUEUE_LENGTH)
        self._depths: deque[_Arrival] = deque(maxlen=_QUEUE_LENGTH)
        self._info: Message | None = None
        self._depth_info: Message | None = None
        self._unpaired_since: float | None = None

    def add_color(self, message: Message, now: float) -> Pair | None:
        if not self._expect_depth:
            return Pair(message, None, self._info)
        self._colors.append(_Arrival(message, now))
        if self._unpaired_since is None:
            self._unpaired_since = now
        return self.poll(now)

    def add_depth(self, message: Message, now: float) -> Pair | None:
        self._depths.append(_Arrival(message, now))
        return self.poll(now)

    def add_info(self, message: Message, now: float) -> Pair | None:
        self._info = message
        return self.poll(now)

    def add_depth_info(self, message: Message, now: float) -> Pair | None:
        self._depth_info = message
        return self.poll(now)

    def forget_images(self) -> None:
        """Before a pause, after which their partners will be gone."""
        self._colors.clear()
        self._depths.clear()
        self._unpaired_since = None

    def poll(self, now: float) -> Pair | None:
        """Call this now and then, so that a last image does not wait for ever."""
        if self._unpaired_since is None:
            return None
        overdue = now - self._unpaired_since >= PATIENCE
        if self._info is not None:
            for color in reversed(self._colors):
                if depth := self._partner(color, overdue):
                    return self._release_pair(color, depth)
        return self._release_alone(self._colors[-1]) if overdue else None

    def _nearest(self, color: _Arrival) -> _Arrival | None:
        newest_first = reversed(self._depths)
        return min(newest_first, key=lambda depth: abs(color.offset_to(depth)[0]), default=None)

    def _partner(self, color: _Arrival, overdue: bool) -> _Arrival | None:
        if (depth := self._nearest(color)) is None:
            return None
        offset, by_stamp = color.offset_to(depth)
        if abs(offset) > (self._max_offset if by_stamp else MAX_ARRIVAL_OFFSET):
            return None
        nearer_may_come = color.offset_to(self._depths[-1])[0] < -_SAME_MOMENT
        return depth if overdue or not nearer_may_come else None

    def _release_pair(self, color: _Arrival, depth: _Arrival) -> Pair | None:
        for queue, last in ((self._colors, color), (self._depths, depth)):
            while queue.popleft() is not last:
                pass
        self._unpaired_since = self._colors[0].time if self._colors else None
        # A match for an image that went out alone still shows that depth is back.
        if color.released:
            return None
        return Pair(color.message, depth.message, self._info, depth_info=self._depth_info)

    def _release_alone(self, color: _Arrival) -> Pair | None:
        if color.released:
            return None
        for waiting in self._colors:
            waiting.released = True
        depth = self._nearest(color)
        flowing = depth is not None and color.time - self._depths[-1].time < PATIENCE
        offset = color.offset_to(depth)[0] if depth and flowing else None
        return Pair(color.message, None, self._info, offset)
