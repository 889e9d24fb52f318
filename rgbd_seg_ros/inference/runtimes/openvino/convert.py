"""From a PyTorch network to an OpenVINO graph."""

import warnings
from typing import Any

import openvino as ov
import torch

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.quantize import quantize
from rgbd_seg_ros.inference.runtimes.graph import Graph
from rgbd_seg_ros.inference.runtimes.openvino.operators import conversion_extensions
from rgbd_seg_ros.models.model_file import Model


@torch.no_grad()
def convert(model: Model, cells: Size, *, int8: bool, encoded: bool) -> Any:
    graph = Graph(model.network, cells, encoded=encoded)
    if int8:
        quantize(graph.network, model.ranges)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That sizes become constants, which is the intent.
        return ov.convert_model(
            graph,
            example_input=graph.example,
            input=[tuple(tensor.shape) for tensor in graph.example],
            extension=conversion_extensions(),
        )
