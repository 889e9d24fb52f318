"""`rgbd-seg segment` beside the real node."""

import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from node.harness import Camera, Viewer, preset_topics, started
from rclpy.serialization import deserialize_message
from recordings import START, frame_events, write_ros2

from rgbd_seg_ros.bags.message_types import typestore
from rgbd_seg_ros.bags.recording import open_recording
from rgbd_seg_ros.core.depth import depth_in_millimetres
from rgbd_seg_ros.messages.outputs import OUTPUTS
from rgbd_seg_ros.node.messages import message_class

SETTINGS = {"confidence_threshold": 0.5, "mask_classes": "floor"}


def in_rclpy(data, typename):
    return deserialize_message(bytes(data), message_class(typename))


@pytest.fixture(scope="module")
def events(room):
    return frame_events(replace(room, depth=depth_in_millimetres(room.depth)), START)


@pytest.fixture(scope="module")
def offline(events, tmp_path_factory):
    """By topic, as ROS itself reads them."""
    bag = write_ros2(tmp_path_factory.mktemp("offline") / "bag", events)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SETTINGS.items()]
    segment = [sys.executable, "-m", "rgbd_seg_ros", "segment", bag, bag.with_name("out")]
    subprocess.run([*segment, "--topics=all", *options], check=True)
    with open_recording(bag.with_name("out")) as recording:
        known = [
            each.topic for each in recording.connections if find_spec(each.msgtype.split("/")[0])
        ]
        return {
            record.topic: in_rclpy(record.data, record.connection.msgtype)
            for record in recording.records(known)
        }


def test_every_output_equals_the_nodes(peer, prefix, events, offline):
    info, color, depth = (
        in_rclpy(typestore().serialize_cdr(message, message.__msgtype__), message.__msgtype__)
        for _, _, message in events
    )
    # The stamps then jump back, so the node forgets these frames, which the bag does not hold.
    later = deepcopy([color, depth, info])
    for message in later:
        message.header.stamp.sec += 100
    with started(**SETTINGS) as process:
        viewers = {
            name: Viewer(peer, f"/segmentation/{name}", process, message_class(output.typename))
            for name, output in OUTPUTS.items()
            if f"/segmentation/{name}" in offline
        }
        camera = Camera(peer, preset_topics(prefix)).wait_until_read()
        # What is sent during discovery may be labelled without its depth, and then has no points.
        viewers["points"].answer(camera, later)
        while not all(viewer.messages for viewer in viewers.values()):
            viewers["points"].answer(camera, later)
        camera.publish([color, depth, info])
        viewers["label"].wait_for(
            lambda: all(
                stamp_of(each.messages[-1]) == color.header.stamp for each in viewers.values()
            )
        )
    assert len(np.unique(offline["/segmentation/label"].data)) > 3
    for name, viewer in viewers.items():
        np.testing.assert_equal(
            fields(viewer.messages[-1]), fields(offline[f"/segmentation/{name}"]), name
        )


def stamp_of(message):
    return (message.markers[-1] if hasattr(message, "markers") else message).header.stamp


def fields(value):
    """So that NaN, which a segment without depth holds, equals itself."""
    if hasattr(value, "get_fields_and_field_types"):
        return {name: fields(getattr(value, name)) for name in value.get_fields_and_field_types()}
    return [*map(fields, value)] if isinstance(value, list) else np.asarray(value)
