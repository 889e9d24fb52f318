from dataclasses import replace

import numpy as np
import pytest

from rgbd_seg_ros.bags.message_types import BagMessageTypes
from rgbd_seg_ros.camera.frames import Alignment, frame_from_pair
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import CameraTopics
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message

TYPES = BagMessageTypes()
TOPICS = CameraTopics("/color", "/depth", "/info", "Flip the switch.")
INTRINSICS = Intrinsics(50, 51, 31, 23)
COLOR = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def header(frame_id="rgb"):
    stamp = TYPES.build("builtin_interfaces/msg/Time", sec=1, nanosec=0)
    return TYPES.build("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)


def depth(shape=(48, 64), frame_id="rgb"):
    return image_message(TYPES, header(frame_id), np.full(shape, 1500, np.uint16), "16UC1")


INFO = camera_info_message(TYPES, header(), INTRINSICS, 64, 48)
GOOD = Pair(image_message(TYPES, header(), COLOR, "rgb8"), depth(), INFO)


@pytest.mark.parametrize("message", [depth(), depth((24, 32)), depth(frame_id="/rgb")])
def test_registered_depth_is_used_without_a_word(message, caplog):
    frame = frame_from_pair(replace(GOOD, depth=message), TOPICS, Alignment())
    assert (frame.depth == 1500).all()
    assert frame.intrinsics == INTRINSICS
    assert not caplog.text


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"depth": None}, "No depth is arriving on /depth. Flip the switch."),
        ({"depth": None, "nearest_offset": -0.7}, "0.700 s from its colour"),
        ({"depth": depth(frame_id="ir")}, "frame ir and colour in rgb"),
        ({"depth": depth((36, 64))}, "cannot show the same view. Flip the switch."),
        ({"depth": replace(depth(), encoding="mono8")}, "encoding 'mono8'"),
        ({"depth": depth(frame_id="ir"), "depth_info": INFO}, "/tf_static, or set depth_to_color"),
        ({"info": replace(INFO, distortion_model="equidistant", d=np.ones(4))}, "rectified images"),
        ({"info": replace(INFO, k=np.eye(3).ravel())}, "fit no lens"),
        ({"info": None}, "No CameraInfo has come on /info"),
        ({"info": replace(INFO, k=np.zeros(9), p=np.full(12, np.nan))}, "no calibration"),
        (
            {"color": replace(GOOD.color, header=header("")), "depth": depth(frame_id="ir")},
            "frame ir and colour in rgb",
        ),
    ],
)
def test_doubtful_depth_is_left_out_with_the_reason(change, reason, caplog):
    frame = frame_from_pair(replace(GOOD, **change), TOPICS, Alignment())
    assert frame.depth is None
    np.testing.assert_array_equal(frame.color, COLOR)
    (warning,) = caplog.messages
    assert reason in warning


def test_the_frame_check_can_be_overruled():
    pair = replace(GOOD, depth=depth(frame_id="ir"))
    assert frame_from_pair(pair, TOPICS, Alignment(assume_registered=True)).depth is not None


def test_a_rectified_topic_takes_its_intrinsics_from_p():
    pair = replace(GOOD, info=replace(INFO, p=INFO.p * 2))
    assert frame_from_pair(pair, TOPICS, Alignment()).intrinsics.fx == 50
    assert (
        frame_from_pair(pair, replace(TOPICS, color="/image_color_rect"), Alignment()).intrinsics.fx
        == 100
    )


def test_unusable_colour_is_an_error():
    with pytest.raises(InputError, match="colour image"):
        frame_from_pair(replace(GOOD, color=depth()), TOPICS, Alignment())
