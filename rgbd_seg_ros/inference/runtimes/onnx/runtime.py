"""Runs an exported model on ONNX Runtime: through TensorRT or CUDA where it has them."""

import ctypes
import hashlib
import logging
import math
import shutil
from contextlib import suppress
from ctypes.util import find_library
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import onnxruntime as ort
import torch
from pydantic import PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.errors import InputError, ModelError
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.detail import Detail, cell_grid
from rgbd_seg_ros.inference.preprocess import inputs_at
from rgbd_seg_ros.inference.resources import parse_device
from rgbd_seg_ros.inference.runtimes.base import Builders, Runtime
from rgbd_seg_ros.inference.selection import first_that_works, runtime_check
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.model_file import Header, parse_header
from rgbd_seg_ros.system.cache import CacheEntry
from rgbd_seg_ros.system.progress import stage_ended

_logger = logging.getLogger(__name__)

_TENSORRT, _CUDA, _CPU = (f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "CPU"))
_PADDING_GREY = 115

Provider = tuple[str, dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class _ExportHeader(Header):
    detail: Detail
    cells: tuple[PositiveInt, PositiveInt]


class OnnxModel:
    """Its runtimes take frames of any shape, and several calls at once."""

    def __init__(self, path: Path, threads: int | None) -> None:
        self._path, self._options = path, ort.SessionOptions()
        self._options.intra_op_num_threads = threads or 0
        # Threads that spin between frames would take a robot's cores for nothing.
        self._options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            session = ort.InferenceSession(path, self._options, [_CPU])
            metadata = session.get_modelmeta().custom_metadata_map
            self.header = parse_header(_ExportHeader, metadata, path)
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            reason = " ".join(str(error).split())
            raise ModelError(f"Cannot load {path}: {reason} Copy or export it again.") from error
        self._on_cpu = Runtime("ONNX Runtime CPU fp32", "cpu", partial(self._run, session))

    def warn_if_slow(self, cells: Size) -> None:
        if any(ours > its for ours, its in zip(cells, self.header.cells, strict=True)):
            _logger.warning(
                f"{self._path} was exported for another aspect ratio, so each frame takes two runs "
                "or more. Export it again with this camera's --width and --height."
            )

    def choose_runtime(self, device: str) -> Runtime:
        """The fastest provider that works."""
        (kind, index), available = parse_device(device), ort.get_available_providers()
        builders: Builders = {}
        for precision in ("fp16", "fp32") if _TENSORRT in available else ():
            builders[f"TensorRT {precision}"] = partial(self._on_tensorrt, index, precision)
        if _CUDA in available:
            builders["CUDA fp32"] = partial(self._on_gpu, "CUDA fp32", index)
        if kind != "cpu" and builders:
            check = runtime_check(self._on_cpu, self.header.cells)
            if on_gpu := first_that_works(builders, check):
                return on_gpu
        if kind == "cuda":
            raise InputError(
                f"device is {device!r}, but ONNX Runtime cannot use that GPU. Use auto or cpu, or "
                "install onnxruntime-gpu in place of onnxruntime."
            )
        return self._on_cpu

    def _on_tensorrt(self, index: int, precision: str) -> Runtime:
        """ONNX Runtime reuses an engine, even if the weights, TensorRT or the GPU have changed."""
        options: dict[str, Any] = {"device_id": index, "trt_fp16_enable": precision == "fp16"}
        start = partial(self._on_gpu, f"TensorRT {precision}", index, (_TENSORRT, options))
        weights = hashlib.sha256(self._path.read_bytes()).hexdigest()
        entry = CacheEntry("tensorrt", weights, precision, ort.__version__, _tensorrt_setup(index))
        if folder := entry.as_folder():
            options |= {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(folder)}
            if any(folder.iterdir()):
                with suppress(Exception):
                    return start()
                shutil.rmtree(folder)  # It is damaged, or stale in a way that its name missed.
                entry.as_folder()
        return start()

    def _on_gpu(self, name: str, index: int, *preferred: Provider) -> Runtime:
        _logger.info("Starting %s on cuda:%d. The first start can take minutes.", name, index)
        providers = [*preferred, (_CUDA, {"device_id": index})]
        session = ort.InferenceSession(self._path, self._options, providers)
        if session.get_providers()[0] != providers[0][0]:  # It falls back by itself.
            raise InputError("ONNX Runtime could not start it")
        return Runtime(f"ONNX Runtime {name}", f"cuda:{index}", partial(self._run, session))

    def _run(self, session: Any, frame: Frame) -> Tensor:
        """The graph has one shape. A frame of another is covered by overlapping windows of it.

        Shrinking the frame to fit would be quicker, but loses even more than stretching does.
        """
        window, cells = self.header.cells, cell_grid(*frame.size, self.header.detail)
        color_input, depth_input, _ = session.get_inputs()
        color_cell, depth_cell = (
            color_input.shape[1] // window[0],
            depth_input.shape[2] // window[0],
        )
        sizes = [(cells[0] * n, cells[1] * n) for n in (color_cell, depth_cell)]
        color, depth, camera, _ = inputs_at(frame, sizes[0], sizes[1], torch.device("cpu"))
        stage_ended("resize")
        parts = []
        for top, left in product(*map(_window_starts, cells, window)):
            # In cells, as `F.pad` takes them: those under 0 crop.
            margins = -left, left + window[1] - cells[1], -top, top + window[0] - cells[0]
            view = F.pad(color, [n * color_cell for n in margins], value=_PADDING_GREY)
            inputs = {
                "color": view.permute(0, 2, 3, 1).contiguous(),
                "depth": F.pad(depth, [n * depth_cell for n in margins]),
                "camera": camera - depth_cell * torch.tensor([0, 0, left, top]),
            }
            result = torch.tensor(session.run(None, {k: v.numpy() for k, v in inputs.items()})[0])
            if cells == window:
                return result[0]
            cell = math.ceil(result.shape[1] / window[0])  # A CNN's grid may not follow the cells.
            planes = resize(result.permute(0, 3, 1, 2), (window[0] * cell, window[1] * cell))
            parts.append(F.pad(planes, [-n * cell for n in margins]))
        return F.normalize(torch.cat(parts).sum(0).permute(1, 2, 0), p=1, dim=-1)


def _window_starts(length: int, window: int) -> list[int]:
    """The fewest windows that cover a length. One alone is centred."""
    spare, steps = length - window, math.ceil(length / window) - 1
    return [spare * n // steps for n in range(steps + 1)] if steps else [spare // 2]


def _tensorrt_setup(index: int) -> tuple[int | None, str | None]:
    """TensorRT's version and the GPU's name, as far as they can be found."""
    version = None
    with suppress(OSError, AttributeError):
        version = ctypes.CDLL(find_library("nvinfer")).getInferLibVersion()
    return version, torch.cuda.get_device_name(index) if index < torch.cuda.device_count() else None
