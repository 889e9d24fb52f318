"""A node under a lifecycle manager: in a namespace, remapped, on simulated time with no clock."""

import re
from pathlib import Path

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from node.harness import Camera, Viewer, call, messages_of, preset_topics, started, wait_for
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter

from rgbd_seg_ros.messages.images import labels_from_message
from rgbd_seg_ros.pipeline.settings import NodeSettings

NODE = "/robot/segmentation"
TOPICS = ["/odd/picture", "/odd/range", "/odd/calibration"]


@pytest.fixture(scope="module")
def process(segmenter):
    names = ("input/color", "input/depth", "input/camera_info", "__ns")
    rules = (f"{name}:={topic}" for name, topic in zip(names, [*TOPICS, "/robot"], strict=True))
    remaps = [word for rule in rules for word in ("-r", rule)]
    with started(*remaps, autostart=False, use_sim_time=True, modle="dcanet") as process:
        yield process
    assert process.exit_status() == 0


def change(peer, label, node=NODE):
    unknown, wanted = ({"transition": Transition(label=name)} for name in ("none", label))
    return call(peer, ChangeState, f"{node}/change_state", unknown, **wanted).success


def state(peer):
    return call(peer, GetState, f"{NODE}/get_state").current_state.label


def set_parameter(peer, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return call(peer, SetParameters, f"{NODE}/set_parameters", parameters=parameters).results[0]


def test_parameters_are_described_and_a_misspelt_one_is_named(peer, process):
    names = list(NodeSettings.model_fields)
    described = call(peer, DescribeParameters, f"{NODE}/describe_parameters", names=names)
    assert [entry.name for entry in described.descriptors if entry.description] == names
    assert described.descriptors[names.index("threads")].integer_range[0].to_value == 1024
    assert process.wait_to_say("unknown parameter modle")


def test_a_whole_life(peer, process, room, with_depth):
    assert state(peer) == "unconfigured"
    assert set_parameter(peer, "camera", "webcam").successful
    assert not change(peer, "configure")
    assert process.wait_to_say("no camera 'webcam'")
    assert set_parameter(peer, "camera", "auto").successful
    assert set_parameter(peer, "assume_registered", True).successful
    assert change(peer, "configure")
    assert "clean up" in set_parameter(peer, "detail", "fine").reason

    Camera(peer, preset_topics("/robot/known"))
    camera = Camera(peer, TOPICS)
    confidence = Viewer(peer, f"{NODE}/confidence", process)
    for _ in range(2):
        assert change(peer, "activate")
        messages = messages_of(room)
        messages[1].header.frame_id = "depth_frame"
        answer = confidence.answer(camera.wait_until_read(), messages)
        np.testing.assert_array_equal(labels_from_message(answer), with_depth.confidence)
        assert change(peer, "deactivate")
        wait_for(lambda: not any(map(peer.count_subscribers, TOPICS)))

    assert change(peer, "cleanup")
    assert set_parameter(peer, "detail", "fine").successful
    assert change(peer, "shutdown")
    assert state(peer) == "finalized"
    assert "Traceback" not in process.log


def test_memory_is_flat_over_many_lives(peer, room, segmenter):
    node = "/cycled/segmentation"  # The other tests' node is still there, and would answer too.

    def cycle():
        assert all(change(peer, step, node) for step in ("configure", "activate"))
        labels.answer(camera, messages_of(room))
        assert all(change(peer, step, node) for step in ("deactivate", "cleanup"))
        status = Path(f"/proc/{process.popen.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1000

    with started("-r", "__ns:=/cycled", autostart=False, camera="/cycled") as process:
        camera, labels = (
            Camera(peer, preset_topics("/cycled")),
            Viewer(peer, f"{node}/label", process),
        )
        megabytes = [cycle() for _ in range(8)]
    assert min(megabytes[-2:]) - max(megabytes[1:3]) < 16
