"""A network in any runtime, between fused pre- and post-processing on the CPU."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.merging import Merging
from rgbd_seg_ros.inference.postprocess_cpu import decode_on_cpu, merge_on_cpu
from rgbd_seg_ros.inference.preprocess import inputs_at
from rgbd_seg_ros.inference.processor import has_bf16
from rgbd_seg_ros.inference.runtimes.base import Decoded
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.system.progress import stage_ended

Predictor = Callable[[Inputs], NDArray[np.float32]]
"""Gives hxwxC probabilities, valid until its next call."""
Encoder = Callable[[NDArray[np.uint8]], NDArray[np.float32]]
"""Takes the place of a network's ViT: from HxWx3 to taps x channels x rows x columns."""


class CpuRuntime:
    def __init__(
        self, classes: ClassTable, input_sizes: tuple[Size, Size], name: str, predict: Predictor
    ) -> None:
        self._input_sizes, self._predict, self.name = input_sizes, predict, name
        self._ids = np.array(classes.ids, np.uint8)

    def probabilities(self, frame: Frame) -> NDArray[np.float32]:
        inputs = inputs_at(frame, *self._input_sizes, torch.device("cpu"))
        stage_ended("resize")
        return self._predict(inputs)

    def __call__(self, frame: Frame, merging: Merging | None = None) -> Decoded:
        probabilities = self.probabilities(frame)
        stage_ended("network")
        # Softmax spreads one NaN or infinity over all classes, so one class tells.
        finite = bool(np.isfinite(probabilities[..., 0]).all())
        ids = self._ids
        if merging:
            probabilities = merge_on_cpu(probabilities, np.array(merging.sums), len(merging.ids))
            ids = np.array(merging.ids, np.uint8)
        images = decode_on_cpu(probabilities, ids, frame.size)
        stage_ended("full-size labels")
        return Decoded(images, finite)


def torch_runtime(model: Model, cells: Size, encoder: Encoder | None = None) -> CpuRuntime:
    precision, dtype = ("bf16", torch.bfloat16) if has_bf16() else ("fp32", torch.float32)
    network = fold_for_inference(model.network, dtype)

    @torch.no_grad()
    def predict(inputs: Inputs) -> NDArray[np.float32]:
        if encoder:
            taps = torch.from_numpy(encoder(inputs.color[0].permute(1, 2, 0).numpy()))
            inputs = inputs._replace(encoded=list(taps.to(dtype).split(1)))
        return network.outputs(inputs)[0][0].permute(1, 2, 0).softmax(-1, torch.float32).numpy()

    name = f"{'Numba int8 and ' * bool(encoder)}PyTorch {precision} on cpu"
    return CpuRuntime(model.classes, network.input_sizes(cells), name, predict)
