""".mcap files."""

import io
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Message, Schema
from mcap.summary import Summary
from rosbags.rosbag2 import Reader

from rgbd_seg_ros.bags.storage.base import (
    Messages,
    Storage,
    decompress_start,
    open_indexed,
    ros2_connection,
)

_MAGIC = b"\x89MCAP0\r\n"
_PREFIX = struct.Struct("<BQ")  # A record's opcode and length.


def open_mcap(path: Path, scratch: Path) -> Storage:
    with path.open("rb") as file:
        reader = SeekingReader(file)
        file.seek(-len(_MAGIC), io.SEEK_END)
        index = None if (cut := file.read() != _MAGIC) else reader.get_summary()
    indexed = index and any(chunk.message_index_offsets for chunk in index.chunk_indexes)
    # rosbags goes by the suffix, in lower case alone.
    if indexed and path.suffix == ".mcap":
        return open_indexed(Reader, path)
    return _without_index(path, cut)


def _without_index(path: Path, cut: bool) -> Storage:
    found, counts = Summary(), Counter[int]()
    try:
        for record in _records(path):
            if isinstance(record, Message):
                counts[record.channel_id] += 1
            elif isinstance(record, Channel):
                found.channels[record.id] = record
            else:
                found.schemas[record.id] = record
    except Exception:  # Parsers meet damage with errors of every kind.
        cut = True

    def read(ids: Collection[int]) -> Messages:
        for record in _records(path):
            if isinstance(record, Message) and record.channel_id in ids:
                yield record.channel_id, record.log_time, record.data

    connections = [
        ros2_connection(
            channel.id,
            channel.topic,
            schema.name,
            channel.message_encoding,
            channel.metadata.get("offered_qos_profiles", ""),
            definition=(schema.encoding, schema.data),
            count=counts[channel.id],
        )
        for channel in found.channels.values()
        if (schema := found.schemas.get(channel.schema_id))
    ]
    return Storage(connections, read, cut)


def _records(path: Path) -> Iterator[Schema | Channel | Message]:
    """The mcap package's own stream drops all of a cut chunk, whole messages included."""
    with path.open("rb") as file:
        file.seek(len(_MAGIC))
        yield from _records_in(file, path.stat().st_size)


def _records_in(file: BinaryIO, size: int) -> Iterator[Schema | Channel | Message]:
    stream = ReadDataStream(file)
    # After a power cut, a file can end in zeros.
    while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size and prefix[0]:
        opcode, length = _PREFIX.unpack(prefix)
        end = file.tell() + length
        if opcode == Opcode.CHUNK:
            chunk = Chunk.read(stream)
            data = decompress_start(chunk.compression, chunk.data)
            if (
                end <= size
                and chunk.uncompressed_crc
                and chunk.uncompressed_crc != zlib.crc32(data)
            ):
                raise ValueError("a chunk's checksum is wrong")
            yield from _records_in(io.BytesIO(data), len(data))
        elif end > size:
            return
        elif opcode == Opcode.MESSAGE:
            yield Message.read(stream, length)
        elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
            yield (Schema if opcode == Opcode.SCHEMA else Channel).read(stream)
        file.seek(end)
