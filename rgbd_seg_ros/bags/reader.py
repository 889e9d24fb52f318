"""Opening a bag, with every way in which that fails told as one `DataError`."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag2 import ReaderError

from rgbd_seg_ros.bags.message_types import typestore
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.streams.message_types import Message

# rosbags lets the last four through. KeyError is a message definition that the bag has lost.
_READ_ERRORS = (AnyReaderError, ReaderError, apsw.Error, OSError, UnicodeDecodeError, KeyError)


@contextmanager
def open_bag(path: Path) -> Iterator[AnyReader]:
    if not path.exists():
        raise DataError(f"There is no bag at {path}. Check the path.")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        inner = ", ".join(str(file.parent) for file in sorted(path.glob("*/metadata.yaml")))
        cure = f"Give one of: {inner}." if inner else "If it is a bag, run `ros2 bag reindex`."
        raise DataError(f"{path} holds no metadata.yaml. {cure}")
    try:
        with AnyReader([path], default_typestore=typestore()) as reader:
            yield reader
    except _READ_ERRORS as error:
        raise DataError(
            f"Cannot read the bag {path}: {error}. Check that it is a bag; if it is cut or "
            "damaged, copy or make it again."
        ) from error


def read_messages(reader: AnyReader, topics: Collection[str]) -> Iterator[tuple[str, Message]]:
    """Topics and their messages, in the order recorded. The bag must hold one of `topics`."""
    connections = [each for each in reader.connections if each.topic in topics]
    for connection, _, data in reader.messages(connections):
        yield connection.topic, reader.deserialize(data, connection.msgtype)
