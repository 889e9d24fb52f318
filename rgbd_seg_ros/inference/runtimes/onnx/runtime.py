"""Runs an exported model on ONNX Runtime: through TensorRT or CUDA where it has them."""

import hashlib
import logging
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime as ort
import torch

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import InputError, ModelError
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.runtimes.base import Builders, Runtime, on_host
from rgbd_seg_ros.models.model_file import parse_header
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.system.cache import CacheEntry
from rgbd_seg_ros.system.schema import parse_settings

_logger = logging.getLogger(__name__)

_TENSORRT, _CUDA, _CPU = (f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "CPU"))

Providers = list[tuple[str, dict[str, Any]]]


class OnnxModel:
    def __init__(self, path: Path, threads: int | None) -> None:
        self._path, self._options = path, ort.SessionOptions()
        self._options.intra_op_num_threads = threads or 0
        # Threads that spin between frames would take a robot's cores for nothing.
        self._options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            session = self._session([(_CPU, {})])
            header = parse_header(session.get_modelmeta().custom_metadata_map, path)
            self.classes = parse_settings(ClassTable, header["classes"])
            self.detail, self.cells = str(header["detail"]), tuple(header["cells"])
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            reason = " ".join(str(error).split())
            raise ModelError(f"Cannot load {path}: {reason} Copy or export it again.") from error
        self.on_cpu = self._runtime(session, "CPU fp32", "cpu")

    def warn_if_stretched(self, cells: Size) -> None:
        if cells != self.cells:
            _logger.warning(
                "%s was exported for another aspect ratio, so frames are stretched, which costs "
                "accuracy. Export it again with this camera's --width and --height.",
                self._path,
            )

    def gpu_runtimes(self, index: int) -> Builders:
        cuda = _CUDA, {"device_id": index}
        paths: dict[str, Providers] = {}
        if _TENSORRT in ort.get_available_providers():
            common = cuda[1] | self._engine_cache()
            for precision in ("fp16", "fp32"):
                options = common | {"trt_fp16_enable": precision == "fp16"}
                paths[f"TensorRT {precision}"] = [(_TENSORRT, options), cuda]
        if _CUDA in ort.get_available_providers():
            paths["CUDA fp32"] = [cuda]
        return {
            name: partial(self._gpu_runtime, providers, name, f"cuda:{index}")
            for name, providers in paths.items()
        }

    def _engine_cache(self) -> dict[str, Any]:
        """ONNX Runtime does not notice when an engine's weights or its own version change."""
        weights = hashlib.sha256(self._path.read_bytes()).hexdigest()
        folder = CacheEntry("tensorrt", weights, ort.__version__).as_folder()
        if folder is None:
            return {}
        return {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(folder)}

    def _gpu_runtime(self, providers: Providers, name: str, device: str) -> Runtime:
        _logger.info("Starting %s on %s. The first start can take minutes.", name, device)
        session = self._session(providers)
        if session.get_providers()[0] != providers[0][0]:  # It falls back by itself.
            raise InputError("ONNX Runtime could not start it")
        return self._runtime(session, name, device)

    def _session(self, providers: Providers) -> Any:
        return ort.InferenceSession(self._path, self._options, providers)

    def _runtime(self, session: Any, name: str, device: str) -> Runtime:
        def predict(inputs: Inputs) -> torch.Tensor:
            color = inputs.color.permute(0, 2, 3, 1).contiguous()
            arrays = {"color": color, "depth": inputs.depth, "camera": inputs.cameras}
            return torch.tensor(session.run(None, {k: v.numpy() for k, v in arrays.items()})[0][0])

        color, depth, _ = (given.shape for given in session.get_inputs())
        sizes = (color[1], color[2]), (depth[2], depth[3])
        return Runtime(f"ONNX Runtime {name}", device, on_host(predict, *sizes))
