"""ROS 1's .bag files."""

import io
import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import (
    Header,
    Reader,
    ReaderError,
    RecordType,
    decompressors,
    read_bytes,
    read_uint32,
)

from rgbd_seg_ros.bags.storage.base import Storage

_MAGIC = b"#ROSBAG V2.0\n"


def open_ros1(path: Path, scratch: Path) -> Storage:
    reader = Reader(path)
    try:
        reader.open()
    except ReaderError:
        if (storage := _without_index(path)).connections:
            return storage
        raise
    assert reader.bio is not None
    reader.bio.close()

    def read(wanted: Collection[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        cursor = copy(reader)
        cursor.current_chunk = (-1, io.BytesIO())
        with path.open("rb") as cursor.bio:
            yield from cursor.messages(wanted)

    return Storage(reader.connections, read)


def _without_index(path: Path) -> Storage:
    """The index comes last, so a cut file is read from its start, a record at a time."""
    parser = Reader(path)
    connections: dict[int, Connection] = {}
    counts: Counter[int] = Counter()
    for header, record, _ in _records(path):
        if header.get_uint8("op") == RecordType.MSGDATA:
            counts[header.get_uint32("conn")] += 1
        else:
            parser.bio = io.BytesIO(record)
            connections[header.get_uint32("conn")] = parser.read_connection()

    def read(wanted: Collection[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        by_id = {connection.id: connection for connection in wanted}
        for header, _, data in _records(path):
            connection = by_id.get(header.get_uint32("conn"))
            if connection and header.get_uint8("op") == RecordType.MSGDATA:
                yield connection, header.get_time("time"), data

    counted = [each._replace(msgcount=counts[id_]) for id_, each in connections.items()]
    return Storage(counted, read, cut=True)


def _records(path: Path) -> Iterator[tuple[Header, bytes, bytes]]:
    """Messages and connections, until the file ends: header, all of a connection, and data."""
    # bz2 and lz4 raise the last three for a chunk that was never finished.
    with path.open("rb") as file, suppress(ReaderError, ValueError, OSError, RuntimeError):
        if file.read(len(_MAGIC)) == _MAGIC:
            yield from _records_in(file)


def _records_in(file: BinaryIO) -> Iterator[tuple[Header, bytes, bytes]]:
    while True:
        start = file.tell()
        header, size = Header.read(file), read_uint32(file)
        kind = header.get_uint8("op")
        if kind == RecordType.MSGDATA:
            yield header, b"", read_bytes(file, size)
        elif kind == RecordType.CONNECTION:
            length = file.tell() + size - start
            file.seek(start)
            yield header, read_bytes(file, length), b""
        elif kind != RecordType.CHUNK:
            file.seek(size, os.SEEK_CUR)
        # An uncompressed chunk's records follow in place, even where the chunk is unfinished.
        elif (compression := header.get_string("compression")) != "none":
            chunk = decompressors[compression](read_bytes(file, size))
            with suppress(ReaderError):
                yield from _records_in(io.BytesIO(chunk))
