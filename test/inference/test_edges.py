from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.evaluation.alterations import with_noise
from rgbd_seg_ros.evaluation.metrics import Scorer
from rgbd_seg_ros.inference import edges
from rgbd_seg_ros.inference.decoding import (
    Merging,
    decode,
    plain_decoding,
    plan_merging,
    tuned_decoding,
)
from rgbd_seg_ros.inference.edge_guide import load_guide
from rgbd_seg_ros.inference.edges import GUIDES, guide_images
from rgbd_seg_ros.inference.segmenter import Segmenter
from rgbd_seg_ros.sim.room import SIM_INTRINSICS, render_room

CHAIR = 5
on_cpu = tuned_decoding(torch.device("cpu"))
sizes = st.tuples(st.integers(1, 150), st.integers(1, 150))


def patches(random, size, channels):
    coarse = random.random((channels, 9, 11), np.float32)
    return np.dstack([cv2.resize(each, size[::-1]) for each in coarse])


def made_up(grid, size, classes, seed=0):
    random = np.random.default_rng(seed)
    probabilities = torch.from_numpy(9 * patches(random, grid, classes)).softmax(-1)
    depth = np.floor(4 * patches(random, (size[0] // 2 + 1, size[1] // 2 + 1), 1))[..., 0]
    frame = Frame((255 * patches(random, size, 3)).astype(np.uint8), depth, SIM_INTRINSICS)
    ids = random.permutation(255)[:classes].astype(np.uint8)
    return probabilities, Merging(np.arange(classes), ids), size, None, guide_images(frame)


@settings(max_examples=8)
@given(grid=sizes, size=sizes, classes=st.sampled_from([1, 3, 40]), seed=st.integers(0, 9))
@example(grid=(64, 70), size=(321, 333), classes=255, seed=0)
@example(grid=(200, 300), size=(200, 300), classes=5, seed=0)
def test_the_kernels_give_the_reference_labels(grid, size, classes, seed):
    given = made_up(grid, size, classes, seed)
    expected, decoded = plain_decoding(*given), on_cpu(*given)
    assert decoded.shape == (2, *size)
    # Rounding decides between classes that are equally likely.
    assert (abs(decoded.astype(int) - expected).max(0) > 1).mean() < 0.002


def test_the_guide_runs_on_one_thread_and_gives_the_others_back():
    before, during = torch.get_num_threads(), []
    stem = load_guide(torch.device("cpu")).stem
    with stem.register_forward_hook(lambda *_: during.append(torch.get_num_threads())):
        on_cpu(*made_up((70, 70), (90, 100), 4))
    assert (during, torch.get_num_threads()) == ([1], before)


def test_a_huge_frame_is_decoded_a_part_at_a_time(monkeypatch):
    given = made_up((70, 70), (90, 100), 4)
    at_once = plain_decoding(*given)
    monkeypatch.setattr(edges, "_MOST_PIXELS", 1234)
    np.testing.assert_allclose(plain_decoding(*given).astype(int), at_once, atol=1)


def test_the_reference_reads_no_value_back_as_a_cuda_graph_requires():
    probabilities, merging, size, _, images = made_up((24, 32), (60, 80), 4)
    tensors = (torch.as_tensor(each).to("meta") for each in (probabilities, *merging, *images))
    assert decode(*tensors, size=size).shape == (2, *size)


@pytest.mark.parametrize("decoding", [plain_decoding, on_cpu])
def test_where_all_cells_agree_no_edge_changes_label_or_confidence(decoding):
    _, merging, size, _, (color, metres) = made_up((1, 1), (120, 160), 3)
    metres[40:60, 50:90] = np.finfo(np.float32).max
    images = guide_images(Frame(color, metres, SIM_INTRINSICS))
    probabilities = torch.tensor([0.1, 0.6, 0.3]).repeat(96, 128, 1)
    labels, confidence = decoding(probabilities, merging, size, None, images)
    assert (labels == merging.ids[1]).all()
    assert (confidence == 153).all()
    assert (probabilities == probabilities.new_tensor([0.1, 0.6, 0.3])).all()


@pytest.fixture(scope="module")
def room():
    return render_room(phase=0.75)


@pytest.fixture(scope="module")
def label(room):
    """Decodes what the shipped model saw in the room, guided by a version of that frame."""
    probabilities, merging = (
        Segmenter(device="cpu").probabilities(room),
        plan_merging(NYUDV2_CLASSES),
    )
    return lambda frame, guides=GUIDES: on_cpu(
        probabilities, merging, frame.size, None, guide_images(frame, guides)
    )


def scores(truth, decoded):
    scorer = Scorer(NYUDV2_CLASSES)
    scorer.add(truth, Segmentation(*decoded, NYUDV2_CLASSES))
    return scorer.robot_scores()


def like_a_sensors(depth):
    """With a shadow left of every edge, scattered holes, and an offset of two pixels."""
    shadows = depth > 1.05 * np.roll(depth, -3, 1)
    scattered = np.random.default_rng(0).random(depth.shape) < 0.05
    return np.roll(np.where(shadows | scattered, np.nan, depth), 2, 1)


DEPTHS = {
    "exact": (lambda depth: depth, 14, 0.4),
    "sensed": (like_a_sensors, 12, 0.6),
    "coarse": (lambda depth: (1000 * depth[1::3, 1::3]).astype(np.uint16), 13, 0.45),
    "absent": (lambda depth: None, 12, 0.75),
}


@pytest.mark.parametrize("kind", DEPTHS)
def test_borders_get_better_with_any_depth(room, label, kind):
    change, least_gain, most_strays = DEPTHS[kind]
    before = scores(room, label(room, ()))
    after = scores(room, label(replace(room, depth=change(room.depth))))
    assert after["EdgeAcc"] > before["EdgeAcc"] + least_gain
    assert after["Strays"] < before["Strays"] * most_strays


def test_depth_alone_is_a_guide(room, label):
    before, after = (scores(room, label(room, guides)) for guides in ((), ["depth"]))
    assert after["EdgeAcc"] > before["EdgeAcc"] + 5


def test_a_chairs_legs_keep_its_label_and_the_gaps_between_them_lose_it(room, label):
    chair = (room.labels == CHAIR).view(np.uint8)
    legs = cv2.morphologyEx(chair, cv2.MORPH_TOPHAT, np.ones((13, 13))) > 0
    gaps = cv2.morphologyEx(chair, cv2.MORPH_BLACKHAT, np.ones((31, 31))) > 0
    before, after = (label(room, guides)[0] == CHAIR for guides in ((), GUIDES))
    assert after[legs].mean() > 0.88
    assert after[gaps].mean() < 0.65 * before[gaps].mean()


def test_sensor_noise_changes_few_labels_and_leaves_few_specks(room, label):
    def noisy(seed):
        grain = np.random.default_rng(seed).normal(0, 0.002, room.size) * room.depth**2
        return label(replace(with_noise(room, 1, 4, seed), depth=room.depth + grain))[0]

    one, other = noisy(0), noisy(1)
    assert (one != other).mean() < 0.007
    assert (one != cv2.medianBlur(one, 3)).mean() < 0.003


def test_a_segmenter_follows_edges_unless_told_not_to(room, label):
    for guides, options in ((GUIDES, {}), ((), {"edges": False})):
        result = Segmenter(device="cpu", floor=False, **options)(
            room.color, room.depth, room.intrinsics
        )
        np.testing.assert_array_equal(result.labels, label(room, guides)[0])
