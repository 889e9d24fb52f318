from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import CLASSES, block_frame, tiny_model

from rgbd_seg_ros.evaluation.multi_scale import label_at_scales
from rgbd_seg_ros.training.validation import fit_temperature


def test_a_bold_model_is_tempered_until_its_confidence_is_its_accuracy():
    model, frame = tiny_model(), block_frame(0)
    with torch.no_grad():
        for scores in model.network.body.scores:
            scores.weight.zero_()
            scores.bias.copy_(torch.tensor([2.0, 0, 0]))
    labels = np.tile(np.repeat(np.uint8(CLASSES.ids), (48, 8, 8)), (48, 1))
    model.network.temperature = fit_temperature(model, [replace(frame, labels=labels)], "fast")
    assert model.network.temperature == pytest.approx(4 / np.log(6), abs=0.03)
    assert label_at_scales(model, "fast", frame).confidence / 255 == pytest.approx(0.75, abs=0.01)
    assert fit_temperature(model, [], "fast") == 1
