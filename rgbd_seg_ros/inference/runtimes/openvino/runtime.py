"""Compiles a network for this processor, or loads the one compiled before, and runs it."""

import io
import logging
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import openvino as ov
import torch

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.resources import has_bf16
from rgbd_seg_ros.inference.runtimes.base import EncoderKernel, Runtime, on_host
from rgbd_seg_ros.inference.runtimes.graph import model_entry
from rgbd_seg_ros.inference.runtimes.openvino.conversion import OPERATORS, convert, new_operators
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.system.progress import stage_ended

_logger = logging.getLogger(__name__)

_compiling = threading.Lock()  # A second lane waits, and then finds the first one's result.
_stand_in = ThreadPoolExecutor(1, "openvino")

Value = TypeVar("Value")


def openvino_runtime(
    model: Model,
    cells: Size,
    precision: str,
    threads: int | None,
    encoder: EncoderKernel | None = None,
) -> Runtime:
    with _compiling:
        graphs = _off_main_thread(_load_or_compile, model, cells, precision, threads, bool(encoder))
        geometry, features = (graph.create_infer_request() for graph in graphs)
        weakref.finalize(features, _disconnect, new_operators.copy()).atexit = False
        new_operators.clear()

    def predict(inputs: Inputs) -> torch.Tensor:
        _, *derived = _infer(geometry, [inputs.depth.numpy(), inputs.cameras.numpy()]).values()
        stage_ended("geometry")
        color = inputs.color.permute(0, 2, 3, 1).numpy()
        encoded = [encoder(color[0])] if encoder else []
        return torch.from_numpy(_infer(features, [color, *encoded, *derived])[0][0].copy())

    name = f"{'Numba int8 and ' * bool(encoder)}OpenVINO {precision}"
    return Runtime(name, "cpu", on_host(predict, *model.network.input_sizes(cells)))


def _infer(request: Any, inputs: list[Any]) -> Any:
    return _off_main_thread(lambda: request.infer(inputs, share_inputs=True, share_outputs=True))


def _off_main_thread(function: Callable[..., Value], *arguments: object) -> Value:
    """Ctrl-C reaches the main thread alone. In OpenVINO's calls back to Python it would be lost."""
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    future = _stand_in.submit(function, *arguments)
    try:
        return future.result()
    finally:
        wait([future])


def _disconnect(operators: list[Any]) -> None:
    for operator in operators:
        operator.set_arguments([])


def _load_or_compile(
    model: Model, cells: Size, precision: str, threads: int | None, encoded: bool
) -> list[Any]:
    core = ov.Core()
    for operator in OPERATORS:
        core.add_extension(operator)
    float_type = "bf16" if precision != "fp32" and has_bf16() else "f32"
    shared: dict[str, Any] = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads or 0,
        "ENABLE_CPU_PINNING": False,  # Two nodes would pin themselves to the same cores.
    }
    settings = [shared | {"INFERENCE_PRECISION_HINT": kind} for kind in ("f32", float_type)]
    processor = core.get_property("CPU", "FULL_DEVICE_NAME")
    cache = model_entry(model, cells, precision, encoded, float_type, ov.get_version(), processor)
    if stored := cache.read():
        parts, load = tuple(map(io.BytesIO, stored)), core.import_model
    else:
        _logger.info("Compiling the model for this processor. Later starts will be quicker.")
        parts = convert(model, cells, int8=precision == "int8", encoded=encoded)
        load = core.compile_model
    compiled = [load(part, "CPU", each) for part, each in zip(parts, settings, strict=True)]
    if not stored:
        cache.write(stored := [part.export_model().getvalue() for part in compiled])
    # One stream of one thread drops an operator's error, and gives the last frame's output. With
    # no stream, the caller's thread does the same work, and gets the error.
    return [
        core.import_model(io.BytesIO(data), "CPU", each | {"NUM_STREAMS": "0"})
        if part.get_property("INFERENCE_NUM_THREADS") == 1
        else part
        for part, data, each in zip(compiled, stored, settings, strict=True)
    ]
