"""Reading one topic's records by their number."""

from collections import deque

from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import Record
from rgbd_seg_ros.core.errors import DataError

_KEPT = 8


class Cursor:
    """Holds the last few records. To go further back, it starts again."""

    def __init__(self, recording: Recording, topic: str | None) -> None:
        self._recording, self._topic = recording, topic
        self._restart()

    def _restart(self) -> None:
        self._records = self._recording.records([self._topic])
        self._recent: deque[Record] = deque(maxlen=_KEPT)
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
