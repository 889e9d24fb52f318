from dataclasses import replace

import numpy as np
import pytest

from rgbd_seg_ros.bags.message_types import BagMessageTypes
from rgbd_seg_ros.camera.frames import FrameDecoder
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import CameraTopics
from rgbd_seg_ros.camera.transforms import Transforms
from rgbd_seg_ros.core.depth import depth_in_metres
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.messages.camera_info import camera_info_message
from rgbd_seg_ros.messages.images import image_message
from rgbd_seg_ros.pipeline.settings import CameraSettings

TYPES = BagMessageTypes()
TOPICS = CameraTopics("/color", "/depth", "/info", "Flip the switch.")
INTRINSICS = Intrinsics(50, 51, 31, 23)
COLOR = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def header(frame_id="rgb"):
    stamp = TYPES.build("builtin_interfaces/msg/Time", sec=1, nanosec=0)
    return TYPES.build("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)


def decoded(pair, topics=TOPICS, **settings):
    return FrameDecoder(topics, CameraSettings(**settings), Transforms())(pair)


def depth(shape=(48, 64), frame_id="rgb", value=1500):
    return image_message(TYPES, header(frame_id), np.full(shape, value, np.uint16), "16UC1")


INFO = camera_info_message(TYPES, header(), INTRINSICS, 64, 48)
GOOD = Pair(image_message(TYPES, header(), COLOR, "rgb8"), depth(), INFO)


@pytest.mark.parametrize("message", [depth(), depth((24, 32)), depth(frame_id="/rgb")])
def test_registered_depth_is_used_without_a_word(message):
    frame = decoded(replace(GOOD, depth=message))
    assert (frame.depth == 1500).all()
    assert frame.intrinsics == INTRINSICS
    assert not frame.faults


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"depth": None}, "no depth on /depth now. Flip the switch."),
        ({"depth": None, "nearest_offset": -0.7}, "0.700 s from its colour"),
        ({"depth": depth(frame_id="ir")}, "frame ir and colour in rgb"),
        ({"depth": depth((36, 64))}, "cannot show the same view. Flip the switch."),
        ({"depth": replace(depth(), encoding="mono8")}, "encoding 'mono8'"),
        ({"depth": depth(frame_id="ir"), "depth_info": INFO}, "/tf_static, or in depth_to_color"),
        ({"info": replace(INFO, distortion_model="equidistant", d=np.ones(4))}, "rectified images"),
        ({"info": replace(INFO, k=np.eye(3).ravel())}, "fit no lens"),
        ({"info": None}, "no CameraInfo on /info"),
        ({"info": replace(INFO, k=np.zeros(9), p=np.full(12, np.nan))}, "no calibration"),
        (
            {"color": replace(GOOD.color, header=header("")), "depth": depth(frame_id="ir")},
            "frame ir and colour in rgb",
        ),
    ],
)
def test_doubtful_depth_is_left_out_with_the_reason(change, reason):
    frame = decoded(replace(GOOD, **change))
    assert frame.depth is None
    np.testing.assert_array_equal(frame.color, COLOR)
    (fault,) = frame.faults
    assert reason in str(fault)


def test_the_frame_check_can_be_overruled():
    pair = replace(GOOD, depth=depth(frame_id="ir"))
    assert decoded(pair, assume_registered=True).depth is not None


def test_a_rectified_topic_takes_its_intrinsics_from_p():
    pair = replace(GOOD, info=replace(INFO, p=INFO.p * 2))
    assert decoded(pair).intrinsics.fx == 50
    assert decoded(pair, replace(TOPICS, color="/image_color_rect")).intrinsics.fx == 100


def test_unusable_colour_is_an_error():
    with pytest.raises(InputError, match="colour image"):
        decoded(replace(GOOD, color=depth()))


def test_a_d405s_colour_keeps_its_distortion():
    pair = replace(GOOD, info=replace(INFO, d=np.array([-0.05, 0.06, 0, 0, 0])))
    frame = decoded(pair, replace(TOPICS, color="/color/image_rect_raw"))
    assert frame.intrinsics.distortion[:2] == (-0.05, 0.06)


@pytest.mark.parametrize("scale", ["auto", 1000, 5000, 10000])
def test_depth_scales_and_saturated_depth_is_a_hole(scale):
    values = np.full((48, 64), 2.5 * (1000 if scale == "auto" else scale), np.uint16)
    values[:9] = 65535
    pair = replace(GOOD, depth=image_message(TYPES, header(), values, "16UC1"))
    metres = depth_in_metres(decoded(pair, depth_scale=scale).depth)
    assert (metres[:9] == 0).all()
    assert metres[9:] == pytest.approx(2.5)


def test_float_millimetres_need_their_scale():
    pair = replace(
        GOOD, depth=image_message(TYPES, header(), np.full((48, 64), 2500, "f4"), "32FC1")
    )
    assert "median of 2500 m" in str(*decoded(pair).faults)
    assert decoded(pair, depth_scale=1000).depth == pytest.approx(2.5)


@pytest.mark.parametrize(("value", "median"), [(12500, "12.5 m"), (25000, "25 m")])
def test_an_implausible_range_is_named_and_gives_no_cloud_unless_it_is_meant(value, median):
    pair = replace(GOOD, depth=depth(value=value))
    assert decoded(pair).depth is None
    assert f"{median}, which is implausible. Set depth_scale" in str(*decoded(pair).faults)
    assert (decoded(pair, depth_scale=1000).depth == value).all()


def test_cropped_colour_gets_its_part_of_a_wider_depth_image():
    wide, crop = Intrinsics(400, 400, 319.5, 179.5), Intrinsics(280, 280, 124.5, 124.5)
    metres = np.tile(2 + (np.arange(640, dtype="f4") - wide.cx) / wide.fx, (360, 1))
    pair = Pair(
        image_message(TYPES, header(), np.zeros((250, 250, 3), np.uint8), "rgb8"),
        image_message(TYPES, header(), metres, "32FC1"),
        camera_info_message(TYPES, header(), crop, 250, 250),
        depth_info=camera_info_message(TYPES, header(), wide, 640, 360),
    )
    expected = np.tile(2 + (np.arange(250) - crop.cx) / crop.fx, (250, 1))
    np.testing.assert_allclose(decoded(pair).depth, expected, atol=0.005)


def test_a_faults_identity_is_its_cause_and_not_its_text():
    late, later, absent = (
        decoded(replace(GOOD, depth=None, nearest_offset=offset)).faults[0]
        for offset in (0.1, 7, None)
    )
    assert late.key == later.key != absent.key
    assert "raise MAX_TIME_OFFSET." in late.message(str.upper)
