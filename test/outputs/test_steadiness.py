from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import CLASSES, block_frame

from rgbd_seg_ros import Segmentation
from rgbd_seg_ros.outputs.steadiness import MOST_VOTES, Steadier

FRAME, TICK = block_frame(0, (240, 320)), 33_000_000


def result_of(label):
    labels = np.full(FRAME.size, label, np.uint8)
    return Segmentation(labels, labels + 100, CLASSES)


def noisy(frame, seed):
    noise = np.random.default_rng(seed).normal(0, 3, frame.color.shape)
    return replace(frame, color=(frame.color + noise).astype(np.uint8))


def steadied(labels, last=FRAME, gap=TICK):
    """The last result, of a still scene that ends in `last`."""
    steadier = Steadier()
    for n, label in enumerate(labels[:-1]):
        steadier(noisy(FRAME, n), result_of(label), n * TICK)
    return steadier(last, result_of(labels[-1]), (len(labels) - 2) * TICK + gap)


def test_a_flicker_is_held_with_its_confidence():
    result = steadied([7, 7, 7, 0])
    assert (result.labels == 7).all()
    assert (result.confidence == 107).all()


@given(st.lists(st.sampled_from(CLASSES.ids), max_size=8))
def test_a_lasting_change_comes_through(before):
    assert (steadied([*before, *[0] * MOST_VOTES]).labels == 0).all()


def test_what_moves_is_labelled_at_once():
    color = FRAME.color.copy()
    color[100:140, 100:140] = 0
    labels = steadied([7, 7, 7, 0], replace(FRAME, color=color)).labels
    assert (labels[100:140, 100:140] == 0).all()
    assert (labels[:80] == 7).all()


def test_slow_change_adds_up():
    steadier = Steadier()
    for n, label in enumerate([7, 7, 7, 0]):
        result = steadier(replace(FRAME, color=FRAME.color + np.uint8(2 * n)), result_of(label), n)
    assert (result.labels == 0).all()


@pytest.mark.parametrize(
    ("change", "gap"),
    [
        ({"depth": None}, TICK),
        ({"intrinsics": FRAME.intrinsics.scaled(1.1, 1)}, TICK),
        ({"color": np.roll(FRAME.color, 110, axis=1)}, TICK),
        ({}, 0),
        ({}, -TICK),
        ({}, 10**9),
    ],
)
def test_another_view_or_moment_starts_afresh(change, gap):
    assert (steadied([7, 7, 7, 0], replace(FRAME, **change), gap).labels == 0).all()
