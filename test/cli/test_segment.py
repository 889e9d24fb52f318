import resource
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from recordings import (
    COLOR,
    DEPTH,
    PERIOD,
    START,
    camera_events,
    numbered_frame,
    read_topic,
    run_sql,
    static_tf,
    write_ros1,
    write_ros2,
)
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.messages.images import labels_from_message
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.messages.types import stamp_of


@pytest.fixture(scope="module")
def expected(quick):
    segmenter = Segmenter(quick[1], "fast", "cpu", threads=1)
    frames = map(numbered_frame, range(6))
    return [segmenter(frame.color, frame.depth, frame.intrinsics) for frame in frames]


@pytest.fixture
def bag(tmp_path):
    return write_ros2(tmp_path / "bag", camera_events(6))


def topics_of(path):
    with AnyReader([path]) as reader:
        return {name: topic.msgcount for name, topic in reader.topics.items()}


def test_a_bag_gets_the_nodes_topics(command, quick, bag, expected):
    out = bag.with_name("out")
    assert "6 (6 with depth, 0 colour only, 0 unusable)" in command("segment", bag, out, *quick)
    counts = {name: 6 for name in OUTPUTS if name != "points"} | {"classes": 1, "label_info": 1}
    assert topics_of(out) == {f"/segmentation/{name}": count for name, count in counts.items()}
    for output, field in (("label", "labels"), ("confidence", "confidence")):
        images = read_topic(out, f"/segmentation/{output}")
        assert [each.header for each in images] == [each.header for each in read_topic(bag, COLOR)]
        for image, result in zip(images, expected, strict=True):
            np.testing.assert_array_equal(labels_from_message(image), getattr(result, field))
    assert "already exists" in command("segment", bag, out, *quick, status=1)


def test_input_is_kept_in_order_with_latched_topics(command, quick, tmp_path):
    ends = [(time, "/tf_static", static_tf("a", "b", 1)) for time in (START - 5, 2 * START)]
    bag, out = write_ros1(tmp_path / "old.bag", camera_events(3) + ends), tmp_path / "out"
    groups = ("--class-groups", "thing = *", "--confidence-threshold", 0.25)
    command("segment", bag, out, *quick, "--keep-input", "--topics", "all", *groups)
    with AnyReader([out]) as reader:
        messages = [(each.topic, time) for each, time, _ in reader.messages()]
        offered = {each.topic: each.ext.offered_qos_profiles for each in reader.connections}
    assert (messages[0], messages[-1]) == (("/segmentation/classes", START - 5), ends[1][1::-1])
    times = [START + n * PERIOD for n in range(3)]
    for topic in (COLOR, DEPTH, "/segmentation/points"):
        assert [time for name, time in messages if name == topic] == times
    assert {topic: qos[0].durability for topic, qos in offered.items() if qos} == dict.fromkeys(
        ("/tf_static", "/segmentation/classes", "/segmentation/label_info"),
        QosDurability.TRANSIENT_LOCAL,
    )
    (info,) = read_topic(out, "/segmentation/label_info")
    assert ([each.class_name for each in info.class_map], info.threshold) == (["thing"], 0.25)
    assert labels_from_message(read_topic(out, "/segmentation/confidence")[0]).min() == 255

    command("segment", out, tmp_path / "again", *quick, "--keep-input", "--topics", "label")
    again = topics_of(tmp_path / "again")
    assert (again["/segmentation/label"], again[COLOR]) == (3, 3)
    assert "/segmentation/points" not in again


