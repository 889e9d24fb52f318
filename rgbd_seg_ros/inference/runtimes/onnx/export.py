"""Writes a model as one ONNX file, in operators that TensorRT supports."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch

from rgbd_seg_ros.core.errors import ModelError
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.inference.runtimes.graph import Graph
from rgbd_seg_ros.models.model_file import HEADER, Header, Model
from rgbd_seg_ros.ops import reference_operators
from rgbd_seg_ros.system.files import atomic_output

_OPSET = 18
OLDEST_TORCH = "2.6"


@torch.no_grad()
def export_onnx(model: Model, path: Path, size: Size, detail: str) -> None:
    """The graph is for frames with the aspect ratio of `size`: TensorRT wants fixed shapes."""
    if torch.__version__ < OLDEST_TORCH:  # Compares as a version.
        raise ModelError(
            f"Writing ONNX needs torch {OLDEST_TORCH} or later, and this is {torch.__version__}. "
            "Export on another machine, and copy the file here."
        )
    if not find_spec("onnxscript"):
        raise ModelError("Writing ONNX needs another package. Run: pip install onnxscript")
    cells = cell_grid(*size, detail)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with atomic_output(path) as scratch, reference_operators(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of torch's own deprecations.
        graph = Graph(model.network, cells)
        program = torch.onnx.export(
            graph,
            graph.example,
            input_names=["color", "depth", "camera"],
            output_names=["probabilities"],
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
        assert program is not None
        proto = program.model_proto
        for node in proto.graph.node:
            node.ClearField("metadata_props")  # Stack traces, with this machine's paths.
        proto.metadata_props.add(key=HEADER, value=Header.of(model, detail=detail, cells=cells))
        scratch.write_bytes(proto.SerializeToString())
