"""Picks the device, and on it the fastest runtime that works."""

import ctypes
import gc
import logging
import platform
import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from rgbd_seg_ros.core.errors import InputError, ModelError
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.compiled_cache import CompiledCache
from rgbd_seg_ros.inference.processor import precisions, suits_int8_kernel
from rgbd_seg_ros.inference.runtimes.base import Builders, Runtime
from rgbd_seg_ros.inference.runtimes.cpu import Encoder, torch_runtime
from rgbd_seg_ros.inference.runtimes.cuda import CudaRuntime
from rgbd_seg_ros.inference.runtimes.plain import PlainRuntime
from rgbd_seg_ros.inference.self_check import SelfCheck
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.ops.kernels import has_triton

if TYPE_CHECKING:
    from rgbd_seg_ros.inference.runtimes.onnx.runtime import OnnxModel

_log = logging.getLogger(__name__)

_MOST_LANES = 4  # Each holds its own copy of the model.


def _parse_device(device: str) -> tuple[str, int]:
    name = str(device).strip().lower()
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(f"device is {device!r}. Use auto, cpu, cuda or cuda:N.")
    kind, _, index = name.partition(":")
    return kind, int(index or 0)


def choose_device(device: str) -> torch.device:
    kind, index = _parse_device(device)
    if kind == "cpu" or (kind == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if index >= (count := torch.cuda.device_count()):
        raise InputError(
            f"device is {device!r}, but torch {torch.__version__} sees {count} CUDA devices. "
            "Use auto or cpu, or install the NVIDIA driver and a CUDA build of torch."
        )
    return torch.device("cuda", index)


def limit_threads(threads: int | None) -> None:
    if threads is not None:
        if threads < 1:
            raise InputError(f"threads is {threads}. Use at least 1.")
        torch.set_num_threads(threads)


def share_threads(
    device: torch.device, threads: int | None, lanes: int | None
) -> tuple[int, int | None]:
    """How many calls run at once, and the cap on each one's threads."""
    limit_threads(threads)
    cores = torch.get_num_threads()
    if lanes is None:
        # Whole frames side by side never wait for each other, as a layer's threads do.
        lanes = 1 if device.type == "cuda" else min(cores, _MOST_LANES)
    if lanes < 1:
        raise InputError(f"lanes is {lanes}. Use at least 1.")
    return lanes, threads if lanes == 1 else max(1, cores // lanes)


def release_memory() -> None:
    """Hand back what models that are no longer in use held, a GPU's memory too."""
    gc.collect()
    torch.cuda.empty_cache()
    _trim_heap()


def _trim_heap() -> None:
    if platform.libc_ver()[0] == "glibc":  # It keeps hundreds of megabytes otherwise.
        ctypes.CDLL(None).malloc_trim(0)


def _openvino(
    model: Model, cells: Size, threads: int | None, precision: str, encoder: Encoder | None = None
) -> Runtime:
    from rgbd_seg_ros.inference.runtimes.openvino.runtime import openvino_runtime

    return openvino_runtime(model, cells, precision, threads, encoder)


def _torch(
    model: Model, cells: Size, threads: int | None, encoder: Encoder | None = None
) -> Runtime:
    limit_threads(threads)
    return torch_runtime(model, cells, encoder)


def _with_int8_kernel(model: Model, cells: Size, threads: int | None, openvino: bool) -> Runtime:
    from rgbd_seg_ros.inference.runtimes.int8.encoder import Int8Encoder

    encoder = Int8Encoder(model, cells, threads or torch.get_num_threads())
    model.unload_encoder()
    _trim_heap()
    if openvino:
        return _openvino(model, cells, threads, precisions(int8_ranges=False)[0], encoder)
    return _torch(model, cells, threads, encoder)


def tuned_runtimes(model: Model, cells: Size, threads: int | None) -> Builders:
    """Those that are installed for the model's device."""
    if model.network.mean.is_cuda:
        return {
            f"CUDA graph{' with Triton' * triton}": partial(
                CudaRuntime, model, cells, triton=triton
            )
            for triton in ((True, False) if has_triton() else (False,))
        }
    builders: Builders = {}
    given, openvino = (model, cells, threads), bool(find_spec("openvino"))
    if model.ranges and suits_int8_kernel():
        builders["Numba int8"] = partial(_with_int8_kernel, *given, openvino)
    for precision in precisions(int8_ranges=bool(model.ranges)) if openvino else ():
        builders[f"OpenVINO {precision}"] = partial(_openvino, *given, precision)
    return builders | {"PyTorch": partial(_torch, *given)}


def choose_runtime(model: Model, cells: Size, threads: int | None) -> Runtime:
    plain = PlainRuntime(model, cells)
    # The float network is slow, and its pass would be the process's peak of memory.
    check = SelfCheck(
        CompiledCache(model, cells).remembering(plain.probabilities), model.classes, cells
    )
    _trim_heap()
    runtime = _first_that_works(tuned_runtimes(model, cells, threads), check) or plain
    model.unload_encoder()
    _trim_heap()
    return runtime


def load_onnx(path: Path, threads: int | None) -> "OnnxModel":
    if not find_spec("onnxruntime"):
        raise ModelError(
            f"{path} needs ONNX Runtime. Run `pip install onnxruntime`, or for a GPU install "
            "onnxruntime-gpu; on a Jetson, NVIDIA's build of it."
        )
    from rgbd_seg_ros.inference.runtimes.onnx.runtime import OnnxModel

    return OnnxModel(path, threads)


def choose_onnx_runtime(model: "OnnxModel", device: str) -> Runtime:
    kind, index = _parse_device(device)
    on_gpu = None
    if kind != "cpu" and (builders := model.gpu_runtimes(index)):
        on_gpu = _first_that_works(
            builders, SelfCheck(model.on_cpu.probabilities, model.classes, model.cells)
        )
    if kind == "cuda" and on_gpu is None:
        raise InputError(
            f"device is {device!r}, but ONNX Runtime cannot use that GPU. Use auto or cpu, or "
            "install onnxruntime-gpu in place of onnxruntime."
        )
    return on_gpu or model.on_cpu


def _first_that_works(builders: Builders, check: SelfCheck) -> Runtime | None:
    for name, build in builders.items():
        try:
            runtime = build()
            check(runtime)
        except torch.cuda.OutOfMemoryError:
            raise  # A slower path needs more, and would be kept after memory is free again.
        except Exception as error:  # Whatever a driver or compiler raises, a slower path may work.
            reason = " ".join(str(error).split())[:300] or type(error).__name__
            _log.warning("The %s path gives way to a slower one: %s", name, reason)
        else:
            return runtime
    return None
