"""The way in for programs: frames in, labels out."""

import logging
import math
import queue
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable
from rgbd_seg_ros.core.depth import Depth
from rgbd_seg_ros.core.errors import InputError, ModelError, RgbdSegError
from rgbd_seg_ros.core.frames import Frame, Segmentation, check_frame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.floor_tracker import FloorTracker
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.blank_pictures import BLANK, is_blank
from rgbd_seg_ros.inference.decoding import plain_decoding, plan_merging
from rgbd_seg_ros.inference.detail import cell_grid, parse_detail
from rgbd_seg_ros.inference.edges import GUIDES, guide_images
from rgbd_seg_ros.inference.floor import find_ground, floor_channels
from rgbd_seg_ros.inference.resources import choose_device, share_threads
from rgbd_seg_ros.inference.runtimes.base import Runtime
from rgbd_seg_ros.inference.runtimes.pytorch import plain_runtime
from rgbd_seg_ros.inference.selection import choose_decoding, choose_runtime
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import Model, is_onnx, load_model
from rgbd_seg_ros.system.progress import stage_ended

_logger = logging.getLogger(__name__)

_KEPT_ASPECT_RATIOS = 4

Lane = Callable[[Size], Runtime]
"""Gives its own runtime for a grid of cells."""


@contextmanager
def _explaining_gpu_memory() -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise RgbdSegError(
            "The GPU is out of memory. Free some, or use detail fast, smaller frames or device cpu."
        ) from error


