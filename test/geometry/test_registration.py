import cv2
import numpy as np
import pytest

from rgbd_seg_ros import Intrinsics
from rgbd_seg_ros.geometry.lens import pixel_rays
from rgbd_seg_ros.geometry.registration import register_depth
from rgbd_seg_ros.sim.camera import render
from rgbd_seg_ros.sim.room import room_scene, sweep_pose

MILD = (0.1, -0.2, 0.001, -0.002, 0.08)
WIDE = (0.6, 0.2, 0.0001, 0.0001, 0.01, 0.94, 0.35, 0.05)
PRISM = (*WIDE, 0.03, -0.01, -0.02, 0.005)
TILTED = (*MILD, 0, 0, 0, 0.05, -0.01, -0.04, 0.005, 0.15, -0.2)


@pytest.mark.parametrize("lens", [WIDE, PRISM, (*PRISM, 0.04, -0.07)])
def test_rays_project_back_to_their_pixels_through_a_wide_lens(lens):
    camera = Intrinsics(50, 51, 32, 29, distortion=lens)
    rays = pixel_rays(camera, 58, 64).reshape(-1, 2).astype(float)
    matrix = np.array([[50.0, 0, 32], [0, 51, 29], [0, 0, 1]])
    pixels, _ = cv2.projectPoints(
        np.c_[rays, np.ones(len(rays))], np.zeros(3), np.zeros(3), matrix, np.array(lens)
    )
    np.testing.assert_allclose(
        pixels.reshape(58, 64, 2), np.indices((58, 64))[::-1].transpose(1, 2, 0), atol=0.01
    )


@pytest.mark.parametrize(
    ("depth_camera", "lens"),
    [
        (Intrinsics(192, 192, 159, 119), ()),
        (Intrinsics(192, 190, 161, 122, distortion=MILD), MILD),
        (Intrinsics(290, 290, 159, 119), (-0.35, 0, 0, 0, 0)),
        (Intrinsics(192, 190, 161, 122, distortion=PRISM), TILTED),
    ],
)
def test_registered_depth_is_what_the_colour_camera_would_measure(depth_camera, lens):
    pose = np.eye(4)
    pose[:3] = np.c_[cv2.Rodrigues(np.array([0.03, -0.02, 0.01]))[0], (0.08, -0.01, 0.02)]
    camera = Intrinsics(400, 402, 158, 121, distortion=lens)
    depth = render(room_scene(), sweep_pose(0) @ pose, depth_camera, 320, 240).depth
    registered = register_depth(depth, depth_camera, pose, camera, (240, 320))
    height, width = registered.shape
    truth = render(
        room_scene(), sweep_pose(0), camera.scaled(width / 320, height / 240), width, height
    )
    valid = registered > 0
    error = abs(registered - truth.depth)[valid]
    assert valid.mean() > 0.97
    assert np.median(error) < 0.01
    assert (error < 0.05).mean() > 0.94


def test_what_only_the_colour_camera_sees_is_a_hole_and_the_nearer_surface_wins():
    camera, pose = Intrinsics(100, 100, 49.5, 49.5), np.eye(4)
    pose[0, 3] = 0.1
    depth = np.full((100, 100), 5, np.float32)
    depth[:, 40:60] = 1
    row = register_depth(depth, camera, pose, camera, (100, 100))[50]
    assert row.tolist() == [0] * 2 + [5] * 40 + [0] * 8 + [1] * 20 + [5] * 30
