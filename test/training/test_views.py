import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planes import camera_for, plane_depth, wall_normal
from tiny import CLASSES, block_frame

from rgbd_seg_ros import UNLABELLED
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.geometry.pinhole import rays
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.system.progress import untracked
from rgbd_seg_ros.training.augmentation import degrade_color, degrade_depth, draw_views
from rgbd_seg_ros.training.dataset import held_out, read_splits, stack_frames
from rgbd_seg_ros.training.recipe import Augmentation, Recipe

WILD = Augmentation(zoom=(0.6, 2), roll_degrees=30, flip=True)


def views(frame, settings, count=4, square=False):
    network = Network(ModelConfig())
    network.color_cell, network.depth_cell = 4, 4
    frames = stack_frames([frame] * count, count, CLASSES, torch.device("cpu"))
    return network, draw_views(frames, network, "balanced", settings, square=square)


@given(
    seed=st.integers(0, 99), size=st.sampled_from([(480, 640), (360, 640)]), square=st.booleans()
)
def test_intrinsics_follow_every_zoom_shift_roll_and_flip(seed, size, square):
    """Each of these leaves a plane flat, at its distance, and at its angle to the optical axis."""
    torch.manual_seed(seed)
    camera, normal = camera_for(size, 500), wall_normal(25, 15)
    depth = plane_depth(camera, size, normal, 2.0)[0, 0].numpy()
    frame = LabelledFrame(np.zeros((*size, 3), "u1"), depth, camera, np.zeros(size, "u1"))
    _, (inputs, _) = views(frame, WILD, 2, square)
    ray_x, ray_y = rays(inputs.cameras, inputs.depth.shape[2:])
    for z, x, y in zip(inputs.depth, ray_x, ray_y, strict=True):
        points = torch.stack([x * z, y * z, z], dim=-1)[z > 0].double()
        plane = torch.linalg.lstsq(points, torch.ones(len(points), 1).double()).solution[:, 0]
        assert 1 / float(plane.norm()) == pytest.approx(2.0, rel=1e-3)
        assert float(plane[2] / plane.norm()) == pytest.approx(float(normal[2]), rel=1e-3)


def test_colour_depth_and_targets_stay_aligned():
    torch.manual_seed(0)
    _, (inputs, targets) = views(block_frame(0, (480, 640)), WILD, 8)
    labelled = targets != UNLABELLED
    assert not labelled.all()
    assert torch.equal(labelled, inputs.depth > 0)
    assert torch.equal(inputs.depth[labelled].round().long() - 1, targets[labelled])
    assert (inputs.color.argmax(1, keepdim=True) == targets)[labelled].float().mean() > 0.995


def test_with_no_augmentation_a_view_is_what_inference_sees():
    frame = block_frame(0, (480, 640))
    network, (inputs, _) = views(frame, Augmentation(), 1)
    expected = prepare(network, frame, (24, 32))
    torch.testing.assert_close(inputs[1:3], expected[1:3])
    assert (inputs.color - expected.color).abs().mean() < 0.5


def test_degradation_makes_holes_and_leaves_depth_out():
    torch.manual_seed(0)
    depth = torch.full((400, 1, 24, 32), 2.0)
    degraded = degrade_depth(depth, Augmentation(sensor_faults=0.5, no_depth=0.2))
    holes = (degraded == 0).float().mean((1, 2, 3))
    assert (holes == 1).float().mean() == pytest.approx(0.2, abs=0.06)
    assert ((holes > 0) & (holes < 1)).float().mean() == pytest.approx(0.35, abs=0.1)
    assert (degraded[degraded > 0] - 2).abs().max() < 0.6
    color = torch.rand(8, 3, 24, 32) * 255
    assert torch.equal(degrade_color(color, Augmentation()), color)
    assert torch.equal(degrade_depth(depth, Augmentation()), depth)


def test_motion_blur_spreads_a_point_along_a_line_and_moves_nothing():
    torch.manual_seed(0)
    color = torch.zeros(64, 3, 21, 281)
    color[:, 1, 10, 140] = 255
    blurred = degrade_color(color, Augmentation(motion_blur=1))
    assert not blurred[:, [0, 2]].any()
    streaks = blurred[:, 1, :, 130:151] / 255
    torch.testing.assert_close(streaks.sum((1, 2)), torch.ones(64))
    torch.testing.assert_close(streaks, streaks.flip(1, 2))  # So the labels still fit.
    offsets = torch.cartesian_prod(*[torch.arange(-10.0, 11)] * 2)
    spread = torch.einsum("bn,ni,nj->bij", streaks.flatten(1), offsets, offsets)
    across, along = torch.linalg.eigvalsh(spread).unbind(1)
    assert across.max() < 0.3
    assert along.min() < 1 < 8 < along.max() < 15
    assert 0.6 < (spread[:, 1, 1] > spread[:, 0, 0]).float().mean() < 0.95  # Mostly level.


@given(count=st.integers(1, 3000), share=st.sampled_from([0, 0.1, 0.2, 0.5]))
def test_validation_frames_come_in_runs(count, share):
    held = held_out(count, share)
    assert not held.all()
    assert abs(held.sum() - count * share) <= 20
    assert np.count_nonzero(np.diff(held)) <= 2 * (held.sum() / 20 + 1)


def test_more_frames_than_fit_in_memory_are_refused_at_once():
    with pytest.raises(DataError, match=r"2458 GB.*fewer"):
        read_splits(range(10**6), None, Recipe(model=ModelConfig()), torch.device("cpu"), untracked)
