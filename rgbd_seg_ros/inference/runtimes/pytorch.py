"""The runtimes that need PyTorch alone."""

import torch
from torch import Tensor

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.cuda_graph import CudaGraph
from rgbd_seg_ros.inference.preprocess import prepare, resize_color, sample_depth
from rgbd_seg_ros.inference.resources import has_bf16
from rgbd_seg_ros.inference.runtimes.base import EncoderKernel, Runtime, on_host
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.ops import reference_operators


def plain_runtime(model: Model, cells: Size) -> Runtime:
    """The network as trained, in float32 with the reference operators. The others must match it."""

    def run(frame: Frame) -> Tensor:
        with torch.no_grad(), reference_operators():
            return model.network.probabilities(prepare(model.network, frame, cells))[0]

    return Runtime("plain PyTorch fp32", str(model.network.mean.device), run)


def cpu_runtime(model: Model, cells: Size, encoder: EncoderKernel | None = None) -> Runtime:
    precision, dtype = ("bf16", torch.bfloat16) if has_bf16() else ("fp32", torch.float32)
    network = fold_for_inference(model.network, dtype)

    @torch.no_grad()
    def predict(inputs: Inputs) -> Tensor:
        if encoder:
            taps = torch.from_numpy(encoder(inputs.color[0].permute(1, 2, 0).numpy()))
            inputs = inputs._replace(encoded=list(taps.to(dtype).split(1)))
        return network.probabilities(inputs)[0]

    name = f"{'Numba int8 and ' * bool(encoder)}PyTorch {precision}"
    return Runtime(name, "cpu", on_host(predict, *network.input_sizes(cells)))


def cuda_runtime(model: Model, cells: Size, *, triton: bool) -> Runtime:
    """Half precision, with the upload, the resizing and the network in one CUDA graph."""
    network = fold_for_inference(model.network, torch.float16)
    color_size, depth_size = network.input_sizes(cells)

    def predict(color: Tensor, depth: Tensor, camera: Tensor) -> list[Tensor]:
        inputs = Inputs(resize_color(color, color_size), depth, camera)
        with reference_operators(not triton):
            return [network.probabilities(inputs)[0]]

    graph = CudaGraph(predict, network.mean.device)
    return Runtime(
        f"CUDA graph fp16{' with Triton' * triton}",
        str(network.mean.device),
        lambda frame: graph(frame.color, *sample_depth(frame, depth_size))[0],
    )
