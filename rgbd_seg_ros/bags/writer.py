"""Writing a bag that plays on Humble and later: format version 8, in sqlite3."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.enums import CompressionMode
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer
from rosbags.typesys.store import Typestore

from rgbd_seg_ros.bags.message_types import typestore
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.system.files import atomic_output, write_error

_UNSET = QosTime(0, 0)
LATCHED = Qos(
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


class MessageType(NamedTuple):
    name: str
    definition: str = ""
    """Empty where it is not known."""
    hash: str = "RIHS01_" + "0" * 64

    @classmethod
    def of(cls, name: str, store: Typestore) -> "MessageType":
        return cls(name, store.generate_msgdef(name, ros_version=2)[0], store.hash_rihs01(name))


class BagWriter:
    """Adds messages to the bag that `new_bag` made. Times are in nanoseconds."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[tuple[str, str], Connection] = {}

    def add_topic(self, topic: str, kind: MessageType, qos: Sequence[Qos] = ()) -> None:
        """The first call for a topic and type holds."""
        if (topic, kind.name) in self._connections:
            return
        if not kind.definition:
            # Otherwise it is stored as a type with no fields, which readers would believe.
            self._writer.added_types.add(kind.name)
        self._connections[topic, kind.name] = self._writer.add_connection(
            topic, kind.name, msgdef=kind.definition, rihs01=kind.hash, offered_qos_profiles=qos
        )

    def write_cdr(self, topic: str, typename: str, data: memoryview, nanoseconds: int) -> None:
        self._writer.write(self._connections[topic, typename], nanoseconds, data)

    def write(
        self, topic: str, message: Message, nanoseconds: int, *, latched: bool = False
    ) -> None:
        typename = message.__msgtype__
        if (topic, typename) not in self._connections:
            kind = MessageType.of(typename, typestore())
            self.add_topic(topic, kind, [LATCHED] if latched else [])
        self.write_cdr(topic, typename, typestore().serialize_cdr(message, typename), nanoseconds)


class _AnyPathStorage(Sqlite3Writer):
    """rosbags hands its path to SQLite as a URI, where ?, # and % would name another file."""

    # Large pages halve the time that it takes to write images.
    SQLITE_SCHEMA = "PRAGMA page_size = 65536;" + Sqlite3Writer.SQLITE_SCHEMA

    def __init__(self, path: Path, compression: CompressionMode) -> None:
        super().__init__(Path(quote(os.fsencode(path))), compression)
        self.path = path / f"{path.name}.db3"


@contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """The bag appears at `path` whole or not at all, and never in place of something else."""
    try:
        with atomic_output(path) as scratch:
            writer = Writer(scratch, version=8)
            writer.STORAGE_PLUGINS = {StoragePlugin.SQLITE3: _AnyPathStorage}
            with writer:
                yield BagWriter(writer)
    except sqlite3.Error as error:
        raise write_error(path, error) from error
