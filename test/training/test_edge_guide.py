import numpy as np
import torch

from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.core.nyudv2 import NYUDV2_INTRINSICS
from rgbd_seg_ros.inference.segmenter import Segmenter
from rgbd_seg_ros.system.image_files import read_color, read_image
from rgbd_seg_ros.training import edge_guide


def test_a_few_steps_lower_the_loss(sample_data):
    folder = sample_data / "nyudv2" / "train"
    depth, labels = (read_image(folder / name) for name in ("depth/0003.jp2", "labels_40/0003.png"))
    frame = LabelledFrame(read_color(folder / "rgb/0003.jpg"), depth, NYUDV2_INTRINSICS, labels)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    view = edge_guide.draw_view(frame, Segmenter(device="cpu", edges=False), random)
    guides = [edge_guide.fit_guide([view], steps, random) for steps in (1, 25)]

    def loss(guide):
        torch.manual_seed(1)
        return edge_guide.batch_loss(guide, [view], np.random.default_rng(1))

    assert loss(guides[1]) < loss(guides[0]) - 0.01
