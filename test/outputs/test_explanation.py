import numpy as np
import pytest
from tiny import block_frame, tiny_model

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.models.config import FusionConfig, ModelConfig
from rgbd_seg_ros.outputs.explanation import explanation


def test_each_operator_gets_a_row_that_follows_depth():
    both = tiny_model(ModelConfig(fusion=FusionConfig(), convolution="depth_adapted")).network
    frame = block_frame(0, (120, 160))
    rows = np.split(explanation(both, frame, "fast"), 3)
    blind = np.split(explanation(both, Frame(frame.color, None, frame.intrinsics), "fast"), 3)
    third_panel = np.s_[:, rows[0].shape[1] // 2 : rows[0].shape[1] * 3 // 4]
    same = [
        np.array_equal(a[third_panel], b[third_panel]) for a, b in zip(rows, blind, strict=True)
    ]
    assert same == [True, False, False]  # The first stage's EDCA sees colour alone.
    assert explanation(tiny_model().network, frame, "fast").shape == rows[0].shape


def test_a_model_with_neither_operator_is_refused():
    with pytest.raises(InputError, match="Use dcanet or zacn"):
        explanation(tiny_model(ModelConfig("slim_resnet18")).network, block_frame(0))
