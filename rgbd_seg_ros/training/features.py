"""A frozen ViT's features of training views."""

from functools import cache, partial

import torch
from torch import Tensor

from rgbd_seg_ros.inference.processor import suits_int8_kernel
from rgbd_seg_ros.inference.runtimes.int8.encoder import Int8Encoder
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.vit import PATCH
from rgbd_seg_ros.models.vit_network import VitNetwork
from rgbd_seg_ros.training.optimization import mixed_precision


class FrozenEncoder:
    """A trained model's runs in int8 where it can, as it will in the node."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.network, VitNetwork)
        self._network = model.network
        self._int8 = bool(model.ranges) and model.network.mean.is_cpu and suits_int8_kernel()
        self._kernel_for = cache(partial(Int8Encoder, model, threads=torch.get_num_threads()))

    @torch.no_grad()
    def __call__(self, color: Tensor) -> list[Tensor]:
        if not self._int8:
            with mixed_precision(color.device):
                return list(self._network.encoder(self._network.normalize(color)))
        kernel = self._kernel_for((color.shape[2] // PATCH, color.shape[3] // PATCH))
        views = color.round().byte().permute(0, 2, 3, 1).numpy()
        return list(torch.stack([torch.tensor(kernel(view)) for view in views], dim=1))
