import subprocess
import sys

import timm
import torch

from rgbd_seg_ros.models.build import build_network
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.pretrained import PRETRAINED


@torch.no_grad()
def test_the_encoder_equals_timms():
    source, color = PRETRAINED["vits"], torch.randn(2, 3, 70, 98)
    theirs = timm.create_model(
        source.timm_name, checkpoint_path=source.fetch(), dynamic_img_size=True
    )
    expected = theirs.eval().forward_intermediates(
        color, [5, 8, 10, 11], norm=True, intermediates_only=True
    )
    ours = build_network(ModelConfig(low_rank=2), 3, pretrained=True).encoder
    torch.testing.assert_close(ours(color), expected, atol=1e-3, rtol=0)
    assert ours.feature_info == [(each.shape[1], 70 // each.shape[2]) for each in expected]


def test_a_shipped_model_starts_without_timm():
    code = "import sys, rgbd_seg_ros as r; r.Segmenter(tuned=False); print('timm' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
