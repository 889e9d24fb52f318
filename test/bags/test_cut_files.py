"""A bag of real-size frames, cut anywhere, gives every message that is whole."""

import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import CompressionType, IndexType, Writer
from recordings import (
    COLOR,
    DEPTH,
    INFO,
    MCAP,
    PERIOD,
    START,
    camera_events,
    frame_events,
    numbered_frame,
    write_ros1,
    write_ros2,
)

from rgbd_seg_ros.bags.recording import open_recording

FRAMES = 5
TOPICS = [INFO, COLOR, DEPTH]


def noisy_events():
    """Noise makes each image's bytes its own, and all frames equally large once compressed."""
    random = np.random.default_rng(0)
    for number in range(FRAMES):
        frame = numbered_frame(number, (480, 640))
        for image in (frame.color, frame.depth):
            image[1:] = 0
            image[1::16] = random.integers(0, 256, image[1::16].shape)
            image[-1] = random.integers(0, 256, image[-1].shape)
        yield from frame_events(frame, START + number * PERIOD)


def ros2(**how):
    return lambda path, events: max(write_ros2(path, events, **how).iterdir(), key=os.path.getsize)


def ros1(compression=None):
    return lambda path, events: write_ros1(path.with_suffix(".bag"), events, compression)


def mcap(**how):
    """All frames in one chunk, or in none."""

    def write(path, events):
        with open_recording(write_ros2(path, events)) as source:
            writer, channels = Writer(f"{path}.mcap", chunk_size=2**26, **how), {}
            writer.start("ros2")
            for each in source.connections:
                schema = writer.register_schema(each.msgtype, "ros2msg", each.msgdef.data.encode())
                channels[each.topic] = writer.register_channel(each.topic, "cdr", schema)
            for record in source.records(TOPICS):
                writer.add_message(channels[record.topic], record.time, record.data, record.time)
            writer.finish()
        return path.with_suffix(".mcap")

    return write


FORMATS = {
    "db3": ros2(),
    "db3, zstd file": ros2(compression="file"),
    "db3, zstd messages": ros2(compression="message"),
    "mcap": ros2(storage=MCAP),
    "mcap, zstd file": ros2(storage=MCAP, compression="file"),
    "mcap, zstd messages": ros2(storage=MCAP, compression="message"),
    "mcap, zstd chunks": ros2(storage=MCAP, compression="storage"),
    "mcap, one chunk": mcap(compression=CompressionType.NONE),
    "mcap, one lz4 chunk": mcap(compression=CompressionType.LZ4),
    "mcap, no chunks": mcap(use_chunking=False, index_types=IndexType.NONE),
    "ros1": ros1(),
    "ros1, bz2": ros1("bz2"),
    "ros1, lz4": ros1("lz4"),
}


def messages(path, *, damaged=True):
    """Read together, which must agree with each topic alone and with the counts."""
    with open_recording(path) as recording:
        together = [(each.topic, each.time, each.data) for each in recording.records(TOPICS)]
        for topic in TOPICS:
            alone = [(each.topic, each.time, each.data) for each in recording.records([topic])]
            assert alone == [each for each in together if each[0] == topic]
        assert bool(recording.damage) == damaged
        return together, sum(each.msgcount for each in recording.connections)


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_anywhere_gives_every_whole_message(tmp_path, name):
    file = FORMATS[name](tmp_path / "run", list(noisy_events()))
    stored, (whole, count) = file.read_bytes(), messages(file, damaged=False)
    assert len(whole) == count == 3 * FRAMES
    # SQLite moves its first few rows, so a .db3 that is cut before that holds no whole one.
    least = 0.5 if "db3" in name else 0.25
    shares = np.random.default_rng(0).uniform(least, 1, 1 if "bz2" in name else 5)
    for size in sorted([len(stored) - 1, *(shares * len(stored)).astype(int)], reverse=True):
        os.truncate(file, size)
        got, count = messages(file)
        assert len(got) == count
        assert set(got) <= set(whole)
        # A block of a compressed stream, or a page, can end a little after its message.
        frames = int(FRAMES * size / len(stored) - 0.5)
        assert got[: 3 * frames] == whole[: 3 * frames]
        if name in ("mcap", "mcap, one chunk", "mcap, no chunks", "ros1"):
            assert got == [each for each in whole if stored.find(each[2], 0, size) >= 0]
        elif name == "db3":  # A row's start, with its stamp, lies apart from the rest of it.
            ends = [max(stored.find(data[:48]), stored.find(data[-16:])) for *_, data in whole]
            kept = [each for each, end in zip(whole, ends, strict=True) if end < size - 4096]
            assert set(kept) <= set(got)


@pytest.mark.parametrize("name", ["db3", "mcap, no chunks", "ros1"])
def test_a_file_that_ends_in_zeros_gives_the_frames_before_them(tmp_path, name):
    file = FORMATS[name](tmp_path / "run", list(noisy_events()))
    size, (whole, _) = file.stat().st_size, messages(file, damaged=False)
    os.truncate(file, int(0.7 * size))
    os.truncate(file, size)
    assert messages(file)[0][:9] == whole[:9]


def test_damage_inside_a_db3_costs_only_the_message_there(tmp_path):
    file = FORMATS["db3"](tmp_path / "run", list(noisy_events()))
    whole, _ = messages(file, damaged=False)
    with file.open("r+b") as opened:
        opened.seek(file.stat().st_size // 2)
        opened.write(bytes(8192))
    assert messages(file)[0] == whole[:7] + whole[8:]


def test_the_start_of_a_long_db3_is_read_though_the_pages_that_lead_to_it_are_lost(tmp_path):
    file = FORMATS["db3"](tmp_path / "run", camera_events(1))
    with closing(sqlite3.connect(file)) as database, database:
        rows = [(2, START + n, b"<%4d>" % n * 500) for n in range(1, 1001)]
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows)
    os.truncate(file, 200 * 4096)
    stored = file.read_bytes()
    expected = [data for _, _, data in rows if data in stored]
    assert len(expected) > 150
    assert [data for _, time, data in messages(file)[0] if time > START] == expected


@pytest.mark.parametrize("page_bytes", [512, 4096, 65536])
def test_rows_of_every_length_are_read_from_pages_as_sqlite_reads_them(tmp_path, page_bytes):
    file, random = FORMATS["db3"](tmp_path / "run", camera_events(1)), np.random.default_rng(0)
    lengths = [*range(page_bytes - 60, page_bytes - 30), *random.integers(0, 3 * page_bytes, 30)]
    with closing(sqlite3.connect(file)) as database:
        rows = [(1, n, random.bytes(length)) for n, length in enumerate(lengths)]
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows)
        database.executescript(f"PRAGMA page_size = {page_bytes}; VACUUM; CREATE TABLE last (x);")
    whole, _ = messages(file, damaged=False)
    os.truncate(file, file.stat().st_size - 1)
    assert messages(file)[0] == whole
