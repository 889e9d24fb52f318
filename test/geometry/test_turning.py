import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros import Frame, Intrinsics
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.geometry.poses import pose_from, values_of
from rgbd_seg_ros.geometry.turning import turn_frame, turn_image


def world_points(frame):
    rays = np.dstack([pixel_rays(frame.intrinsics, *frame.size), np.ones(frame.size)])
    return (rays * frame.depth[..., None]) @ frame.mount[:3, :3].T


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, -90])
def test_every_point_stays_where_it_is(degrees):
    lens = (0.1, -0.02, 0.01, -0.02, 0, 0, 0, 0, 0.01, 0.002, -0.02, 0.003, 0.004, -0.006)
    depth = np.random.default_rng(0).uniform(1, 3, (12, 20)).astype(">f4")
    camera = Intrinsics(21, 23, 8, 7, distortion=lens)
    frame = Frame(
        np.zeros((12, 20, 3), np.uint8), depth, camera, mount=pose_from([0] * 3 + [0.5] * 4)
    )
    np.testing.assert_allclose(
        world_points(turn_frame(frame, degrees)),
        turn_image(world_points(frame), degrees),
        atol=1e-3,
    )


@given(st.tuples(*[st.floats(-3.2, 3.2)] * 3))
def test_a_pose_survives_its_seven_numbers(turn):
    pose = np.eye(4)
    pose[:3] = np.c_[cv2.Rodrigues(np.array(turn))[0], turn]
    np.testing.assert_allclose(pose_from(values_of(pose)), pose, atol=1e-9)
    assert values_of(pose)[-1] >= 0
