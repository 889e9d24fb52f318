"""Picks the fastest runtime that agrees with the plain one on a made-up frame."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import TypeVar

import cv2
import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.floor_tracker import FloorTracker
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.geometry.poses import pose_from
from rgbd_seg_ros.inference.decoding import Decoding, Merging, plain_decoding, tuned_decoding
from rgbd_seg_ros.inference.edges import guide_images
from rgbd_seg_ros.inference.floor import find_ground
from rgbd_seg_ros.inference.resources import limit_threads, precisions, suits_int8_kernel, trim_heap
from rgbd_seg_ros.inference.runtimes.base import Builders, Runtime
from rgbd_seg_ros.inference.runtimes.graph import model_entry
from rgbd_seg_ros.inference.runtimes.pytorch import cpu_runtime, cuda_runtime, plain_runtime
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.ops.kernels import has_triton

_logger = logging.getLogger(__name__)

Built = TypeVar("Built")
_PIXELS_PER_CELL = 20
# In probability, averaged over the frame. int8 rounding stays under half of each.
_MOST_REGRET = 0.04
_MOST_CONFIDENCE_ERROR = 0.12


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


def probe_frame(size: Size) -> Frame:
    """A wall with a picture on it, above a wooden floor, with a hole in the depth."""
    height, width = size
    y, x = np.meshgrid(
        np.linspace(-0.45, 0.45, height), np.linspace(-0.6, 0.6, width), indexing="ij"
    )
    depth = np.minimum(3 / (1 - 0.3 * x), 0.8 / np.maximum(y, 1e-3))
    on_floor = y * depth > 0.799
    random = np.random.default_rng(0)
    planks = random.uniform(0.75, 1.1, 64)[(x * depth * 8 + 32).astype(int) % 64, None]
    color = np.where(on_floor[..., None], planks * (150, 105, 65), (215, 208, 195))
    painting = cv2.resize(random.uniform(0, 255, (18, 24, 3)), (width, height))
    border = np.maximum(abs(x + 0.1) / 0.2, abs(y + 0.15) / 0.14)
    color[border < 1], color[border < 0.88] = (50, 35, 25), painting[border < 0.88]
    color = color * (0.9 + 0.15 * x[..., None]) + random.normal(0, 2, color.shape)
    depth[np.hypot(x - 0.4, y) < 0.05] = 0
    camera = Intrinsics(width / 1.2, height / 0.9, (width - 1) / 2, (height - 1) / 2)
    return Frame(color.clip(0, 255).astype(np.uint8), depth.astype(np.float32), camera)


def runtime_check(reference: Callable[[Frame], Tensor], cells: Size) -> Callable[[Runtime], None]:
    """Labels may differ where classes are nearly tied, so what counts is probability lost."""
    frame = probe_frame((cells[0] * _PIXELS_PER_CELL, cells[1] * _PIXELS_PER_CELL))
    expected = reference(frame).cpu()

    def check(runtime: Runtime) -> None:
        probabilities, best = runtime(frame).cpu(), expected.amax(-1, keepdim=True)
        if not probabilities.isfinite().all():
            raise ValueError("its output is not finite")
        confidence, channels = probabilities.max(-1, keepdim=True)
        regret, error = (best - expected.gather(-1, channels)).mean(), abs(confidence - best).mean()
        if regret > _MOST_REGRET or error > _MOST_CONFIDENCE_ERROR:
            raise ValueError(
                f"it disagrees with the plain path: its labels are {regret:.3f} less likely, "
                f"and its confidence is off by {error:.3f}"
            )

    return check


def choose_decoding(device: torch.device, guides: tuple[str, ...]) -> Decoding:
    def check(decoding: Decoding) -> None:
        merging = Merging(np.arange(4), np.array([0, 10, 20, 30], np.uint8))
        values = 0.6 * torch.eye(4, device=device) + 0.04 * torch.arange(1, 5, device=device)
        values, down = values.view(2, 2, 4), pose_from((0, 0, 3, 1, 0, 0, 0))
        table = Frame(
            np.zeros((6, 6, 3), np.uint8), np.ones((6, 6)), Intrinsics(6, 6, 3, 3), mount=down
        )
        ground = find_ground(table, values, merging.sums == 0, FloorTracker())
        arguments = values, merging, table.size, ground, guide_images(table, guides)
        if abs(decoding(*arguments).astype(int) - plain_decoding(*arguments)).max() > 1:
            raise ValueError("it disagrees with the plain path")

    builders = {"tuned decoding": partial(tuned_decoding, device)}
    return first_that_works(builders, check) or plain_decoding
