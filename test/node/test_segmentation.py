"""One node, started with no settings before any camera, meets camera after camera."""

import signal
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from node.harness import TIMEOUT, Camera, Viewer, messages_of, preset_topics, started, wait_for
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rgbd_seg_ros.msg import ClassTable

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.core.nyudv2 import NYUDV2_INTRINSICS
from rgbd_seg_ros.evaluation.alterations import with_noise
from rgbd_seg_ros.messages.class_table import classes_from_message
from rgbd_seg_ros.messages.images import color_from_message, labels_from_message
from rgbd_seg_ros.node.publishers import LATCHED
from rgbd_seg_ros.outputs.picture import overlay


@pytest.fixture(scope="module")
def process(segmenter):
    with started() as process:
        process.wait_to_say("Waiting for a camera")
        assert process.said(f"Ready: dcanet, {segmenter.runtime}"), process.log
        yield process
    assert process.exit_status() == 0
    assert "Traceback" not in process.log


@pytest.fixture
def camera(peer, prefix, process):
    return Camera(peer, preset_topics(prefix)).wait_until_read()


@pytest.fixture
def confidence(peer, process):
    """Unlike the labels, confidence shows the slightest change of input."""
    return Viewer(peer, "/segmentation/confidence", process)


def equals(expected):
    return lambda image: np.array_equal(labels_from_message(image), expected.confidence)


def test_nyudv2_frames_come_back_with_the_segmenters_labels(
    sample_data, peer, process, camera, segmenter
):
    labels = Viewer(peer, "/segmentation/label", process)
    folder = sample_data / "nyudv2" / "test"
    for path in sorted(folder.glob("rgb/*.jpg"))[::131]:
        color = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        depth = cv2.imread(str(folder / "depth" / f"{path.stem}.jp2"), cv2.IMREAD_UNCHANGED)
        sent = messages_of(Frame(color, depth, NYUDV2_INTRINSICS))
        answer = labels.answer(camera, sent)
        assert (answer.header, answer.encoding) == (sent[0].header, "mono8")
        expected = segmenter(color, depth, NYUDV2_INTRINSICS).labels
        np.testing.assert_array_equal(labels_from_message(answer), expected)
    assert labels.messages


def test_a_still_scene_flickers_less_than_its_frames_alone(peer, process, camera, room, segmenter):
    labels, shown, alone = Viewer(peer, "/segmentation/label", process), [], []
    for n in range(6):
        frame = with_noise(room, gain=1, deviation=3, seed=n)
        messages = messages_of(frame, seconds=77)
        for message in messages:
            message.header.stamp.nanosec = n * 33_000_000
        shown.append(labels_from_message(labels.answer(camera, messages)))
        alone.append(segmenter(frame.color, frame.depth, frame.intrinsics).labels)
    flips_shown, flips_alone = (np.count_nonzero(np.diff(x[2:], axis=0)) for x in (shown, alone))
    assert flips_shown < 0.7 * flips_alone


def test_every_output_matches_the_segmenter(peer, process, camera, confidence, room, with_depth):
    assert equals(with_depth)(confidence.answer(camera, messages_of(room)))
    overlays = Viewer(peer, "/segmentation/overlay", process, qos=qos_profile_sensor_data)
    np.testing.assert_array_equal(
        color_from_message(overlays.answer(camera, messages_of(room))),
        overlay(room.color, with_depth.labels, with_depth.classes),
    )
    tables = Viewer(peer, "/segmentation/classes", process, ClassTable, LATCHED)
    assert classes_from_message(tables.wait_for(lambda: tables.messages)[0]) == with_depth.classes


@pytest.mark.parametrize(
    "driver", ["orbbec", "azure_kinect", "kinect_v2", "openni2", "oak", "zed", "zed_5_0", "gazebo"]
)
def test_finds_each_driver(driver, peer, prefix, confidence, room, with_depth):
    camera = Camera(peer, preset_topics(prefix, driver)).wait_until_read()
    assert equals(with_depth)(confidence.answer(camera, messages_of(room)))


def test_finds_a_lone_camera_of_any_names(peer, prefix, confidence, room, with_depth):
    camera = Camera(peer, [f"{prefix}/{name}" for name in ("picture", "range", "lens")])
    assert confidence.answer(camera, messages_of(room), equals(with_depth))


def test_a_missing_vision_msgs_is_named(process):
    assert bool(process.said("vision_msgs is not installed")) == (not find_spec("vision_msgs"))


def test_follows_a_driver_that_restarts_as_best_effort(
    peer, prefix, process, camera, confidence, room, with_depth
):
    assert confidence.answer(camera, messages_of(room))
    camera.close()
    restarted = Camera(peer, preset_topics(prefix), qos_profile_sensor_data).wait_until_read()
    assert confidence.answer(restarted, messages_of(room), equals(with_depth))
    assert len(process.wait_to_say("best effort")) == 1


