from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import CLASSES

from rgbd_seg_ros import Frame, Intrinsics, Segmentation
from rgbd_seg_ros.outputs.steadiness import MOST_FRAMES, Steadier, blend, blend_on_cpu

TICK, CAMERA = 33_000_000, Intrinsics(260, 260, 160, 120)


@cache
def texture(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (24, 64, 3), np.uint8)
    return cv2.resize(coarse, (640, 240), interpolation=cv2.INTER_CUBIC)


def view(n, shift=0, seed=0, metres=3.0):
    """Of a patterned wall, from a camera that has slid to the right by `shift` pixels."""
    color = texture(seed)[:, shift : shift + 320].copy()
    return Frame(color, np.full((240, 320), metres, np.float32), CAMERA, stamp=(n + 1) * TICK)


def belief(winners, lead=0.8):
    """On a grid of five pixels a cell."""
    cells = np.broadcast_to(winners, (48, 64))
    return torch.tensor(np.eye(3)[cells] * lead + (1 - lead) / 3, dtype=torch.float32)


def after_a_still_scene(frame, winners=1):
    steadier = Steadier()
    for n in range(4):
        steadier.carry(view(n), belief(0))
    return steadier.carry(frame, belief(winners)).argmax(2).numpy()


def test_a_flicker_is_held_and_a_lasting_change_comes_through():
    steadier = Steadier()
    winners = [
        int(steadier.carry(view(n), belief(int(n >= 10))).argmax(2).mode(1)[0][24])
        for n in range(10 + 2 * MOST_FRAMES)
    ]
    assert winners[:12] == [0] * 12
    assert winners[-2:] == [1, 1]


def test_the_same_frame_again_changes_nothing():
    steadier, same = Steadier(), torch.rand(48, 64, 3, generator=torch.manual_seed(0)).softmax(2)
    steadier.carry(view(0), same)
    torch.testing.assert_close(steadier.carry(view(1), same), same, atol=1e-3, rtol=0)


@pytest.mark.parametrize("depth", [True, False])
def test_labels_move_with_the_picture_and_what_comes_into_view_is_fresh(depth):
    steadier = Steadier()
    for n in range(5):
        frame = view(n, 15 * n)
        stripe = (abs(np.arange(64) + 3 * n - 40) <= 4).astype(int)
        held = steadier.carry(
            frame if depth else replace(frame, depth=None), belief(stripe if n < 4 else 2)
        )
    row = held[24].argmax(1).tolist()
    assert row == [0] * 24 + [1] * 9 + [0] * 28 + [2] * 3


@pytest.mark.parametrize("shown_by", ["color", "depth"])
def test_a_person_who_steps_in_is_labelled_in_that_frame(shown_by):
    frame = view(4)
    getattr(frame, shown_by)[60:200, 100:160] = 2
    labels = after_a_still_scene(frame)
    assert (labels[12:40, 20:32] == 1).mean() > 0.98
    assert (labels[:, 40:] == 0).all()


def test_the_cameras_own_advance_and_exposure_make_nothing_new():
    frame = view(4, metres=2.75)
    assert (after_a_still_scene(replace(frame, color=np.uint8(frame.color * 0.8))) == 0).all()


@pytest.mark.parametrize(
    "frame",
    [view(4, seed=1), view(3), view(0), view(40), replace(view(4), color=texture(0)[:120, :160])],
)
def test_another_scene_or_moment_starts_afresh(frame):
    assert (after_a_still_scene(frame) == 1).all()


@given(st.integers(1, 60), st.floats(1 / 16, 16), st.integers(1, 9), st.integers(0, 99))
def test_any_size_and_any_depth_give_probabilities(height, aspect, cells, seed):
    steadier, random = Steadier(), np.random.default_rng(seed)
    size = height, max(1, round(height * aspect))
    color = random.integers(0, 256, (*size, 3), np.uint8)
    depth = random.choice([0, np.nan, np.inf, 1e-9, 2, 60], size)
    for _ in range(3):
        new = torch.from_numpy(random.random((cells, 5, 3), np.float32)).softmax(2)
        total = steadier.carry(Frame(color, depth, CAMERA), new).sum(2)
        torch.testing.assert_close(total, torch.ones_like(total))


@given(st.integers(0, 999))
def test_the_kernel_equals_the_reference(seed):
    random = np.random.default_rng(seed)
    new, held = random.dirichlet(np.ones(7), (2, 5, 6)).astype("f4")
    arrays = new, held, random.uniform(-2, 8, (5, 6, 2)).astype("f4"), random.random((5, 6), "f4")
    np.testing.assert_allclose(
        blend_on_cpu(*arrays), blend(*map(torch.from_numpy, arrays))[0], atol=1e-5
    )


def test_finished_labels_can_be_steadied_too():
    steadier = Steadier()
    for n, label in enumerate([7, 7, 7, 0]):
        labels = np.full((240, 320), label, np.uint8)
        result = steadier(view(0), Segmentation(labels, labels * 0 + 200, CLASSES), (n + 1) * TICK)
    assert (result.labels == 7).all()
    assert result.confidence.mean() == pytest.approx(150, abs=10)
