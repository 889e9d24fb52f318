import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, render_room, sweep_pose

SMALL = SIM_INTRINSICS.scaled(1 / 8, 1 / 8), 80, 60


def test_the_default_view_shows_a_furnished_room():
    frame = render_room()
    assert (frame.color.shape, frame.color.dtype) == ((480, 640, 3), np.uint8)
    assert (frame.depth.shape, frame.depth.dtype) == ((480, 640), np.float32)
    seen = {each.name for each in NYUDV2_CLASSES if (frame.labels == each.id).sum() > 1000}
    assert seen >= {"wall", "floor", "sofa", "table", "chair", "bookshelf", "picture", "window"}
    assert 80 < frame.color.mean() < 180


@given(st.floats(0, 1))
def test_every_view_of_the_sweep_is_whole_and_clear(phase):
    frame = render_room(*SMALL, phase)
    assert np.isin(frame.labels, NYUDV2_CLASSES.ids).all()
    assert 1 < frame.depth.min() < frame.depth.max() < 6
    assert np.abs(sweep_pose(phase + 0.001) - sweep_pose(phase)).max() < 0.01


def test_the_sweep_is_a_loop():
    np.testing.assert_equal(vars(render_room(*SMALL, 0)), vars(render_room(*SMALL, 1)))
    assert (render_room(*SMALL, 0.25).labels != render_room(*SMALL, 0).labels).mean() > 0.3
