"""What every kind of bag file gives."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rosbags.interfaces import Connection, ConnectionExtRosbag1


class Record(NamedTuple):
    """One message, still serialised."""

    connection: Connection
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes

    @property
    def topic(self) -> str:
        return self.connection.topic


def is_ros1(connection: Connection) -> bool:
    return isinstance(connection.ext, ConnectionExtRosbag1)


@dataclass(frozen=True)
class Storage:
    connections: list[Connection]
    read: Callable[[Collection[Connection]], Iterator[tuple[Connection, int, bytes]]]
    """Each call has a position of its own in the file."""
    cut: bool = False
