import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import (
    COLOR,
    INFO,
    MCAP,
    camera_events,
    first_pixels,
    read_topic,
    run_sql,
    write_ros1,
    write_ros2,
)

from rgbd_seg_ros.bags.decoding import decode
from rgbd_seg_ros.bags.recording import open_recording
from rgbd_seg_ros.core.errors import DataError

EVENTS = camera_events(12)
HUMBLE = """
DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;
ALTER TABLE topics DROP COLUMN type_description_hash;
"""


def only_file(bag):
    (bag / "metadata.yaml").unlink()
    return next(bag.iterdir())


def splits(path, **kind):
    path.mkdir()
    for number in range(12):
        file = only_file(
            write_ros2(path.with_name(f"run_{number}"), EVENTS[3 * number :][:3], **kind)
        )
        file.rename(path / file.name)
    return path


def with_metadata(path, text):
    (path / "metadata.yaml").write_text(text)
    return path


def listed_splits(path):
    names = [f"run_{number}.db3" for number in range(12)]
    text = f"rosbag2_bagfile_information: {{relative_file_paths: {names}, message_count: 36}}"
    return with_metadata(splits(path), text)


def ros1_splits(path):
    path.mkdir()
    for number in range(12):
        write_ros1(path / f"run_{number}.bag", EVENTS[3 * number :][:3])
    return path


KINDS = {
    "db3": lambda path: write_ros2(path, EVENTS),
    "humble": lambda path: run_sql(write_ros2(path, EVENTS), HUMBLE),
    "mcap": lambda path: write_ros2(path, EVENTS, MCAP),
    "bare mcap with zstd chunks": lambda path: only_file(write_ros2(path, EVENTS, MCAP, "storage")),
    "zstd file": lambda path: write_ros2(path, EVENTS, compression="file"),
    "bare zstd file": lambda path: only_file(write_ros2(path, EVENTS, compression="file")),
    "bare zstd messages": lambda path: only_file(write_ros2(path, EVENTS, compression="message")),
    "metadata file": lambda path: write_ros2(path, EVENTS) / "metadata.yaml",
    "cut metadata": lambda path: with_metadata(write_ros2(path, EVENTS), "rosbag2_bagfile_inf"),
    "splits": listed_splits,
    "splits with no metadata": splits,
    "zstd splits with no metadata": lambda path: splits(path, storage=MCAP, compression="file"),
    "ros1": lambda path: write_ros1(path.with_suffix(".bag"), EVENTS),
    "ros1 bz2": lambda path: write_ros1(path.with_suffix(".bag"), EVENTS, "bz2"),
    "ros1 splits": ros1_splits,
}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_reads_alike_and_is_left_alone(tmp_path, kind):
    (tmp_path / "made").mkdir()
    made = KINDS[kind](tmp_path / "made/bag").relative_to(tmp_path / "made")
    folder = (tmp_path / "made").rename(tmp_path / "100%41 #2?")
    before = contents(folder)
    with open_recording(folder / made) as recording:
        side_by_side = zip(recording.records([COLOR]), recording.records([INFO]), strict=True)
        colors, infos = zip(*((decode(a), decode(b)) for a, b in side_by_side), strict=True)
        assert recording.counts("sensor_msgs/msg/Image")[COLOR] == 12
        assert not recording.damage
    assert first_pixels(colors) == list(range(12))
    assert (infos[0].k[0], infos[0].header) == (64, EVENTS[0][2].header)
    assert contents(folder) == before


@pytest.fixture(scope="module", params=["db3", "mcap", "db3.zstd", "bag", "lz4.bag"])
def whole(request, tmp_path_factory):
    path, kind = tmp_path_factory.mktemp("whole") / "run", request.param
    events = camera_events(40, (120, 160))
    if kind.endswith("bag"):
        return write_ros1(path.with_suffix(".bag"), events, kind[:-4])
    how = {"db3": {}, "mcap": {"storage": MCAP}, "db3.zstd": {"compression": "file"}}[kind]
    return only_file(write_ros2(path, events, **how))


def cut(file, share):
    copy, data = file.with_name(f"cut{''.join(file.suffixes)}"), file.read_bytes()
    copy.write_bytes(data[: int(len(data) * share)])
    return copy


def test_a_cut_file_gives_what_is_whole(whole):
    with open_recording(cut(whole, 0.7)) as recording:
        numbers = first_pixels(map(decode, recording.records([COLOR])))
        assert ["cut short" in problem for problem in recording.damage.values()] == [True]
    assert numbers == list(range(len(numbers)))
    assert 20 <= len(numbers) < 40


@given(share=st.floats(0, 0.999))
def test_a_cut_anywhere_gives_a_start_or_the_repair(whole, share):
    try:
        with open_recording(cut(whole, share)) as recording:
            numbers, told = first_pixels(map(decode, recording.records([COLOR]))), recording.damage
    except DataError as error:
        numbers, told = [], "recover" in str(error) or "reindex" in str(error)
    assert numbers == list(range(len(numbers)))
    assert told


def test_a_crashed_recorders_log_is_read_and_left_alone(tmp_path):
    bag, crashed = write_ros2(tmp_path / "run", EVENTS), tmp_path / "crashed"
    with closing(sqlite3.connect(only_file(bag))) as recorder:
        recorder.executescript(
            "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp * 2, data FROM messages;"
        )
        shutil.copytree(bag, crashed)
    before = contents(crashed)
    assert first_pixels(read_topic(crashed, COLOR)) == 2 * list(range(12))
    assert contents(crashed) == before


def test_a_missing_split_is_told_and_the_rest_is_read(tmp_path):
    bag = listed_splits(tmp_path / "bag")
    (bag / "run_3.db3").unlink()
    with open_recording(bag) as recording:
        assert len(list(recording.records([COLOR]))) == 11
        assert list(recording.damage) == [bag / "run_3.db3"]


def test_unrelated_bags_are_not_joined(tmp_path):
    for name in ("kitchen.bag", "hall.bag"):
        write_ros1(tmp_path / name, EVENTS[:3])
    with pytest.raises(DataError, match=r"several bags.*hall\.bag, .*kitchen\.bag"):
        read_topic(tmp_path, COLOR)
