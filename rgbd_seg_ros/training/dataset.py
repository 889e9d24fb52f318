"""Training frames in memory."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import cv2
import torch
from numpy.typing import NDArray
from torch import Tensor

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.depth import depth_in_metres
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame

CANVAS = (480, 640)
"""Every frame is stretched to this, so that frames of any size share a batch."""
_BYTES_PER_FRAME = CANVAS[0] * CANVAS[1] * 8


def check_memory(needed: int, what: str, fix: str) -> None:
    if 2 * needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise DataError(f"{what} need {needed / 1e9:.0f} GB, over half of the memory here. {fix}")


def check_frame_count(count: int) -> None:
    check_memory(count * _BYTES_PER_FRAME, f"{count} frames", "Train on a bag with fewer.")


@dataclass(frozen=True)
class FrameStack:
    color: Tensor
    depth: Tensor
    targets: Tensor
    """Output channels, or `UNLABELLED`."""
    cameras: Tensor
    """Nx4, at each frame's own size."""
    sizes: Tensor
    """Nx2 height and width."""

    def __len__(self) -> int:
        return len(self.color)

    def take(self, indices: Tensor, device: torch.device) -> "FrameStack":
        indices = indices.to(self.color.device)
        return FrameStack(*(getattr(self, f.name)[indices].to(device) for f in fields(self)))


def stack_frames(
    frames: Iterable[LabelledFrame], count: int, classes: ClassTable, device: torch.device
) -> FrameStack:
    """On `device` if they take under a quarter of its free memory."""
    fits = (
        device.type == "cuda" and 4 * count * _BYTES_PER_FRAME < torch.cuda.mem_get_info(device)[0]
    )
    home = device if fits else torch.device("cpu")
    color = torch.empty((count, 3, *CANVAS), dtype=torch.uint8, device=home)
    depth = torch.zeros((count, 1, *CANVAS), device=home)
    targets = torch.empty((count, 1, *CANVAS), dtype=torch.uint8, device=home)
    cameras, sizes = [], []
    for index, frame in enumerate(frames):
        color[index] = _stretch(frame.color, cv2.INTER_AREA).permute(2, 0, 1)
        targets[index] = _stretch(classes.channels[frame.labels])
        if frame.depth is not None:
            depth[index] = _stretch(depth_in_metres(frame.depth))
        cameras.append(frame.intrinsics.pinhole)
        sizes.append(frame.size)
    return FrameStack(color, depth, targets, depth.new_tensor(cameras), depth.new_tensor(sizes))


def _stretch(image: NDArray[Any], how: int = cv2.INTER_NEAREST_EXACT) -> Tensor:
    return torch.from_numpy(cv2.resize(image, CANVAS[::-1], interpolation=how))
