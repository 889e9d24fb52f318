"""The way in for programs: frames in, labels out."""

import queue
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.depth import Depth
from rgbd_seg_ros.core.errors import ModelError, RgbdSegError
from rgbd_seg_ros.core.frames import Frame, Segmentation
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.detail import cell_grid, parse_detail
from rgbd_seg_ros.inference.frame_check import check_frame
from rgbd_seg_ros.inference.merging import plan_merging
from rgbd_seg_ros.inference.resources import choose_device, share_threads
from rgbd_seg_ros.inference.runtimes.base import Runtime
from rgbd_seg_ros.inference.runtimes.onnx.selection import choose_onnx_runtime, load_onnx
from rgbd_seg_ros.inference.runtimes.plain import PlainRuntime
from rgbd_seg_ros.inference.selection import choose_runtime
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import Model, is_onnx, load_model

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

    `model` is a shipped model's name or a path. `detail` is fast, balanced or fine. `device` is
    auto, cpu, cuda or cuda:N. `threads` caps the CPU threads, torch's included. With `tuned=False`
    the network runs as it was trained, in float32. Up to `lanes` calls run at once, each on its
    share of the threads; None picks the count that labels most frames a second.

    It is ready for 4:3 frames when made. The first frame of another aspect ratio takes longer.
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
    ) -> None:
        self.detail, self._path = parse_detail(detail), find_model(model)
        self._model: Model | None = None
        self._free_lanes: queue.SimpleQueue[Lane] = queue.SimpleQueue()
        self.classes: ClassTable
        self.runtime: str
        """The path that labelled the last frame, such as "OpenVINO int8 on cpu"."""
        target = torch.device("cpu") if is_onnx(self._path) else choose_device(device)
        self.lanes, share = share_threads(target, threads, lanes)
        # One ONNX session takes several calls at once, and a GPU may have room for no more.
        shared = (
            self._onnx_lane(device if tuned else "cpu", threads) if is_onnx(self._path) else None
        )
        with _explaining_gpu_memory():
            for _ in range(self.lanes):
                self._free_lanes.put(shared or self._network_lane(target, share, tuned))

    @property
    def model(self) -> Model:
        """The PyTorch network and what is stored with it. An ONNX file has none."""
        self._model = self._model or load_model(self._path)
        return self._model

    def __call__(
        self,
        color: NDArray[np.uint8],
        depth: Depth | None,
        intrinsics: Intrinsics,
        *,
        groups: Iterable[Iterable[int]] = (),
    ) -> Segmentation:
        """Label one frame.

        `color` is RGB. `depth` is registered to it, at any resolution: float metres, uint16
        millimetres or None. `intrinsics` are those of `color`. The class ids in each of `groups`
        count as one class, which has the first of those ids.
        """
        frame = Frame(color, depth, intrinsics)
        check_frame(frame)
        merging = plan_merging(self.classes, groups)
        with self._lane() as lane, _explaining_gpu_memory():
            runtime = lane(cell_grid(*frame.size, self.detail))
            self.runtime = runtime.name
            decoded = runtime(frame, merging)
        if not decoded.finite:
            raise ModelError(
                f"The model's output for this frame is not finite ({runtime.name}). "
                "Check the intrinsics, or train the model again with a lower learning rate."
            )
        return Segmentation(decoded.images[0], decoded.images[1], self.classes)

    @contextmanager
    def _lane(self) -> Iterator[Lane]:
        lane = self._free_lanes.get()
        try:
            yield lane
        finally:
            self._free_lanes.put(lane)

    def _network_lane(self, device: torch.device, threads: int | None, tuned: bool) -> Lane:
        self.model.network.to(device)
        build = partial(choose_runtime, threads=threads) if tuned else PlainRuntime
        usual = cell_grid(3, 4, self.detail)
        ready: dict[Size, Runtime] = {usual: build(self.model, usual)}
        self.classes, self.runtime = self.model.classes, ready[usual].name

        @lru_cache(_KEPT_ASPECT_RATIOS)
        def lane(cells: Size) -> Runtime:
            runtime = ready.get(cells)
            ready.clear()  # For a camera of another shape, it would only take memory.
            return runtime or build(self.model, cells)

        return lane

    def _onnx_lane(self, device: str, threads: int | None) -> Lane:
        model = load_onnx(self._path, threads)
        runtime = choose_onnx_runtime(model, device)
        self.classes, self.runtime, self.detail = model.classes, runtime.name, model.detail

        @lru_cache(_KEPT_ASPECT_RATIOS)
        def lane(cells: Size) -> Runtime:
            model.warn_if_stretched(cells)
            return runtime

        return lane
