"""Picks the fastest runtime that works on a model's device."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import TypeVar

import torch
from safetensors.torch import load, save

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.decoding import Decoding, plain_decoding, tuned_decoding
from rgbd_seg_ros.inference.resources import limit_threads, precisions, suits_int8_kernel, trim_heap
from rgbd_seg_ros.inference.runtimes.base import Builders, Runtime
from rgbd_seg_ros.inference.runtimes.graph import model_entry
from rgbd_seg_ros.inference.runtimes.pytorch import cpu_runtime, cuda_runtime, plain_runtime
from rgbd_seg_ros.inference.self_check import check_decoding, runtime_check
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.ops.kernels import has_triton

_logger = logging.getLogger(__name__)

Built = TypeVar("Built")


def _on_cpu(
    model: Model, cells: Size, threads: int | None, precision: str | None, int8_kernel: bool = False
) -> Runtime:
    """On OpenVINO at `precision`, or with None on PyTorch."""
    encoder = None
    if int8_kernel:
        from rgbd_seg_ros.inference.runtimes.int8.encoder import Int8Encoder

        encoder = Int8Encoder(model, cells, threads or torch.get_num_threads())
        model.unload_encoder()
        trim_heap()
    if precision is None:
        limit_threads(threads)
        return cpu_runtime(model, cells, encoder)
    from rgbd_seg_ros.inference.runtimes.openvino.runtime import openvino_runtime

    return openvino_runtime(model, cells, precision, threads, encoder)


def tuned_runtimes(model: Model, cells: Size, threads: int | None) -> Builders:
    """Those that are installed for the model's device."""
    if model.network.mean.is_cuda:
        return {
            f"CUDA graph{' with Triton' * triton}": partial(
                cuda_runtime, model, cells, triton=triton
            )
            for triton in ((True, False) if has_triton() else (False,))
        }
    builders: Builders = {}
    build, openvino = partial(_on_cpu, model, cells, threads), find_spec("openvino")
    if model.ranges and suits_int8_kernel():
        beside = precisions(int8_ranges=False)[0] if openvino else None
        builders["Numba int8"] = partial(build, beside, int8_kernel=True)
    for precision in precisions(int8_ranges=bool(model.ranges)) if openvino else ():
        builders[f"OpenVINO {precision}"] = partial(build, precision)
    return builders | {"PyTorch": partial(build, None)}


def choose_runtime(model: Model, cells: Size, threads: int | None) -> Runtime:
    plain, entry = plain_runtime(model, cells), model_entry(model, cells)

    def reference(probe: Frame) -> torch.Tensor:
        """Cached, as the float network is slow, and its pass is the process's peak of memory."""
        if not (stored := entry.read()):
            entry.write(stored := [save({"result": plain(probe).cpu().contiguous()})])
        return load(stored[0])["result"]

    check = runtime_check(reference, cells)
    trim_heap()
    runtime = first_that_works(tuned_runtimes(model, cells, threads), check) or plain
    model.unload_encoder()
    trim_heap()
    return runtime


def choose_decoding(device: torch.device) -> Decoding:
    builders = {"tuned decoding": partial(tuned_decoding, device)}
    return first_that_works(builders, partial(check_decoding, device=device)) or plain_decoding


def first_that_works(
    builders: Mapping[str, Callable[[], Built]], check: Callable[[Built], None]
) -> Built | None:
    for name, build in builders.items():
        try:
            check(built := build())
        except torch.cuda.OutOfMemoryError:
            raise  # A slower path needs more, and would be kept after memory is free again.
        except Exception as error:  # Whatever a driver or compiler raises, a slower path may work.
            reason = " ".join(str(error).split())[:300] or type(error).__name__
            _logger.warning("The %s path gives way to a slower one: %s", name, reason)
        else:
            return built
    return None
