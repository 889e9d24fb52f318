import numpy as np
import pytest
from planes import camera_for, plane_depth, wall_normal

from rgbd_seg_ros import UNLABELLED
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.evaluation.alterations import ALTERATIONS, ZOOM, turned
from rgbd_seg_ros.evaluation.multi_scale import mirrored

SIZE = (480, 640)


def wall(camera, yaw=20):
    return plane_depth(camera, SIZE, wall_normal(yaw, 10), 2.0)[0, 0].numpy()


@pytest.fixture
def frame():
    camera = camera_for(SIZE, 500)
    return LabelledFrame(np.zeros((*SIZE, 3), "u1"), wall(camera), camera, np.zeros(SIZE, "u1"))


def test_a_zoomed_frame_is_what_its_intrinsics_would_see(frame):
    zoomed = ALTERATIONS["zoom"](frame)
    assert zoomed.intrinsics.fx == pytest.approx(500 * ZOOM)
    np.testing.assert_allclose(zoomed.depth, wall(zoomed.intrinsics), rtol=1e-3)
    assert ALTERATIONS["zoom-fixed-focal"](frame).intrinsics == frame.intrinsics


@pytest.mark.parametrize(
    ("name", "size"), [("hd", (720, 1280)), ("wide", SIZE), ("no-border", SIZE)]
)
def test_so_is_a_frame_through_any_other_lens(frame, name, size):
    altered = ALTERATIONS[name](frame)
    expected = plane_depth(altered.intrinsics, size, wall_normal(20, 10), 2.0)[0, 0].numpy()
    seen = altered.labels != UNLABELLED
    assert seen.mean() == pytest.approx(0.65**2 if name == "wide" else 1, abs=0.01)
    np.testing.assert_allclose(altered.depth[seen], expected[seen], rtol=2e-3)


def test_a_turned_camera_sees_the_wall_turned(frame):
    altered = turned(frame, (0, 20, 0))
    seen = altered.labels != UNLABELLED
    np.testing.assert_allclose(altered.depth[seen], wall(frame.intrinsics, yaw=0)[seen], rtol=2e-3)


def test_stereo_depth_has_holes_and_noise_and_is_the_same_each_time(frame):
    depth = ALTERATIONS["stereo"](frame).depth
    assert (depth == 0).mean() == pytest.approx(0.2, abs=0.01)
    assert np.std(((depth - frame.depth) / frame.depth**2)[depth > 0]) == pytest.approx(0.01, 0.2)
    np.testing.assert_array_equal(ALTERATIONS["stereo"](frame).depth, depth)


def test_a_mirrored_frame_is_what_its_intrinsics_would_see(frame):
    np.testing.assert_allclose(mirrored(frame).depth, wall(mirrored(frame).intrinsics, yaw=-20))
