from types import SimpleNamespace as Fields

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.camera.placement import Locator
from rgbd_seg_ros.camera.transforms import Transforms
from rgbd_seg_ros.core.errors import FaultKind
from rgbd_seg_ros.geometry.poses import parse_pose, pose_from
from rgbd_seg_ros.pipeline.settings import CameraSettings

SECOND = 10**9
OPTICAL = (-0.5, 0.5, -0.5, 0.5)
QUARTER_TURN = (0, 0, 0.5**0.5, 0.5**0.5)


def tree(*links, transforms=None, seconds=None):
    stamp = Fields(sec=0, nanosec=round((seconds or 0) * SECOND))

    def link(parent, child, xyz, quaternion=(0, 0, 0, 1)):
        transform = Fields(
            translation=Fields(**dict(zip("xyz", xyz, strict=True))),
            rotation=Fields(**dict(zip("xyzw", quaternion, strict=True))),
        )
        return Fields(
            header=Fields(frame_id=parent, stamp=stamp), child_frame_id=child, transform=transform
        )

    transforms = transforms or Transforms()
    transforms.add(Fields(transforms=[link(*each) for each in links]), static=seconds is None)
    return transforms


@given(st.tuples(*[st.floats(0.1, 1.8)] * 3))
def test_a_quaternion_is_the_rotation_that_opencv_gives(turn):
    angle = np.linalg.norm(turn)
    pose = pose_from([1, 2, 3, *np.sin(angle / 2) * np.array(turn) / angle, np.cos(angle / 2)])
    np.testing.assert_allclose(
        pose[:3], np.c_[cv2.Rodrigues(np.array(turn))[0], (1, 2, 3)], atol=1e-9
    )


def test_poses_chain_through_a_common_ancestor():
    transforms = tree(
        ("base", "/mount", (1, 0, 0), QUARTER_TURN),
        ("mount", "depth", (2, 0, 0)),
        ("/base", "colour", (0, 0, 5)),
    )
    np.testing.assert_allclose(transforms.between("depth", "colour") @ (1, 0, 0, 1), (1, 3, -5, 1))
    assert transforms.between("depth", "elsewhere") is None


def test_a_loop_or_a_broken_link_gives_no_pose():
    transforms = tree(
        ("a", "b", (1, 0, 0)), ("b", "a", (1, 0, 0)), ("a", "c", (0, 0, 0), (0, 0, 0, 0))
    )
    assert transforms.between("b", "c") is None


@pytest.mark.parametrize("text", ["0.025 0 0 0 0 0 1", " [2.5e-2, 0, 0,\t0, 0, 0, 1.0]\n"])
def test_a_typed_pose(text):
    assert parse_pose(text)[0].tolist() == [1, 0, 0, 0.025]


@pytest.mark.parametrize(
    "text", ["0,025 0 0 0 0 0 1", "0 0 0 0 0 0", "0 0 0 0 0 0 0", "nan 0 0 0 0 0 1", "x"]
)
def test_a_wrong_pose_is_refused(text):
    with pytest.raises(ValueError, match=r"seven numbers|float"):
        parse_pose(text)


def arm(*moments):
    """Its x is the time in seconds."""
    transforms = tree(("hand", "optical", (0, 0, 1), OPTICAL))
    for seconds in moments:
        tree(("base_link", "hand", (seconds, 0, 0)), transforms=transforms, seconds=seconds)
    return transforms


@given(st.floats(1, 2))
def test_a_moving_link_is_interpolated_to_the_stamp(seconds):
    pose = arm(1, 1.4, 2).between("optical", "base_link", round(seconds * SECOND))
    assert pose[:3, 3] == pytest.approx((seconds, 0, 1))


def test_stale_tf_places_nothing_and_says_so():
    locate = Locator(CameraSettings(), arm(1, 2), simulated=False)
    assert locate.needs_tf("optical")
    assert locate("optical", round(2.1 * SECOND)).mount[0, 3] == pytest.approx(2.1)
    stale = locate("optical", 9 * SECOND)
    assert (stale.mount, stale.faults[0].kind) == (None, FaultKind.BAD_TF)


def test_tf_starts_afresh_when_a_bag_loops():
    assert arm(50, 51, 1, 2).between("optical", "base_link", SECOND)[0, 3] == 1


@pytest.mark.parametrize(
    ("frame", "turn", "simulated", "axes", "body"),
    [
        ("camera_link", (0, 0, 0, 1), False, "auto", True),
        ("camera_link", (0, 0.26, 0, 0.966), False, "auto", True),
        ("rgb_camera_link", OPTICAL, False, "auto", False),
        ("camera_link", OPTICAL, True, "auto", False),
        ("camera_link", None, True, "auto", True),
        ("robot/link/rgbd_camera", None, False, "auto", True),
        ("camera_optical_frame", None, True, "auto", False),
        ("kinect_rgb", None, False, "auto", False),
        ("kinect_rgb", None, False, "body", True),
    ],
)
def test_a_body_frame_is_told_from_an_optical_one(frame, turn, simulated, axes, body):
    transforms = tree(("base_link", frame, (0, 0, 1), turn)) if turn else Transforms()
    placement = Locator(CameraSettings(image_axes=axes), transforms, simulated)(frame, SECOND)
    assert placement.body_axes == body
    if turn:  # The optical frame's y points down.
        assert placement.mount[2, 1] < -0.8
