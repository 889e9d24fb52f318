"""Writing a bag that plays on Humble and later: format version 8, in sqlite3."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import Writer

from rgbd_seg_ros.bags.message_types import typestore
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.files import atomic_output
from rgbd_seg_ros.streams.message_types import Message

_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Connection] = {}

    def write(
        self, topic: str, message: Message, nanoseconds: int, *, latched: bool = False
    ) -> None:
        typename = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                typename,
                typestore=typestore(),
                offered_qos_profiles=[_LATCHED] if latched else [],
            )
        data = typestore().serialize_cdr(message, typename)
        self._writer.write(self._connections[topic], nanoseconds, data)


@contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """The bag appears at `path` whole or not at all, and never in place of something else."""
    # rosbags hands the path to SQLite as a URI, where these would name another file.
    if any(sign in str(path.absolute()) for sign in "?#%"):
        raise DataError(f"Cannot write a bag at {path.absolute()}. Use a path with no ?, # or %.")
    try:
        with atomic_output(path) as scratch, Writer(scratch, version=8) as writer:
            yield BagWriter(writer)
    except sqlite3.Error as error:
        raise DataError(f"Cannot write {path}: {error}. Check the disk's free space.") from error
