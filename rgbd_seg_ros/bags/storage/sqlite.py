""".db3 files. rosbags' reader refuses a cut one, misses a crashed one's log, and ?, # and %."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection

from rgbd_seg_ros.bags.storage.base import DEFINITION_FORMATS, Messages, Storage, ros2_connection
from rgbd_seg_ros.bags.storage.sqlite_pages import Pages

Rows = list[Sequence[Any]]


def open_sqlite(path: Path, scratch: Path) -> Storage:
    path = _with_log_applied(path, scratch)

    def read(ids: Collection[int]) -> Messages:
        query = (
            f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN "
            f"({', '.join('?' * len(ids))}) ORDER BY timestamp"
        )
        count = 0
        try:
            with closing(_connect(path)) as database:
                for row in database.execute(query, list(ids)):
                    count += 1
                    yield row
        except sqlite3.DatabaseError:
            # SQLite stops before the damage, at a row that depends on the topics asked for.
            yield from islice(_from_pages(path).read(ids), count, None)
            raise

    with path.open("rb") as file:
        cut = Pages(file).is_cut
    with suppress(sqlite3.DatabaseError), closing(_connect(path)) as database:
        if not cut:
            counts = Counter(id_ for (id_,) in database.execute("SELECT topic_id FROM messages"))
            topics, definitions = database.execute("SELECT * FROM topics").fetchall(), []
            with suppress(sqlite3.OperationalError):  # Humble and older have no such table.
                definitions = database.execute("SELECT * FROM message_definitions").fetchall()
            return Storage(_connections(topics, definitions, counts), read)
    return _from_pages(path)


def _from_pages(path: Path) -> Storage:
    """A page does not name its table, but each table's rows have a look of their own."""
    topics: Rows = []
    definitions: Rows = []
    messages = []
    with path.open("rb") as file:
        for offset, row in Pages(file).rows():
            if list(map(type, row)) == [int, int, int, bytes]:
                messages.append((row[2], row[0], row[1], offset))
            elif row[3:4] == ["cdr"]:
                topics.append(row)
            elif len(row) > 3 and row[2] in DEFINITION_FORMATS:
                definitions.append(row)
    messages.sort()

    def read(ids: Collection[int]) -> Messages:
        with path.open("rb") as file:
            pages = Pages(file)
            yield from ((id_, t, pages.row(at)[3]) for t, _, id_, at in messages if id_ in ids)

    counts = Counter(id_ for _, _, id_, _ in messages)
    return Storage(_connections(topics, definitions, counts), read, cut=True)


def _connections(topics: Rows, definitions: Rows, counts: Counter[int]) -> list[Connection]:
    known = {name: (encoding, text.encode()) for _, name, encoding, text, *_ in definitions}
    return [
        ros2_connection(*row[:6], definition=known.get(row[2], ("", b"")), count=counts[row[0]])
        for row in topics
    ]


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


def _connect(path: Path) -> sqlite3.Connection:
    # An abandoned read is closed by whichever thread collects it.
    uri = f"{path.absolute().as_uri()}?immutable=1"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)
