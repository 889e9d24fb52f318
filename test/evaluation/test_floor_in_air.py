from dataclasses import replace

import numpy as np

from rgbd_seg_ros import Intrinsics
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.evaluation.floor_in_air import count_floor_in_air


def test_it_counts_floor_and_mats_that_have_depth():
    labels, from_above = np.uint8([[2, 2, 20, 2, 7]]), np.diag([1.0, -1, -1, 1])
    from_above[2, 3] = 1
    frame = Frame(
        np.zeros((1, 5, 3), np.uint8),
        np.uint16([[860, 840, 500, 0, 500]]),
        Intrinsics(5, 5, 2, 0),
        pose=from_above,
    )
    result = Segmentation(labels, labels, NYUDV2_CLASSES)
    assert count_floor_in_air(result, frame) == (2, 3)
    assert count_floor_in_air(result, replace(frame, pose=None)) == (0, 0)
