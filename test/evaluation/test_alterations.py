import numpy as np
import pytest
from planes import camera_for, plane_depth, wall_normal

from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.evaluation.alterations import ALTERATIONS, ZOOM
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


def test_a_mirrored_frame_is_what_its_intrinsics_would_see(frame):
    np.testing.assert_allclose(mirrored(frame).depth, wall(mirrored(frame).intrinsics, yaw=-20))
