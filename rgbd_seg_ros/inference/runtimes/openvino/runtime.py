"""Runs a network's compiled graphs."""

from collections.abc import Callable
from typing import Any

import torch

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.runtimes.base import EncoderKernel, Runtime, on_host
from rgbd_seg_ros.inference.runtimes.openvino.compiling import compiled_graphs
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.system.progress import stage_ended


def openvino_runtime(
    model: Model,
    cells: Size,
    precision: str,
    threads: int | None,
    encoder: EncoderKernel | None = None,
) -> Runtime:
    graphs = compiled_graphs(model, cells, precision, threads, encoded=bool(encoder))
    geometry, features = map(_as_function, graphs)

    def predict(inputs: Inputs) -> torch.Tensor:
        _, *derived = geometry([inputs.depth.numpy(), inputs.cameras.numpy()]).values()
        stage_ended("geometry")
        color = inputs.color.permute(0, 2, 3, 1).numpy()
        encoded = [encoder(color[0])] if encoder else []
        return torch.from_numpy(features([color, *encoded, *derived])[0][0].copy())

    name = f"{'Numba int8 and ' * bool(encoder)}OpenVINO {precision}"
    return Runtime(name, "cpu", on_host(predict, *model.network.input_sizes(cells)))


def _as_function(compiled: Any) -> Callable[[list[Any]], Any]:
    request = compiled.create_infer_request()

    def infer(inputs: list[Any]) -> Any:
        try:
            return request.infer(inputs, share_inputs=True, share_outputs=True)
        except RuntimeError as error:
            # Only the text is left of what was raised in one of our operators.
            if "\nKeyboardInterrupt" in str(error):
                raise KeyboardInterrupt from None
            raise

    return infer
