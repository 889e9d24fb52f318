import numpy as np
import pytest
from tiny import CLASSES

from rgbd_seg_ros import UNLABELLED
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.evaluation.metrics import ConfusionMatrix, check_same_classes


def test_a_worked_example_over_two_frames():
    matrix = ConfusionMatrix(CLASSES)
    matrix.add(np.uint8([[7, 7, 7, UNLABELLED]]), np.uint8([[7, 7, 0, 254]]))
    matrix.add(np.uint8([[7, 0]]), np.uint8([[7, 0]]))
    np.testing.assert_allclose(matrix.class_iou(), [75, 50, np.nan])
    expected = {"Acc": 80, "mAcc": 87.5, "mIoU": 62.5, "fwIoU": 0.8 * 75 + 0.2 * 50}
    assert matrix.scores() == pytest.approx(expected)


def test_a_class_that_is_only_predicted_has_an_iou_of_0():
    matrix = ConfusionMatrix(CLASSES)
    matrix.add(np.uint8([[7, 7]]), np.uint8([[7, 254]]))
    assert matrix.scores() == pytest.approx({"Acc": 50, "mAcc": 50, "mIoU": 25, "fwIoU": 50})


def test_nothing_to_score_or_other_classes_are_refused():
    with pytest.raises(DataError, match="unlabelled"):
        ConfusionMatrix(CLASSES).scores()
    with pytest.raises(DataError, match="40 classes and the bag 3"):
        check_same_classes(NYUDV2_CLASSES, CLASSES, "dcanet")