def test_the_summary_accounts_for_every_frame(command, quick, tmp_path):
    events = camera_events(6)
    events[4][2].encoding = "nonsense"
    bag = write_ros2(tmp_path / "bag", events[:14] + events[15:17])
    run_sql(bag, "UPDATE messages SET data = x'0001' WHERE id = 8")
    said = command("segment", bag, tmp_path / "out", *quick)
    assert "6 (2 with depth, 2 colour only, 2 unusable)" in said
    assert (
        "2 colour only, first in frame 000004: Labelling from colour alone. The nearest depth"
        in said
    )
    assert "raise --max-time-offset" in said
    assert "1 unusable, first in frame 000001: The colour image has encoding 'nonsense'" in said
    labels = read_topic(tmp_path / "out", "/segmentation/label")
    assert [(stamp_of(label) - START) // PERIOD for label in labels] == [0, 3, 4, 5]


def test_the_status_says_when_most_frames_failed(command, quick, tmp_path):
    events = camera_events(10)
    for _, _, image in events[4::3]:
        image.encoding = "nonsense"
    bag = write_ros2(tmp_path / "bag", events)
    assert "Most frames failed" in command("segment", bag, tmp_path / "out", *quick, status=3)
    assert len(read_topic(tmp_path / "out", "/segmentation/label")) == 1


def test_nothing_is_written_if_nothing_can_be_labelled(command, quick, bag):
    said = command("segment", bag, bag.with_name("out"), *quick, "--color", DEPTH, status=1)
    assert "6 unusable" in said
    assert list(bag.parent.iterdir()) == [bag]


def test_an_image_pair_gives_pngs(command, quick, tmp_path, expected):
    frame, color, depth = numbered_frame(0), tmp_path / "a.png", tmp_path / "b.png"
    cv2.imwrite(str(color), frame.color[..., ::-1])
    cv2.imwrite(str(depth), frame.depth)
    files = ("--depth", depth, "--depth-scale", 1000, "--intrinsics", *frame.intrinsics.pinhole)
    command("segment", color, tmp_path / "out", *quick, *files, "--topics", "label,confidence")
    for output, pixels in (("label", expected[0].labels), ("confidence", expected[0].confidence)):
        written = cv2.imread(str(tmp_path / "out" / output / "a.png"), cv2.IMREAD_UNCHANGED)
        np.testing.assert_array_equal(written, pixels)
    assert "254,blue,#2828c8" in (tmp_path / "out/classes.csv").read_text()


@pytest.mark.parametrize("name", ["take %03d.mp4", "take.avi"])
def test_a_video_has_every_frame_at_the_cameras_rate(command, quick, bag, name):
    command("segment", bag, bag.with_name(name), *quick)
    video = cv2.VideoCapture(str(bag.with_name(name).rename(bag.with_name("v" + name[-4:]))))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == 6
    assert video.get(cv2.CAP_PROP_FPS) == pytest.approx(30.3, abs=0.1)


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("out", ["--topics", "labels"], "Use one of: all, label"),
        ("out.mcap", [], "into a folder"),
        ("out", ["--format", "png", "--keep-input"], "from a bag to a bag"),
        ("map.pcd", [], "into a folder"),
        ("out", ["--confidence-threshold", "nan"], "--confidence-threshold is nan"),
        ("out", ["--class-groups", "a = flor"], "--class-groups names 'flor'"),
        ("out", ["--depth", "/nope"], DEPTH),
        ("out", ["--depth-to-color", "1 2"], "Error: --depth-to-color is '1 2'"),
    ],
)
def test_wrong_options_are_explained(command, bag, output, options, cause):
    assert cause in command("segment", bag, bag.with_name(output), *options, status=1)


def start(*arguments, **options):
    words = [sys.executable, "-m", "rgbd_seg_ros", "segment", *map(str, arguments)]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_nothing(quick, tmp_path, stop, status):
    bag = write_ros2(tmp_path / "bag", camera_events(250))
    with start(bag, tmp_path / "out", *quick) as process:
        while not any(tmp_path.glob(".partial-*/out/*.db3")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == status
    assert list(tmp_path.iterdir()) == [bag]


@pytest.mark.parametrize("output", ["out", "out.mp4", "out.avi"])
def test_a_full_disk_leaves_nothing(command, quick, bag, expected, output):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000 if output == "out" else 1000, before[1]))
    try:
        said = command("segment", bag, bag.with_name(output), *quick, status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert "free space" in said
    assert list(bag.parent.iterdir()) == [bag]


def test_every_whole_frame_of_a_cut_db3_is_labelled(command, quick, tmp_path):
    bag = write_ros2(tmp_path / "bag", camera_events(4, (480, 640)))
    stored = (bag / "bag.db3").read_bytes()
    (bag / "bag.db3").write_bytes(stored[: int(0.8 * len(stored))])
    assert "cut short" in command("segment", bag, tmp_path / "out", *quick)
    labels = read_topic(tmp_path / "out", "/segmentation/label")
    assert [each.header for each in labels] == [each.header for each in read_topic(bag, COLOR)]
    assert len(labels) == 3
