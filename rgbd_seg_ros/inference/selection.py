"""Picks the fastest runtime that works on a model's device."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import TypeVar

import torch

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.compiled_cache import model_entry, remembering
from rgbd_seg_ros.inference.decoding import Decoding, plain_decoding, tuned_decoding
from rgbd_seg_ros.inference.processor import precisions, suits_int8_kernel
from rgbd_seg_ros.inference.resources import limit_threads, trim_heap
from rgbd_seg_ros.inference.runtimes.base import Builders, EncoderKernel, Runtime
from rgbd_seg_ros.inference.runtimes.pytorch import cpu_runtime, cuda_runtime, plain_runtime
from rgbd_seg_ros.inference.self_check import check_decoding, runtime_check
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.ops.kernels import has_triton

_logger = logging.getLogger(__name__)

Built = TypeVar("Built")


def _openvino(
    model: Model,
    cells: Size,
    threads: int | None,
    precision: str,
    encoder: EncoderKernel | None = None,
) -> Runtime:
    from rgbd_seg_ros.inference.runtimes.openvino.runtime import openvino_runtime

    return openvino_runtime(model, cells, precision, threads, encoder)


def _torch(
    model: Model, cells: Size, threads: int | None, encoder: EncoderKernel | None = None
) -> Runtime:
    limit_threads(threads)
    return cpu_runtime(model, cells, encoder)


def _with_int8_kernel(model: Model, cells: Size, threads: int | None, openvino: bool) -> Runtime:
    from rgbd_seg_ros.inference.runtimes.int8.encoder import Int8Encoder

    encoder = Int8Encoder(model, cells, threads or torch.get_num_threads())
    model.unload_encoder()
    trim_heap()
    if openvino:
        return _openvino(model, cells, threads, precisions(int8_ranges=False)[0], encoder)
    return _torch(model, cells, threads, encoder)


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
    given, openvino = (model, cells, threads), bool(find_spec("openvino"))
    if model.ranges and suits_int8_kernel():
        builders["Numba int8"] = partial(_with_int8_kernel, *given, openvino)
    for precision in precisions(int8_ranges=bool(model.ranges)) if openvino else ():
        builders[f"OpenVINO {precision}"] = partial(_openvino, *given, precision)
    return builders | {"PyTorch": partial(_torch, *given)}


def choose_runtime(model: Model, cells: Size, threads: int | None) -> Runtime:
    plain = plain_runtime(model, cells)
    # The float network is slow, and its pass would be the process's peak of memory.
    check = runtime_check(remembering(model_entry(model, cells), plain), cells)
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
