"""Finding a bag's messages: a first pass for all that may come late, and records by number."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace

from rgbd_seg_ros.bags.decoding import TF_TYPES, decode
from rgbd_seg_ros.bags.message_types import header_at, typestore
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import Record
from rgbd_seg_ros.camera.matching import Timeline
from rgbd_seg_ros.camera.topics import INFO_TYPE
from rgbd_seg_ros.camera.transforms import Transforms
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.messages.types import Message, stamp_of

_NO_HEADER = header_at(0)
_KEPT_RECORDS = 8


class Calibrations:
    """A CameraInfo topic. Only changes are kept, so it seldom holds more than one message."""

    def __init__(self) -> None:
        self._arrivals: list[int] = []
        self._messages: list[Message] = []
        self._by_stamp: dict[int, int] = {}
        self._last = b""

    def add(self, message: Message, arrival: int) -> None:
        content = bytes(typestore().serialize_cdr(replace(message, header=_NO_HEADER), INFO_TYPE))
        if content != self._last:
            self._last = content
            self._by_stamp[stamp_of(message)] = len(self._messages)
            self._arrivals.append(arrival)
            self._messages.append(message)

    def of(self, image: Message, arrival: int) -> Message | None:
        """The change under the image's own stamp, or else the last before it, or else the first."""
        if not self._messages:
            return None
        latest = max(bisect_right(self._arrivals, arrival) - 1, 0)
        stamp = stamp_of(image)
        return self._messages[self._by_stamp.get(stamp, latest) if stamp else latest]


class BagIndex:
    def __init__(self, records: Iterable[Record]) -> None:
        """`records` are images, CameraInfo and static transforms."""
        self.counts: Counter[str | None] = Counter()
        self.damaged: Counter[str] = Counter()
        self.timelines: defaultdict[str | None, Timeline] = defaultdict(Timeline)
        self.calibrations: defaultdict[str | None, Calibrations] = defaultdict(Calibrations)
        self.transforms = Transforms()
        for record in records:
            try:
                self._add(record, decode(record))
            except InputError:
                self.damaged[record.topic] += 1
            self.counts[record.topic] += 1

    def _add(self, record: Record, message: Message) -> None:
        topic, typename = record.topic, record.connection.msgtype
        if typename in TF_TYPES:
            self.transforms.add(message, static=True)
        elif typename == INFO_TYPE:
            self.calibrations[topic].add(message, record.time)
        else:
            self.timelines[topic].add(
                self.counts[topic], record.time, stamp_of(message), message.header.frame_id
            )


class Cursor:
    """Holds the last few records. To go further back, it starts again."""

    def __init__(self, recording: Recording, topic: str | None) -> None:
        self._recording, self._topic = recording, topic
        self._restart()

    def _restart(self) -> None:
        self._records = self._recording.records([self._topic])
        self._recent: deque[Record] = deque(maxlen=_KEPT_RECORDS)
        self._count = 0

    def __getitem__(self, position: int) -> Record:
        if position < self._count - len(self._recent):
            self._restart()
        while self._count <= position:
            if (record := next(self._records, None)) is None:
                raise DataError(
                    f"{self._recording.path} changed while it was read. Let its recording or "
                    "copying finish first."
                )
            self._recent.append(record)
            self._count += 1
        return self._recent[position - self._count]
