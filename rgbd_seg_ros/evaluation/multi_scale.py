"""Labels straight from a network, at one scale or averaged over several."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.inference.decoding import plain_decoding, plan_merging
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.model_file import Model

MULTI_SCALE = (0.5, 0.75, 1.0, 1.25, 1.5, 1.75)


def mirrored(frame: Frame) -> Frame:
    camera = replace(frame.intrinsics, cx=frame.size[1] - 1 - frame.intrinsics.cx)
    return Frame(
        frame.color[:, ::-1], None if frame.depth is None else frame.depth[:, ::-1], camera
    )


@torch.no_grad()
def label_at_scales(
    model: Model, detail: str, frame: Frame, scales: Sequence[float] = (1,), flip: bool = False
) -> Segmentation:
    def probabilities(view: Frame, scale: float) -> Tensor:
        rows, columns = (max(1, round(n * scale)) for n in cell_grid(*view.size, detail))
        coarse = model.network.probabilities(prepare(model.network, view, (rows, columns)))
        return resize(coarse.permute(0, 3, 1, 2), view.size)

    total = sum((probabilities(frame, scale) for scale in scales), torch.zeros(()))
    for scale in scales if flip else ():
        total += probabilities(mirrored(frame), scale).flip(-1)
    mean = total[0].permute(1, 2, 0) / (len(scales) * (1 + flip))
    labels, confidence = plain_decoding(mean, plan_merging(model.classes), frame.size)
    return Segmentation(labels, confidence, model.classes)
