"""Loads an ONNX file, and picks the fastest provider that works."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_seg_ros.core.errors import InputError, ModelError
from rgbd_seg_ros.inference.resources import parse_device
from rgbd_seg_ros.inference.runtimes.base import Runtime
from rgbd_seg_ros.inference.selection import first_that_works
from rgbd_seg_ros.inference.self_check import runtime_check

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.runtimes.onnx.runtime import OnnxModel


def load_onnx(path: Path, threads: int | None) -> "OnnxModel":
    if not find_spec("onnxruntime"):
        raise ModelError(
            f"{path} needs ONNX Runtime. Run `pip install onnxruntime`, or for a GPU install "
            "onnxruntime-gpu; on a Jetson, NVIDIA's build of it."
        )
    from rgbd_seg_ros.inference.runtimes.onnx.runtime import OnnxModel

    return OnnxModel(path, threads)


def choose_onnx_runtime(model: "OnnxModel", device: str) -> Runtime:
    kind, index = parse_device(device)
    on_gpu = None
    if kind != "cpu" and (builders := model.gpu_runtimes(index)):
        on_gpu = first_that_works(builders, runtime_check(model.on_cpu, model.cells))
    if kind == "cuda" and on_gpu is None:
        raise InputError(
            f"device is {device!r}, but ONNX Runtime cannot use that GPU. Use auto or cpu, or "
            "install onnxruntime-gpu in place of onnxruntime."
        )
    return on_gpu or model.on_cpu
