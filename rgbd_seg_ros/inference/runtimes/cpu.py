"""A network in any runtime, between fused pre- and post-processing on the CPU."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.postprocess_cpu import decode_on_cpu
from rgbd_seg_ros.inference.preprocess import inputs_at
from rgbd_seg_ros.inference.processor import has_bf16
from rgbd_seg_ros.inference.runtimes.base import Decoded
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs

Predictor = Callable[[Inputs], NDArray[np.float32]]
"""Gives hxwxC probabilities, valid until its next call."""


class CpuRuntime:
    def __init__(
        self, classes: ClassTable, input_sizes: tuple[Size, Size], name: str, predict: Predictor
    ) -> None:
        self._input_sizes, self._predict, self.name = input_sizes, predict, name
        self._ids = np.array(classes.ids, np.uint8)

    def probabilities(self, frame: Frame) -> NDArray[np.float32]:
        return self._predict(inputs_at(frame, *self._input_sizes, torch.device("cpu")))

    def __call__(self, frame: Frame) -> Decoded:
        probabilities = self.probabilities(frame)
        # Softmax spreads one NaN or infinity over all classes, so one class tells.
        finite = bool(np.isfinite(probabilities[..., 0]).all())
        return Decoded(decode_on_cpu(probabilities, self._ids, frame.size), finite)


def torch_runtime(model: Model, cells: Size) -> CpuRuntime:
    precision, dtype = ("bf16", torch.bfloat16) if has_bf16() else ("fp32", torch.float32)
    network = fold_for_inference(model.network, dtype)

    @torch.no_grad()
    def predict(inputs: Inputs) -> NDArray[np.float32]:
        return network.outputs(inputs)[0][0].permute(1, 2, 0).softmax(-1, torch.float32).numpy()

    return CpuRuntime(
        model.classes, network.input_sizes(cells), f"PyTorch {precision} on cpu", predict
    )
