""".mcap files."""

import os
import struct
from collections.abc import Collection, Iterator
from copy import copy
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import Connection
from rosbags.rosbag2.storage_mcap import McapReader

from rgbd_seg_ros.bags.storage.base import Storage

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # Its kind and its length.


def open_mcap(path: Path, scratch: Path) -> Storage:
    reader = McapReader(path)
    with path.open("rb") as file:
        starts_well = file.read(len(_MAGIC)) == _MAGIC
        size = file.seek(-len(_MAGIC), os.SEEK_END) + len(_MAGIC)
        cut = starts_well and file.read() != _MAGIC
        if cut:
            # rosbags scans a file that has no index, once it knows where to stop.
            reader.bio, reader.data_start = file, len(_MAGIC)
            reader.data_end = _end_of_whole_records(file, size)
            reader.meta_scan()
        else:
            reader.open()
    assert reader.bio is not None
    assert reader.statistics is not None
    reader.bio.close()
    counts = reader.statistics.channel_message_counts

    def read(wanted: Collection[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        cursor = copy(reader)
        indexed = any(chunk.channel_count for chunk in reader.chunks)
        with path.open("rb") as cursor.bio:
            yield from cursor.messages(wanted) if indexed else cursor.messages_scan(wanted)

    connections = [each._replace(msgcount=counts.get(each.id, 0)) for each in reader.connections]
    return Storage(connections, read, cut)


def _end_of_whole_records(file: BinaryIO, size: int) -> int:
    end = len(_MAGIC)
    while end + _RECORD.size <= size:
        file.seek(end)
        kind, length = _RECORD.unpack(file.read(_RECORD.size))
        # After a power cut, a file can end in zeros.
        if not kind or end + _RECORD.size + length > size:
            break
        end += _RECORD.size + length
    return end
