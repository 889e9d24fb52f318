"""Trained networks that a run uses and does not change: a teacher, and a frozen encoder."""

from functools import cache, partial

import torch
from torch import Tensor

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.inference.resources import mixed_precision, suits_int8_kernel
from rgbd_seg_ros.inference.runtimes.int8.encoder import Int8Encoder
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import Model, load_model
from rgbd_seg_ros.models.network import Inputs


class FrozenEncoder:
    """Encodes training views. A trained model does so in int8 where it can, as in the node."""

    def __init__(self, model: Model) -> None:
        assert model.network.encoder
        self._network, self._encoder = model.network, model.network.encoder
        self._int8 = bool(model.ranges) and model.network.mean.is_cpu and suits_int8_kernel()
        self._kernel_for = cache(partial(Int8Encoder, model, threads=torch.get_num_threads()))

    @torch.no_grad()
    def __call__(self, color: Tensor) -> list[Tensor]:
        if not self._int8:
            with mixed_precision(color.device):
                return list(self._encoder(self._network.normalize(color)))
        stride = self._encoder.feature_info[-1].stride
        kernel = self._kernel_for((color.shape[2] // stride, color.shape[3] // stride))
        views = color.round().byte().permute(0, 2, 3, 1).numpy()
        return list(torch.stack([torch.tensor(kernel(view)) for view in views], dim=1))


class Teacher:
    """A trained model whose output a run imitates."""

    def __init__(self, name: str, student: Model) -> None:
        model = load_model(find_model(name))
        same_family = type(model.network) is type(student.network)
        if model.classes.names != student.classes.names or not same_family:
            raise DataError(
                f"The teacher {name} has other classes than the bag, or is another family of "
                "network. Give one that matches, or add "
                "`--set loss.teacher=null --set loss.distillation=0`."
            )
        model.network.temperature = 1  # Distillation has its own.
        device = student.network.mean.device
        on_cpu = device.type == "cpu"
        dtype = torch.float32 if on_cpu else torch.float16
        self._network = fold_for_inference(model.network, dtype).to(device)
        self._encoder = FrozenEncoder(model) if on_cpu and model.network.encoder else None

    def __call__(self, inputs: Inputs) -> Tensor:
        if self._encoder:
            inputs = inputs._replace(encoded=[tap.float() for tap in self._encoder(inputs.color)])
        return self._network.forward(inputs).logits
