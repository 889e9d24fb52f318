"""ROS 1's .bag files."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag1,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag1 import Reader, ReaderError

from rgbd_seg_ros.bags.storage.base import Messages, Storage, decompress_start, open_indexed

_MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"


def open_ros1(path: Path, scratch: Path) -> Storage:
    try:
        return open_indexed(Reader, path)
    except ReaderError:
        if (storage := _without_index(path)).connections:
            return storage
        raise


def _without_index(path: Path) -> Storage:
    """The index comes last, so a cut file is read from its start, a record at a time."""
    described, counts = {}, Counter[int]()
    for id_, header, data in _records(path):
        if header["op"] == _MESSAGE:
            counts[id_] += 1
        else:
            described[id_] = _fields(data) | header

    def read(ids: Collection[int]) -> Messages:
        for id_, header, data in _records(path):
            if header["op"] == _MESSAGE and id_ in ids:
                seconds, nanoseconds = struct.unpack("<II", header["time"])
                yield id_, seconds * 10**9 + nanoseconds, data

    connections = [
        Connection(
            id_,
            fields["topic"].decode(),
            fields["type"].decode().replace("/", "/msg/"),
            MessageDefinition(MessageDefinitionFormat.MSG, fields["message_definition"].decode()),
            fields["md5sum"].decode(),
            counts[id_],
            ConnectionExtRosbag1(None, int(fields.get("latching") == b"1")),
            None,
        )
        for id_, fields in described.items()
    ]
    return Storage(connections, read, cut=True)


def _records(path: Path) -> Iterator[tuple[int, dict[str, bytes], bytes]]:
    """The connection id, header and data of each whole message and connection."""
    # bz2 and lz4 raise the last two for a damaged chunk.
    with path.open("rb") as file, suppress(KeyError, ValueError, OSError, RuntimeError):
        if file.read(len(_MAGIC)) == _MAGIC:
            yield from _records_in(file)


def _records_in(file: BinaryIO) -> Iterator[tuple[int, dict[str, bytes], bytes]]:
    while (header := _fields(file.read(_length(file)))) and len(length := file.read(4)) == 4:
        size = int.from_bytes(length, "little")
        if header["op"] != _CHUNK:
            if len(data := file.read(size)) < size:
                return
            if header["op"] in (_MESSAGE, _CONNECTION):
                yield int.from_bytes(header["conn"], "little"), header, data
        # An uncompressed chunk's records follow in place. An unfinished one has a size of 0.
        elif (compression := header["compression"].decode()) != "none":
            yield from _records_in(io.BytesIO(decompress_start(compression, file.read(size or -1))))


def _length(file: BinaryIO) -> int:
    return int.from_bytes(file.read(4), "little")


def _fields(header: bytes) -> dict[str, bytes]:
    file, fields = io.BytesIO(header), {}
    while field := file.read(_length(file)):
        name, _, value = field.partition(b"=")
        fields[name.decode()] = value
    return fields
