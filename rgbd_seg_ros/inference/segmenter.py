"""The way in for programs: frames in, labels out."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.detail import CELL_BUDGETS, cell_grid
from rgbd_seg_ros.core.errors import ModelError, RgbdSegError
from rgbd_seg_ros.core.frames import Depth, Frame, Segmentation
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.core.settings import check_choice
from rgbd_seg_ros.inference.frame_check import check_frame
from rgbd_seg_ros.inference.runtimes.plain import PlainRuntime
from rgbd_seg_ros.inference.selection import choose_device, choose_runtime, limit_threads
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.model_file import load_model

_KEPT_ASPECT_RATIOS = 4


@contextmanager
def _explaining_gpu_memory() -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise RgbdSegError(
            "The GPU is out of memory. Free some, or use detail fast, smaller frames or device cpu."
        ) from error


class Segmenter:
    """Labels RGB-D frames. Any thread may call it; calls take turns.

    `model` is a shipped model's name or a path. `detail` is fast, balanced or fine. `device` is
    auto, cpu, cuda or cuda:N. `threads` caps the CPU threads, torch's included. With `tuned=False`
    the network runs as it was trained, in float32.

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
    ) -> None:
        self.detail = str(detail).strip().lower()
        check_choice("detail", self.detail, tuple(CELL_BUDGETS))
        target = choose_device(device)
        limit_threads(threads)
        self.model = load_model(find_model(model))
        self.classes: ClassTable = self.model.classes
        build = partial(choose_runtime, threads=threads) if tuned else PlainRuntime
        self._runtime_for = lru_cache(_KEPT_ASPECT_RATIOS)(partial(build, self.model))
        self._lock = threading.Lock()
        with _explaining_gpu_memory():
            self.model.network.to(target)
            first = self._runtime_for(cell_grid(3, 4, self.detail))
        self.runtime: str = first.name
        """The path that labelled the last frame, such as "OpenVINO int8 on cpu"."""

    def __call__(
        self, color: NDArray[np.uint8], depth: Depth | None, intrinsics: Intrinsics
    ) -> Segmentation:
        """Label one frame.

        `color` is RGB. `depth` is registered to it, at any resolution: float metres, uint16
        millimetres or None. `intrinsics` are those of `color`.
        """
        frame = Frame(color, depth, intrinsics)
        check_frame(frame)
        with self._lock, _explaining_gpu_memory():
            runtime = self._runtime_for(cell_grid(*frame.size, self.detail))
            self.runtime = runtime.name
            decoded = runtime(frame)
        if not decoded.finite:
            raise ModelError(
                f"The model's output for this frame is not finite ({runtime.name}). "
                "Check the intrinsics, or train the model again with a lower learning rate."
            )
        return Segmentation(decoded.images[0], decoded.images[1], self.classes)
