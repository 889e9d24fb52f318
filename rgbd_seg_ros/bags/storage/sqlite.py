""".db3 files. rosbags' reader refuses a cut one, misses a crashed one's log, and ?, # and %."""

import shutil
import sqlite3
import struct
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from rosbags.interfaces import (
    Connection,
    ConnectionExtRosbag2,
    MessageDefinition,
    MessageDefinitionFormat,
)
from rosbags.rosbag2.metadata import parse_qos

from rgbd_seg_ros.bags.storage.base import Storage

_SIZES = struct.Struct(">16xH10xI")  # A page's bytes and the number of pages.
_FORMATS = {"ros2msg": MessageDefinitionFormat.MSG, "ros2idl": MessageDefinitionFormat.IDL}
_NO_DEFINITION = MessageDefinition(MessageDefinitionFormat.NONE, "")


def open_sqlite(path: Path, scratch: Path) -> Storage:
    path = _with_log_applied(path, scratch)
    cut = _is_short(path)
    counts: Counter[int] = Counter()
    with closing(_connect(path)) as database:
        try:
            counts.update(id_ for (id_,) in database.execute("SELECT topic_id FROM messages"))
        except sqlite3.DatabaseError:
            cut = True
        connections = _connections(database, counts)

    def read(wanted: Collection[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        by_id = {connection.id: connection for connection in wanted}
        # The index of times may lie in the part that is lost.
        query = (
            f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN "
            f"({', '.join('?' * len(by_id))}) ORDER BY {'id' if cut else 'timestamp'}"
        )
        with closing(_connect(path)) as database:
            for id_, time, data in database.execute(query, list(by_id)):
                yield by_id[id_], time, data

    return Storage(connections, read, cut)


def _with_log_applied(path: Path, scratch: Path) -> Path:
    """A crash leaves the last messages in a log beside the file. Applying it writes, so copy."""
    logs = [path.with_name(path.name + ending) for ending in ("-wal", "-journal")]
    logs = [log for log in logs if log.is_file() and log.stat().st_size]
    if not logs:
        return path
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for file in (path, *logs):
        shutil.copyfile(file, folder / file.name)
    with closing(sqlite3.connect(folder / path.name)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return folder / path.name


def _is_short(path: Path) -> bool:
    with path.open("rb") as file:
        page_bytes, pages = _SIZES.unpack(file.read(_SIZES.size))
    return bool(path.stat().st_size < pages * (2**16 if page_bytes == 1 else page_bytes))


def _connect(path: Path) -> sqlite3.Connection:
    # An abandoned read is closed by whichever thread collects it.
    uri = f"{path.absolute().as_uri()}?immutable=1"
    database = sqlite3.connect(uri, uri=True, check_same_thread=False)
    # Nothing is written: this makes SQLite accept a file that is shorter than its header says.
    database.execute("PRAGMA writable_schema = ON")
    database.row_factory = sqlite3.Row
    return database


def _connections(database: sqlite3.Connection, counts: Counter[int]) -> list[Connection]:
    definitions = {}
    with suppress(sqlite3.DatabaseError):  # Humble and older have no such table.
        for row in database.execute("SELECT * FROM message_definitions"):
            if row["encoding"] in _FORMATS:
                definitions[row["topic_type"]] = MessageDefinition(
                    _FORMATS[row["encoding"]], row["encoded_message_definition"]
                )
    return [
        Connection(
            topic["id"],
            topic["name"],
            topic["type"],
            definitions.get(topic["type"], _NO_DEFINITION),
            topic.get("type_description_hash", ""),
            counts[topic["id"]],
            ConnectionExtRosbag2(
                topic["serialization_format"], parse_qos(topic.get("offered_qos_profiles", ""))
            ),
            None,
        )
        for topic in map(dict, database.execute("SELECT * FROM topics"))
    ]
