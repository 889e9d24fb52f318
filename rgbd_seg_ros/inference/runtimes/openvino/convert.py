"""From a PyTorch network to an OpenVINO graph."""

import warnings
from typing import Any

import openvino as ov
import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.quantize import quantize
from rgbd_seg_ros.inference.runtimes.openvino.operators import conversion_extensions
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Network


class _ChannelsLast(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, color: Tensor, depth: Tensor, cameras: Tensor) -> Tensor:
        logits: Tensor = self.network(color.permute(0, 3, 1, 2), depth, cameras)
        return logits.permute(0, 2, 3, 1).softmax(-1)


@torch.no_grad()
def convert(model: Model, cells: Size, *, int8: bool) -> Any:
    """Takes 1xHxWx3 bytes, depth and the camera. Gives 1xhxwxC probabilities."""
    network = fold_for_inference(model.network)
    color_size, depth_size = network.input_sizes(cells)
    color = torch.zeros((1, *color_size, 3), dtype=torch.uint8)
    example = color, torch.ones(1, 1, *depth_size), torch.ones(1, 4)
    module = _ChannelsLast(network).eval()
    module(*example)  # What the network caches by size then enters the trace as constants.
    if int8:
        quantize(network, model.ranges)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That sizes become constants, which is the intent.
        return ov.convert_model(
            module,
            example_input=example,
            input=[tuple(tensor.shape) for tensor in example],
            extension=conversion_extensions(),
        )
