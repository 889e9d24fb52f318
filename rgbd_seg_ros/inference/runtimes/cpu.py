"""The CPU paths: a network in OpenVINO or PyTorch, between fused pre- and post-processing."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.postprocess_cpu import decode_on_cpu
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.inference.processor import has_bf16
from rgbd_seg_ros.inference.runtimes.base import Decoded
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs

Predictor = Callable[[Inputs], NDArray[np.float32]]
"""Gives hxwxC probabilities, valid until its next call."""


class CpuRuntime:
    def __init__(self, model: Model, cells: Size, name: str, predict: Predictor) -> None:
        self._network, self._cells, self._predict, self.name = model.network, cells, predict, name
        self._ids = np.array(model.classes.ids, np.uint8)

    def __call__(self, frame: Frame) -> Decoded:
        probabilities = self._predict(prepare(self._network, frame, self._cells))
        # Softmax spreads one NaN or infinity over all classes, so one class tells.
        finite = bool(np.isfinite(probabilities[..., 0]).all())
        return Decoded(decode_on_cpu(probabilities, self._ids, frame.size), finite)


def torch_runtime(model: Model, cells: Size) -> CpuRuntime:
    precision, dtype = ("bf16", torch.bfloat16) if has_bf16() else ("fp32", torch.float32)
    network = fold_for_inference(model.network, dtype)

    @torch.no_grad()
    def predict(inputs: Inputs) -> NDArray[np.float32]:
        return network.outputs(inputs)[0][0].permute(1, 2, 0).softmax(-1, torch.float32).numpy()

    return CpuRuntime(model, cells, f"PyTorch {precision} on cpu", predict)
