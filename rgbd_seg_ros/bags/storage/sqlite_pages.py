"""The whole rows of a cut SQLite file (https://www.sqlite.org/fileformat.html).

SQLite itself cannot find them. As a table grows, the pages that lead to its first rows move
towards the end of the file, which is the part that is lost.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

_HEADER = struct.Struct(">16sH10xI")  # The magic, a page's bytes and the number of pages.
_TABLE_LEAF = b"\x0d"
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)  # By serial type. 8 and 9 stand for 0 and 1.


class Pages:
    def __init__(self, file: BinaryIO) -> None:
        magic, size, count = _HEADER.unpack(file.read(_HEADER.size))
        if magic != b"SQLite format 3\0":
            raise ValueError("it is not a database")
        self._file, self._size = file, 2**16 if size == 1 else size
        self._end = file.seek(0, io.SEEK_END)
        self.is_cut = self._end < count * self._size

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """Of all tables: each row's offset in the file, and its values."""
        for page in range(self._size, self._end, self._size):
            with suppress(EOFError):
                kind, count = struct.unpack(">c2xH3x", self._read(page, 8))
                cells = self._read(page + 8, 2 * count) if kind == _TABLE_LEAF else b""
                for (cell,) in struct.iter_unpack(">H", cells):
                    with suppress(EOFError, ValueError):
                        yield page + cell, self.row(page + cell)

    def row(self, offset: int) -> list[Any]:
        """Its first column must be its INTEGER PRIMARY KEY, as in all of a bag's tables."""
        self._file.seek(offset)
        length, key = _varint(self._file), _varint(self._file)
        record = io.BytesIO(self._payload(self._file.tell(), length))
        header_end, kinds = _varint(record), []
        while record.tell() < header_end:
            kinds.append(_varint(record))
        return [key, *[_value(record, kind) for kind in kinds][1:]]

    def _payload(self, offset: int, length: int) -> bytes:
        """A long one starts in its row's page, and goes on in a chain of overflow pages."""
        most, least = self._size - 35, (self._size - 12) * 32 // 255 - 23
        if length <= most:
            return self._read(offset, length)
        if length > self._end:
            raise EOFError
        local = least + (length - least) % (self._size - 4)
        local = local if local <= most else least
        start = self._read(offset, local + 4)
        parts, link = [start[:-4]], start[-4:]
        for left in range(length - local, 0, 4 - self._size):
            at = (int.from_bytes(link, "big") - 1) * self._size
            page = self._read(at, min(left + 4, self._size))
            link = page[:4]
            parts.append(page[4:])
        return b"".join(parts)

    def _read(self, offset: int, length: int) -> bytes:
        if not 0 <= offset <= self._end - length:
            raise EOFError
        self._file.seek(offset)
        return self._file.read(length)


def _varint(file: BinaryIO) -> int:
    value = 0
    for _ in range(8):
        (byte,) = file.read(1)
        value = value << 7 | byte & 127
        if byte < 128:
            return value
    raise ValueError


def _value(record: BinaryIO, kind: int) -> int | bytes | str:
    if kind < len(_NUMBER_BYTES):
        return int.from_bytes(record.read(_NUMBER_BYTES[kind]), "big", signed=True) + (kind == 9)
    data = record.read((kind - 12) // 2)
    return data.decode() if kind % 2 else data