def test_takes_camera_info_that_was_latched_earlier(peer, prefix, confidence, room, with_depth):
    color, depth, info = preset_topics(prefix)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    Camera(peer, [None, None, info], latched).publish(messages_of(room))
    camera = Camera(peer, [color, depth, None]).wait_until_read()
    assert confidence.answer(camera, messages_of(room), equals(with_depth))


def test_names_the_switch_once_and_takes_depth_that_comes_later(
    peer, prefix, process, confidence, room, with_depth, without_depth
):
    color, depth, info = preset_topics(prefix)
    camera = Camera(peer, [color, None, info]).wait_until_read()
    for _ in range(3):
        assert equals(without_depth)(confidence.answer(camera, messages_of(room)))
    (warning,) = process.wait_to_say(f"No depth for {color}")
    assert "align_depth.enable:=true" in warning
    camera.close()
    aligned = Camera(peer, [color, depth, info]).wait_until_read()
    assert confidence.answer(aligned, messages_of(room), equals(with_depth))


def test_faulty_depth_gives_labels_from_colour_and_the_reason(
    process, camera, confidence, room, with_depth, without_depth
):
    unregistered, undecodable, late, absent = (messages_of(room) for _ in range(4))
    unregistered[1].header.frame_id = "depth_frame"
    undecodable[1].encoding = "rgb8"
    late[1].header.stamp.nanosec += 700_000_000
    absent[1] = None
    for messages, reason in (
        (unregistered, "not registered"),
        (undecodable, "encoding 'rgb8'"),
        (late, "0.700 s from its colour image"),
        (absent, "There is no depth on"),
    ):
        confidence.answer(camera, messages, lambda _, reason=reason: process.said(reason))
        assert all(map(equals(without_depth), confidence.messages))
    assert confidence.answer(camera, messages_of(room), equals(with_depth))


def test_survives_a_loop_and_zero_stamps(process, camera, confidence, room, with_depth):
    for seconds in (500, 501, 7, 8):
        assert equals(with_depth)(confidence.answer(camera, messages_of(room, seconds)))
    unstamped = [messages_of(room, 0)[0], *messages_of(room)[1:]]
    assert confidence.answer(camera, unstamped, equals(with_depth))
    assert len(process.wait_to_say("paired by arrival")) == 1


def test_outlives_broken_images_and_a_change_of_size(process, camera, confidence, room, with_depth):
    assert confidence.answer(camera, messages_of(room))
    for field, value, reason in (
        ("height", 481, "cut or mislabelled"),
        ("width", 0, "is empty"),
        ("width", 2**32 - 1, "too large"),
        ("encoding", "%s {0}", "encoding '%s {0}'"),
    ):
        broken = messages_of(room)
        setattr(broken[0], field, value)
        camera.publish(broken)
        process.wait_to_say(reason)
    half = Frame(room.color[::2, ::2], room.depth[::2, ::2], room.intrinsics.scaled(0.5, 0.5))
    assert confidence.answer(camera, messages_of(half)).width == 320
    assert confidence.answer(camera, messages_of(replace(room, depth=half.depth))).width == 640
    assert equals(with_depth)(confidence.answer(camera, messages_of(room)))


def test_a_burst_ends_with_its_newest_frame_and_in_order(camera, confidence, room):
    assert confidence.answer(camera, messages_of(room))
    burst = [messages_of(room) for _ in range(30)]
    for messages in burst:
        camera.publish(messages)
    confidence.wait_for(lambda: confidence.under(burst[-1][0].header))
    seconds = [image.header.stamp.sec for image in confidence.messages]
    assert seconds == sorted(seconds)


def test_keeps_its_camera_when_a_second_appears(peer, prefix, process, camera, confidence, room):
    assert confidence.answer(camera, messages_of(room))
    others = [Camera(peer, preset_topics(f"/{name}")) for name in ("another", "third")]
    for _ in range(8):
        assert confidence.answer(camera, messages_of(room))
    camera.close()
    assert "/another/color/image_raw, /third/" in process.wait_to_say("several cameras")[-1]
    others[1].close()
    assert confidence.answer(others[0].wait_until_read(), messages_of(room))


STALLED_SUBSCRIBER = """
import signal, rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("stalled")
thawed = rclpy.task.Future()
def freeze(_):
    print(flush=True)
    signal.raise_signal(signal.SIGSTOP)
    thawed.set_result(None)
node.create_subscription(Image, "/segmentation/overlay", freeze, 5)
rclpy.spin_until_future_complete(node, thawed)
node.destroy_node()
"""


def test_a_frozen_reliable_subscriber_holds_nobody_up(camera, confidence, room, tmp_path):
    received = tmp_path / "received"
    with received.open("w") as output:
        command = [sys.executable, "-c", STALLED_SUBSCRIBER]
        stalled = subprocess.Popen(command, stdout=output)
    try:
        wait_for(lambda: confidence.answer(camera, messages_of(room)) and received.read_text())
        # More overlays than its queue and the shared memory hold.
        for _ in range(25):
            assert confidence.answer(camera, messages_of(room))
        stalled.send_signal(signal.SIGCONT)
        assert stalled.wait(TIMEOUT) == 0
    finally:
        stalled.kill()
        stalled.wait()
