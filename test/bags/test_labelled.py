import sqlite3
import tracemalloc
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from rgbd_seg_ros.bags import labelled
from rgbd_seg_ros.bags.labelled import LabelledBag, write_labelled_bag
from rgbd_seg_ros.bags.message_types import BagMessageTypes
from rgbd_seg_ros.bags.writer import new_bag
from rgbd_seg_ros.core.classes import ClassTable, SemanticClass
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.messages.class_table import class_table_message

CLASSES = ClassTable((SemanticClass(7, "cup", (1, 2, 3)), SemanticClass(0, "rest", (9, 8, 7))))


def frame(height=6, width=8, **changes):
    random = np.random.default_rng([height, width])
    made = LabelledFrame(
        random.integers(0, 256, (height, width, 3), np.uint8),
        random.integers(0, 2**16, (height, width), np.uint16),
        Intrinsics(100 + width, 100 + height, width / 2, height / 2),
        random.choice(np.array([0, 7, 255], np.uint8), (height, width)),
    )
    return replace(made, **changes)


@pytest.fixture
def path(tmp_path):
    write_labelled_bag(tmp_path / "bag", [frame(60, 80)] * 7, CLASSES)
    return tmp_path / "bag"


def rewritten(path, change):
    """A copy in which `change(topic, message)` replaces each message, or drops it with None."""
    with AnyReader([path]) as source, new_bag(path.with_name("copy")) as bag:
        for connection, stamp, data in source.messages():
            if message := change(connection.topic, source.deserialize(data, connection.msgtype)):
                bag.write(connection.topic, message, stamp)
    return path.with_name("copy")


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9), st.booleans()), min_size=1))
def test_frames_of_any_size_come_back_in_order(tmp_path_factory, shapes):
    frames = [frame(h, w) if has_depth else frame(h, w, depth=None) for h, w, has_depth in shapes]
    path = tmp_path_factory.mktemp("round") / "bag"
    write_labelled_bag(path, iter(frames), CLASSES)
    bag = LabelledBag(path)
    assert (len(bag), bag.classes) == (len(frames), CLASSES)
    for read, written in zip([*bag, *bag], frames * 2, strict=True):
        np.testing.assert_equal(vars(read), vars(written))


def test_float_depth_is_stored_as_millimetres(tmp_path):
    metres = np.array([[1.2346, 65.535, 65.6, np.nan, np.inf, -1, 1e38]], np.float32)
    write_labelled_bag(tmp_path / "bag", [frame(1, 7, depth=metres)], CLASSES)
    (read,) = LabelledBag(tmp_path / "bag")
    assert read.depth.tolist() == [[1235, 0, 0, 0, 0, 0, 0]]


def test_it_looks_like_a_realsense(path):
    streams = {}
    with AnyReader([path]) as bag:
        for connection, time, data in bag.messages():
            message = bag.deserialize(data, connection.msgtype)
            if header := getattr(message, "header", None):
                assert header.stamp.sec * 10**9 + header.stamp.nanosec == time
                key = connection.topic, getattr(message, "encoding", None), header.frame_id
                streams.setdefault(key, []).append(time)
    stamps, frame_id = [n * 200_000_000 for n in range(1, 8)], "camera_color_optical_frame"
    assert streams == {
        ("/camera/camera/color/image_raw", "rgb8", frame_id): stamps,
        ("/camera/camera/aligned_depth_to_color/image_raw", "16UC1", frame_id): stamps,
        ("/camera/camera/color/camera_info", None, frame_id): stamps,
        ("/ground_truth/label", "mono8", frame_id): stamps,
    }


