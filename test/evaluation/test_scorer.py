import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tiny import CLASSES, block_frame

from rgbd_seg_ros import UNLABELLED, Intrinsics, Segmentation
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.evaluation.metrics import Scorer, near_edges
from rgbd_seg_ros.evaluation.report import Gallery

WALL, FLOOR, CHAIR, MAT = 1, 2, 5, 20


@given(arrays(np.uint8, (11, 14), elements=st.sampled_from([0, 7, 254, UNLABELLED])))
def test_an_edge_pixel_has_another_class_within_four_pixels(truth):
    for (y, x), label in np.ndenumerate(truth):
        around = set(truth[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5].flat) - {UNLABELLED}
        assert near_edges(truth)[y, x] == (label != UNLABELLED and len(around) > 1)


def labelled(truth, depth=None):
    return LabelledFrame(np.dstack([truth] * 3), depth, Intrinsics(9, 9, 0, 0), truth)


def test_a_stray_has_a_things_label_and_lies_well_behind_it():
    truth = np.uint8([[CHAIR] * 12 + [WALL] * 20])
    depth = np.float32([[2] * 12 + [2.2, 0, 3, 3] + [3] * 16])
    # The chair's core ends at 9, so its surroundings end at 19. The wall is no thing.
    labels = np.uint8([[WALL] + [CHAIR] * 15 + [WALL] * 4 + [CHAIR] * 12])
    scorer = Scorer(NYUDV2_CLASSES)
    scorer.add(labelled(truth, depth), Segmentation(labels, labels, NYUDV2_CLASSES))
    assert scorer.robot_scores()["Strays"] == pytest.approx(100 * 2 / 14)


def test_a_worked_example():
    truth = np.uint8([[FLOOR] * 10 + [CHAIR] * 10 + [UNLABELLED] * 5])
    labels = np.uint8([[FLOOR] * 11 + [MAT, WALL] + [CHAIR] * 7 + [FLOOR] * 5])
    confidence = np.uint8([[204] * 10 + [255] * 15])  # 20 points too low, then 30 too high.
    scorer = Scorer(NYUDV2_CLASSES)
    scorer.add(labelled(truth), Segmentation(labels, confidence, NYUDV2_CLASSES))
    assert scorer.robot_scores() == pytest.approx(
        {"EdgeAcc": 62.5, "ObstacleAsFloor": 20, "ECE": 25}
    )


def test_undefined_scores_are_left_out():
    scorer, truth = Scorer(CLASSES), np.uint8([[7, 7]])
    scorer.add(labelled(truth), Segmentation(truth, np.uint8([[255, 255]]), CLASSES))
    assert scorer.robot_scores() == {"ECE": 0}


@given(st.permutations(range(14)))
def test_the_gallery_keeps_the_five_best_and_worst(wrong_rows):
    gallery, frame = Gallery(), block_frame(0)
    for rows in wrong_rows:
        labels = frame.labels.copy()
        labels[:rows] = UNLABELLED
        gallery.add(rows, frame, Segmentation(labels, labels, CLASSES))
    assert [each.number for each in gallery.best + gallery.worst] == [
        0,
        1,
        2,
        3,
        4,
        13,
        12,
        11,
        10,
        9,
    ]
