"""Any bag, of either ROS and in any number of files, read as far as it is whole."""

import errno
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.interfaces import Connection

from rgbd_seg_ros.bags.storage.base import Record, Storage
from rgbd_seg_ros.bags.storage.files import bag_files, listing, open_file, repair_command
from rgbd_seg_ros.core.errors import DataError


class Recording:
    """A bag's topics and messages. `open_recording` makes one."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.damage: dict[Path, str] = {}
        """What is wrong with each file that is not whole. Reading can add to it."""
        self._storages: dict[Path, Storage] = {}
        for file in bag_files(path):
            self._open(file, scratch)
        self.connections = [each for file in self._storages for each in self._connections(file)]
        if self.damage and not self.connections:
            file, problem = next(iter(self.damage.items()))
            raise DataError(
                f"{problem} No message could be saved. Copy the bag again, or try "
                f"`{repair_command(file)}` on a copy."
            )
        held, (_, listed) = sum(each.msgcount for each in self.connections), listing(path)
        if held < listed and not self.damage:
            self.damage[path] = f"{path} lists {listed} messages, but holds {held}."

    def counts(self, *typenames: str) -> Counter[str]:
        """Messages by topic, of these types."""
        counts: Counter[str] = Counter()
        for connection in self.connections:
            if connection.msgtype in typenames:
                counts[connection.topic] += connection.msgcount
        return counts

    def records(self, topics: Collection[str | None]) -> Iterator[Record]:
        """In the order recorded. Several of these can be read side by side."""
        for file, storage in self._storages.items():
            wanted = {each.id: each for each in self._connections(file) if each.topic in topics}
            try:
                for id_, time, data in storage.read(wanted) if wanted else ():
                    yield Record(wanted[id_], time, data)
            except Exception as error:  # Parsers meet damage with errors of every kind.
                self.damage.setdefault(file, f"{file} is damaged part of the way ({error}).")

    def _open(self, file: Path, scratch: Path) -> None:
        try:
            self._storages[file] = open_file(file, scratch)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
                raise DataError(
                    f"There is no room to unpack {file} in {scratch.parent}. Set TMPDIR to a "
                    "folder on a disk that has some."
                ) from error
            self.damage[file] = f"{file} cannot be read ({error})."
        else:
            if self._storages[file].cut:
                self.damage[file] = f"{file} is cut short."

    def _connections(self, file: Path) -> list[Connection]:
        # ROS 1 stores a name as it was typed, which may be without its slash.
        return [
            each._replace(topic="/" + each.topic.lstrip("/"))
            for each in self._storages[file].connections
            if each.msgcount
        ]


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    """Open a bag's folder, or one .db3, .mcap or .bag file. Nothing in it is changed.

    Example:
        with open_recording(Path("run1")) as recording:
            images = [decode(record) for record in recording.records(["/camera/image_raw"])]
    """
    with tempfile.TemporaryDirectory(prefix="rgbd-seg-") as scratch:
        yield Recording(path, Path(scratch))