def test_metadata_is_what_humble_parses(path):
    info = yaml.safe_load((path / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (info["version"], info["storage_identifier"]) == (8, "sqlite3")
    assert info["relative_file_paths"] == ["bag.db3"]
    topics = [each["topic_metadata"] for each in info["topics_with_message_count"]]
    offered = {each["name"]: yaml.safe_load(each["offered_qos_profiles"]) for each in topics}
    (latched,) = offered.pop("/ground_truth/classes")
    assert (latched["durability"], latched["reliability"]) == (1, 1)
    assert set(offered.values()) == {None}


def test_memory_does_not_grow_with_the_bag(tmp_path):
    one = frame(120, 160)
    tracemalloc.start()
    write_labelled_bag(tmp_path / "bag", [one] * 200, CLASSES)
    count = sum(1 for _ in LabelledBag(tmp_path / "bag"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200
    assert peak < 100 * one.color.nbytes


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": np.full((6, 8), 3, np.uint8)}, "id 3"),
        ({"labels": np.zeros((8, 6), np.uint8)}, "label image is 6x8"),
        ({"labels": np.zeros((6, 8), np.int64)}, "8-bit channel"),
        ({"depth": np.zeros((3, 4), np.uint16)}, "depth image is 4x3"),
        ({"depth": np.zeros((6, 8), np.uint8)}, "16-bit"),
        ({"depth": np.full((6, 8), 1500, np.float32)}, "seems to hold millimetres"),
        ({"color": np.zeros((6, 8), np.uint8)}, "RGB"),
    ],
)
def test_a_bad_frame_leaves_nothing_behind(tmp_path, changes, cause):
    with pytest.raises(DataError, match=f"Frame 2 .*{cause}"):
        write_labelled_bag(tmp_path / "bag", [frame(), frame(**changes)], CLASSES)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (sqlite3.OperationalError("full"), DataError)],
)
def test_an_interruption_leaves_nothing_behind(tmp_path, failure, raised):
    def frames():
        yield frame()
        raise failure

    with pytest.raises(raised):
        write_labelled_bag(tmp_path / "bag", frames(), CLASSES)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "count", "cause"), [("bag", 1, "exists"), ("new", 0, "no frames")]
)
def test_writing_is_refused(path, name, count, cause):
    with pytest.raises(DataError, match=cause):
        write_labelled_bag(path.with_name(name), [frame()] * count, CLASSES)
    assert list(path.parent.iterdir()) == [path]
    assert len(LabelledBag(path)) == 7


def test_a_wrong_path_is_explained(path):
    with pytest.raises(DataError, match="no bag at"):
        LabelledBag(path / "absent")
    with pytest.raises(DataError, match=f"Give one of: {path}"):
        LabelledBag(path.parent)


def test_a_path_can_hold_the_signs_of_a_uri(tmp_path):
    path = tmp_path / "50%41?" / "run #2"
    write_labelled_bag(path, [frame()], CLASSES)
    assert len(list(LabelledBag(path))) == 1
    assert sorted(file.name for file in path.iterdir()) == ["metadata.yaml", "run #2.db3"]
    assert list(tmp_path.iterdir()) == [path.parent]


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9])
def test_a_cut_file_is_explained(path, kept):
    data = (path / "bag.db3").read_bytes()
    (path / "bag.db3").write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(DataError, match="again"):
        list(LabelledBag(path))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE messages SET data = substr(data, 1, 99) WHERE id = 7",
        "DELETE FROM messages WHERE id > 9",
        "DELETE FROM messages WHERE id = 1",
    ],
)
def test_damaged_messages_are_explained(path, damage):
    with closing(sqlite3.connect(path / "bag.db3")) as database, database:
        database.execute(damage)
    with pytest.raises(DataError, match="again"):
        list(LabelledBag(path))


@pytest.mark.parametrize("topic", [labelled.LABEL_TOPIC, labelled.CLASSES_TOPIC])
def test_an_unlabelled_bag_is_explained(path, topic):
    with pytest.raises(DataError, match=f"not a labelled bag.*{topic}.*convert"):
        LabelledBag(rewritten(path, lambda name, message: None if name == topic else message))


@pytest.mark.parametrize(
    ("topic", "change", "cause"),
    [
        (labelled.LABEL_TOPIC, lambda m: replace(m, width=40, step=40, height=120), "40x120"),
        (labelled.COLOR_TOPIC, lambda m: None if m.header.stamp.sec else m, "Frame 5 .*stamp"),
        (
            labelled.CLASSES_TOPIC,
            lambda _: class_table_message(BagMessageTypes(), ClassTable(CLASSES.entries[1:])),
            "id 7",
        ),
    ],
)
def test_inconsistent_frames_are_refused(path, topic, change, cause):
    copy = rewritten(path, lambda name, message: change(message) if name == topic else message)
    with pytest.raises(DataError, match=cause):
        list(LabelledBag(copy))
