"""The CUDA path: half precision, with everything from upload to download in one CUDA graph."""

from functools import lru_cache, partial

import numpy as np
import torch

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.merging import Merging
from rgbd_seg_ros.inference.postprocess import Decoder
from rgbd_seg_ros.inference.preprocess import resize_color, sample_depth
from rgbd_seg_ros.inference.runtimes.base import Decoded
from rgbd_seg_ros.models.build import fold_for_inference
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.ops import reference_operators
from rgbd_seg_ros.ops.kernels import has_triton
from rgbd_seg_ros.system.progress import stage_ended

_KEPT_GRAPHS = 2


class _Graph:
    """Captured for one frame size and merging, between pinned buffers of its own."""

    def __init__(
        self,
        network: Network,
        classes: ClassTable,
        cells: Size,
        stream: torch.cuda.Stream,
        size: Size,
        merging: Merging | None,
    ) -> None:
        self._network, self._stream, self._size = network, stream, size
        self._decode = Decoder(classes, merging, network.mean)
        self._color_size, self._depth_size = network.input_sizes(cells)
        pinned = partial(torch.zeros, pin_memory=True)
        self._color = pinned((*size, 3), dtype=torch.uint8)
        self._depth, self._camera = pinned((1, 1, *self._depth_size)), pinned((1, 4)).fill_(1)
        self._images, self._total = pinned((2, *size), dtype=torch.uint8), pinned(())
        self._graph = torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream(stream.device))
        with torch.no_grad(), torch.cuda.stream(stream):
            self._run()  # Kernels compile and libraries allocate, which a capture cannot hold.
            stream.synchronize()
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._run()

    def _run(self) -> None:
        color, depth, camera = (
            buffer.to(self._stream.device, non_blocking=True)
            for buffer in (self._color, self._depth, self._camera)
        )
        logits = self._network(resize_color(color, self._color_size), depth, camera)
        probabilities = logits.softmax(1)
        self._images.copy_(self._decode(probabilities, self._size), non_blocking=True)
        self._total.copy_(probabilities[:, 0].sum(dtype=torch.float32), non_blocking=True)

    def __call__(self, frame: Frame) -> Decoded:
        np.copyto(self._color.numpy(), frame.color)
        self._depth.numpy()[:], self._camera.numpy()[:] = sample_depth(frame, self._depth_size)
        stage_ended("copy in")
        with torch.cuda.stream(self._stream):
            self._graph.replay()
        self._stream.synchronize()
        stage_ended("CUDA graph")
        return Decoded(self._images.numpy().copy(), bool(np.isfinite(self._total.numpy())))


class CudaRuntime:
    def __init__(self, model: Model, cells: Size, *, triton: bool) -> None:
        device = model.network.mean.device
        network = fold_for_inference(model.network, torch.float16)
        capture = partial(_Graph, network, model.classes, cells, torch.cuda.Stream(device))
        self._graph_for = lru_cache(_KEPT_GRAPHS)(capture)
        self._triton = triton and has_triton()
        self.name = f"CUDA graph fp16{' with Triton' * self._triton} on {device}"

    def __call__(self, frame: Frame, merging: Merging | None = None) -> Decoded:
        with reference_operators(not self._triton):
            graph = self._graph_for(frame.size, merging)
        return graph(frame)