class Segmenter:
    """Labels RGB-D frames. Any thread may call it.

    Args:
        model: A shipped model's name, or the path of a model file or an ONNX export.
        detail: fast, balanced or fine. An ONNX export has its own, and warns if this differs.
        device: auto, cpu, cuda or cuda:N.
        threads: The most CPU threads to use, torch's included.
        tuned: If False, the network runs as it was trained, in float32.
        lanes: How many calls run at once, each on its share of the threads. None picks the count
            that labels most frames a second.
        floor: Whether what stands above the ground loses the labels floor and floor mat, and takes
            its next likeliest class. It does nothing for a model that has neither class.
        edges: If False, labels are only enlarged. Their borders do not follow colour and depth.

    Attributes:
        classes: The model's classes, in the order of its output channels.
        runtime_name: What ran the network for the last frame, such as "OpenVINO int8".
        device: Where it ran: "cpu" or "cuda:N".
        guides: What borders follow: "color", "depth", both or nothing. It may be set.

    It is ready for 4:3 frames when made. The first frame of another aspect ratio takes longer.

    Example:
        segmenter = Segmenter("dcanet", detail="fast")
        result = segmenter(color, depth, Intrinsics(fx=525, fy=525, cx=319.5, cy=239.5))
        print(result.labels[240, 320], result.confidence[240, 320])
    """

    def __init__(
        self,
        model: str | Path = "dcanet",
        detail: str = "balanced",
        device: str = "auto",
        *,
        threads: int | None = None,
        tuned: bool = True,
        lanes: int | None = 1,
        floor: bool = True,
        edges: bool = True,
    ) -> None:
        self.detail, self._path = parse_detail(detail), find_model(model)
        self.guides: tuple[str, ...] = GUIDES if edges else ()
        self._free_lanes: queue.SimpleQueue[Lane] = queue.SimpleQueue()
        self.classes: ClassTable
        target = torch.device("cpu") if is_onnx(self._path) else choose_device(device)
        self.lanes, share = share_threads(target, threads, lanes)
        with _explaining_gpu_memory():
            if is_onnx(self._path):  # One session takes several calls at once.
                made = [self._onnx_lane(device if tuned else "cpu", threads)] * self.lanes
            else:
                made = [self._network_lane(target, share, tuned) for _ in range(self.lanes)]
            self._decoding = choose_decoding(target, self.guides) if tuned else plain_decoding
        for lane in made:
            self._free_lanes.put(lane)
        self._tensor_device = target
        self._floors = floor_channels(self.classes) & floor

    @property
    def runtime(self) -> str:
        """`runtime_name` and `device` for people to read, such as "OpenVINO int8 on cpu"."""
        return f"{self.runtime_name} on {self.device}"

    @cached_property
    def model(self) -> Model:
        """The PyTorch network and what is stored with it. An ONNX file has none."""
        return load_model(self._path)

    def __call__(
        self,
        color: NDArray[np.uint8],
        depth: Depth | None,
        intrinsics: Intrinsics,
        *,
        groups: Iterable[Iterable[int]] = (),
    ) -> Segmentation:
        """Label one frame: `probabilities`, and then `decode`.

        Args:
            color: Height x width x 3 bytes, in the order red, green, blue.
            depth: Registered to `color`, at any resolution. It is float metres, uint16
                millimetres, or None.
            intrinsics: Those of `color`.
            groups: The class ids in each group count as one class, which has the first of them.

        Returns:
            Each pixel's class id and confidence, as height x width bytes.
        """
        frame = Frame(color, depth, intrinsics)
        return self.decode(frame, self.probabilities(frame), groups=groups)

    def probabilities(self, frame: Frame) -> Tensor:
        """Check a frame, and run the network on it. This waits for a free lane.

        Returns:
            Rows x columns x classes in float32, which the caller owns. The grid is coarser than
            the frame, and covers the same view. The tensor is on `device`, except that an ONNX
            model's is always on the CPU.
        """
        check_frame(frame)
        lane = self._free_lanes.get()
        try:
            with _explaining_gpu_memory():
                probabilities = self._using(lane(cell_grid(*frame.size, self.detail)))(frame)
        finally:
            self._free_lanes.put(lane)
        # Softmax spreads one NaN or infinity over all classes, so one class tells.
        if not math.isfinite(probabilities[..., 0].sum()):
            raise ModelError(
                f"The model's output for this frame is not finite ({self.runtime}). "
                "Check the intrinsics, or train the model again with a lower learning rate."
            )
        stage_ended("network")
        return probabilities

    def decode(
        self,
        frame: Frame,
        probabilities: Tensor,
        *,
        groups: Iterable[Iterable[int]] = (),
        tracker: FloorTracker | None = None,
    ) -> Segmentation:
        """Turn a frame's probabilities into labels of the frame's size. This needs no lane.

        Args:
            frame: The frame that `probabilities` belong to.
            probabilities: Rows x columns x classes, on a grid of any size. They are not changed.
            groups: As in a call.
            tracker: This camera's memory of the floor. Without one, only this frame counts.
        """
        if probabilities.shape[2:] != (len(self.classes),) or not probabilities.numel():
            raise InputError(
                f"The probabilities have shape {tuple(probabilities.shape)}. "
                f"Give rows x columns x {len(self.classes)}."
            )
        merging = plan_merging(self.classes, groups)
        if is_blank(frame):
            labels = np.full(frame.size, UNLABELLED, np.uint8)
            return Segmentation(labels, np.zeros_like(labels), self.classes, (BLANK,))
        with _explaining_gpu_memory():
            probabilities = probabilities.to(self._tensor_device, torch.float32)
            ground = find_ground(frame, probabilities, self._floors, tracker or FloorTracker())
            guides = guide_images(frame, self.guides)
            labels, confidence = self._decoding(probabilities, merging, frame.size, ground, guides)
        stage_ended("full-size labels")
        return Segmentation(labels, confidence, self.classes)

    def _using(self, runtime: Runtime) -> Runtime:
        self.runtime_name, self.device = runtime.name, runtime.device
        return runtime

    def _network_lane(self, device: torch.device, threads: int | None, tuned: bool) -> Lane:
        self.model.network.to(device)
        build = partial(choose_runtime, threads=threads) if tuned else plain_runtime
        usual = cell_grid(3, 4, self.detail)
        ready: dict[Size, Runtime] = {usual: self._using(build(self.model, usual))}
        self.classes = self.model.classes

        @lru_cache(_KEPT_ASPECT_RATIOS)
        def lane(cells: Size) -> Runtime:
            runtime = ready.get(cells)
            ready.clear()  # For a camera of another shape, it would only take memory.
            return runtime or build(self.model, cells)

        return lane

    def _onnx_lane(self, device: str, threads: int | None) -> Lane:
        if not find_spec("onnxruntime"):
            raise ModelError(
                f"{self._path} needs ONNX Runtime. Run `pip install onnxruntime`, or for a GPU "
                "install onnxruntime-gpu; on a Jetson, NVIDIA's build of it."
            )
        from rgbd_seg_ros.inference.runtimes.onnx.runtime import OnnxModel

        model = OnnxModel(self._path, threads)
        if model.header.detail != self.detail:
            _logger.warning(
                f"{self._path} can only run at detail {model.header.detail}, not {self.detail}. "
                f"Set detail to {model.header.detail}, or export again with --detail {self.detail}."
            )
        self.classes, self.detail = model.header.classes, model.header.detail
        runtime = self._using(model.choose_runtime(device))

        @lru_cache(_KEPT_ASPECT_RATIOS)
        def lane(cells: Size) -> Runtime:
            model.warn_if_slow(cells)
            return runtime

        return lane
