"""What every kind of bag file gives, and what their readers share."""

import bz2
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lz4.frame import LZ4FrameDecompressor
from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag2.metadata import parse_qos

from rgbd_seg_ros.system.zstd import zstd

DEFINITION_FORMATS = {
    "ros2msg": MessageDefinitionFormat.MSG,
    "ros2idl": MessageDefinitionFormat.IDL,
}
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}

Messages = Iterator[tuple[int, int, bytes]]
"""Each message's connection id, time and bytes."""


class Record(NamedTuple):
    """One message, still serialised. `time` is when it was recorded, in nanoseconds."""

    connection: Connection
    time: int
    data: bytes

    @property
    def topic(self) -> str:
        return self.connection.topic


class Storage(NamedTuple):
    """One file. Each call of `read`, with connection ids, has a position of its own in it."""

    connections: list[Connection]
    read: Callable[[Collection[int]], Messages]
    cut: bool = False


def open_indexed(reader: Callable[[Path], Any], path: Path) -> Storage:
    """A whole file, through rosbags' Reader for either ROS."""

    def read(ids: Collection[int]) -> Messages:
        with reader(path) as own:
            wanted = [each for each in own.connections if each.id in ids]
            yield from ((each.id, time, data) for each, time, data in own.messages(wanted))

    with reader(path) as first:
        return Storage(list(first.connections), read)


def is_ros1(connection: Connection) -> bool:
    return isinstance(connection.ext, ConnectionExtRosbag1)


def ros2_connection(
    id_: int,
    topic: str,
    typename: str,
    serialization: str,
    qos: str = "",
    digest: str = "",
    *,
    definition: tuple[str, bytes],
    count: int,
) -> Connection:
    """From the columns of a .db3's topics table. `definition` is its encoding and its text."""
    form = DEFINITION_FORMATS.get(definition[0], MessageDefinitionFormat.NONE)
    text = definition[1].decode() if definition[0] in DEFINITION_FORMATS else ""
    ext = ConnectionExtRosbag2(serialization, parse_qos(qos))
    return Connection(id_, topic, typename, MessageDefinition(form, text), digest, count, ext, None)


def decompress_start(compression: str, data: bytes) -> bytes:
    """As much as can be had from a chunk, which may be cut."""
    return bytes(_DECOMPRESSORS[compression]().decompress(data)) if compression else data
