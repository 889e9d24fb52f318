"""Checks a frame, and makes a network's inputs from it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.frames import Frame, depth_at
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.network import Inputs, Network


def resize_color(color: Tensor, size: Size) -> Tensor:
    """HxWx3 bytes to 1x3xhxw, channels last. Bytes stay bytes on a CPU, where that is fastest."""
    image = color[None].permute(0, 3, 1, 2)
    resized: Tensor = F.interpolate(
        image.float() if color.is_cuda else image, size, mode="bilinear", antialias=True
    )
    return resized


def sample_depth(frame: Frame, size: Size) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Metres (1x1xhxw) and their camera (1x4)."""
    height, width = frame.color.shape[:2]
    camera = np.array([frame.intrinsics.scaled(size[1] / width, size[0] / height).pinhole], "f4")
    return depth_at(frame, size)[None, None], camera


def prepare(network: Network, frame: Frame, cells: Size) -> Inputs:
    """On the network's device."""
    return inputs_at(frame, *network.input_sizes(cells), network.mean.device)


def inputs_at(frame: Frame, color_size: Size, depth_size: Size, device: torch.device) -> Inputs:
    depth, camera = sample_depth(frame, depth_size)
    # A copy, as torch takes neither read-only arrays nor the negative strides of `bgr[..., ::-1]`.
    color = resize_color(torch.from_numpy(frame.color.copy()).to(device), color_size)
    return Inputs(color, torch.from_numpy(depth).to(device), torch.from_numpy(camera).to(device))
