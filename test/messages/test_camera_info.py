from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.bags.message_types import BagMessageTypes
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.messages.camera_info import (
    camera_info_message,
    exact_intrinsics,
    intrinsics_from_message,
)

LENS = (0.1, -0.2, 0.0, 0.0, 0.05)
CAMERA = Intrinsics(920, 910, 639.5, 359.5, distortion=LENS)
P = np.array([800.0, 0, 630, 0, 0, 790, 350, 0, 0, 0, 1, 0])


def info(camera=CAMERA, **changes):
    return replace(camera_info_message(BagMessageTypes(), None, camera, 1280, 720), **changes)


@given(st.tuples(*[st.floats(1, 5000)] * 4), st.sampled_from([(), LENS, (*LENS, 0.1, 0.2, 0.3)]))
def test_round_trip(pinhole, distortion):
    camera = Intrinsics(*pinhole, distortion=distortion)
    encoded = info(camera)
    assert intrinsics_from_message(encoded, 1280, 720) == camera
    assert len(encoded.d) == {"plumb_bob": 5, "rational_polynomial": 8}[encoded.distortion_model]


@pytest.mark.parametrize("count", [12, 14])
def test_thin_prism_and_tilt_are_kept_for_depth(count):
    camera = replace(CAMERA, distortion=(0.01,) * count)
    assert exact_intrinsics(info(camera), 1280, 720, rectified=False) == camera


def test_k_describes_the_raw_image_and_p_the_rectified():
    assert intrinsics_from_message(info(p=P), 1280, 720) == CAMERA
    rectified = intrinsics_from_message(info(p=P), 1280, 720, rectified=True)
    assert rectified == Intrinsics(800, 790, 630, 350)


@pytest.mark.parametrize("bad", [0.0, np.nan])
def test_k_and_p_stand_in_for_each_other(bad):
    assert intrinsics_from_message(info(k=np.full(9, bad), p=P), 1280, 720).fx == 800
    assert intrinsics_from_message(info(p=np.full(12, bad)), 1280, 720, rectified=True).fx == 920
    with pytest.raises(InputError, match="Calibrate"):
        intrinsics_from_message(info(k=np.full(9, bad), p=np.full(12, bad)), 1280, 720)


def test_roi_is_applied_before_binning():
    roi = replace(info().roi, x_offset=100, y_offset=40, width=600, height=400)
    camera = intrinsics_from_message(info(roi=roi, binning_x=2, binning_y=4), 300, 100)
    assert camera.pinhole == (460, 227.5, 269.75, 79.875)


@given(st.integers(64, 4000))
def test_a_resize_keeps_the_centre_and_the_field_of_view(width):
    height = width * 720 // 1280
    camera = intrinsics_from_message(info(), width, height)
    expected = (920 * width / 1280, 910 * height / 720, (width - 1) / 2, (height - 1) / 2)
    assert camera.pinhole == pytest.approx(expected)


@pytest.mark.parametrize("size", [(640, 480), (720, 1280), (1280, 704)])
def test_another_shape_is_refused(size):
    with pytest.raises(InputError, match="1280x720 image"):
        intrinsics_from_message(info(), *size)


def test_a_size_of_zero_is_taken_as_the_images():
    camera = intrinsics_from_message(info(width=0, height=0, d=np.empty(0)), 1280, 720)
    assert camera == Intrinsics(*CAMERA.pinhole)


@pytest.mark.parametrize(
    "changes", [{"d": np.full(5, np.nan)}, {"distortion_model": "equidistant"}]
)
def test_distortion_that_is_not_opencvs_is_left_out(changes):
    assert intrinsics_from_message(info(**changes), 1280, 720).distortion == ()
