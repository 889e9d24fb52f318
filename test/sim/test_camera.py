import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.sim.boxes import Material, box
from rgbd_seg_ros.sim.camera import look_at, render
from rgbd_seg_ros.sim.scene import build_scene
from rgbd_seg_ros.sim.shadows import Light

WIDTH, HEIGHT = 64, 48
CAMERA = Intrinsics(50, 50, 32, 24)
FLOOR, BALL, NOTHING = 2, 40, 255
BALL_CENTER, BALL_RADIUS = (0, 0, 0.7), 0.4


@pytest.fixture(scope="module")
def scene():
    grey, light = Material((200, 200, 200)), Light((0, 0, 3), (0.1, 0.1, 0), (1, 1, 1))
    floor = box("floor", grey, (-2, 2), (-2, 2), (-0.1, 0))
    ball = box("otherprop", grey, (-0.4, 0.4), (-0.4, 0.4), (0.3, 1.1), BALL_RADIUS)
    return build_scene([floor, ball], (light, light))


def points(frame, pose):
    fx, fy, cx, cy = frame.intrinsics.pinhole
    v, u = np.indices(frame.depth.shape)
    depth = np.where(frame.labels == NOTHING, np.nan, frame.depth)
    return (
        np.dstack([(u - cx) / fx * depth, (v - cy) / fy * depth, depth]) @ pose[:3, :3].T
        + pose[:3, 3]
    )


@given(
    st.builds(
        Intrinsics, st.floats(30, 70), st.floats(30, 70), st.floats(25, 40), st.floats(18, 30)
    ),
    st.tuples(st.floats(-1.5, 1.5), st.floats(-1.9, -1), st.floats(1.5, 3)),
    st.floats(-3, 3),
)
def test_depth_lies_on_the_labelled_surface(scene, intrinsics, position, roll):
    pose = look_at(position, BALL_CENTER)
    pose[:3, :3] = pose[:3, :3] @ cv2.Rodrigues(np.array([0, 0, roll]))[0]
    frame = render(scene, pose, intrinsics, WIDTH, HEIGHT)
    world = points(frame, pose)
    floor, ball = world[frame.labels == FLOOR], world[frame.labels == BALL]
    assert np.abs(floor[np.abs(floor).max(axis=1) < 1.99, 2]).max() < 1e-5
    assert np.abs(np.linalg.norm(ball - BALL_CENTER, axis=1) - BALL_RADIUS).max() < 1e-5
    assert np.array_equal(np.isinf(frame.depth), frame.labels == NOTHING)


def test_a_level_camera_sees_the_floor_below_and_x_to_its_right(scene):
    frame = render(scene, look_at((-0.6, -2, 0.7), (-0.6, 0, 0.7)), CAMERA, WIDTH, HEIGHT)
    assert frame.labels[[0, 47, 24, 24], [32, 32, 47, 17]].tolist() == [
        NOTHING,
        FLOOR,
        BALL,
        NOTHING,
    ]


def test_distortion_moves_things_as_opencv_projects_them(scene):
    lens = (-0.2, 0.05, 0.0, 0.0, 0.0)
    pose = look_at((-2, -4, 0.7), (-2, 0, 0.7))
    frame = render(scene, pose, Intrinsics(200, 200, 128, 96, distortion=lens), 256, 192)
    matrix = np.array([[200.0, 0, 128], [0, 200, 96], [0, 0, 1]])
    center = np.array([[2.0, 0, 4]])
    expected = cv2.projectPoints(center, np.zeros(3), np.zeros(3), matrix, np.array(lens))[0]
    assert np.argwhere(frame.labels == BALL).mean(axis=0)[::-1] == pytest.approx(
        expected.ravel(), abs=1
    )


def test_the_ball_casts_a_shadow(scene):
    pose = look_at((0, -2, 0.8), (0, 0, 0))
    frame = render(scene, pose, CAMERA, WIDTH, HEIGHT)
    distance = np.linalg.norm(points(frame, pose), axis=2)
    lit = (frame.labels == FLOOR) & (distance > 0.8) & (distance < 1.2)
    assert frame.color[distance < 0.25].mean() < 0.8 * frame.color[lit].mean()


def test_outlines_are_blended_in_colour_alone(scene):
    frame = render(scene, look_at((0, -2, 0.7), BALL_CENTER), CAMERA, WIDTH, HEIGHT)
    background = frame.color[frame.labels == NOTHING].any(axis=1)
    assert 0 < background.mean() < 0.05


def test_from_inside_a_box_all_is_dark(scene):
    frame = render(scene, look_at((0, 0, -0.05), (0, 1, -0.05)), CAMERA, 4, 3)
    assert not frame.color.any()
    assert not frame.depth.any()
