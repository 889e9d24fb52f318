"""Checks a frame, and makes a network's inputs from it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.depth import depth_in_metres, refuse_float_millimetres
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.frames import MAX_SIDE, Frame, check_same_view
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.network import Inputs, Network

MAX_ASPECT_RATIO = 16


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return f"a {type(value).__name__}"


def check_size(height: int, width: int) -> None:
    if not 0 < max(height, width) <= min(MAX_SIDE, MAX_ASPECT_RATIO * min(height, width)):
        raise InputError(
            f"The colour image is {width}x{height}. Use 1 to {MAX_SIDE} pixels a side, and an "
            f"aspect ratio of at most {MAX_ASPECT_RATIO}."
        )


def check_frame(frame: Frame) -> None:
    color, depth = frame.color, frame.depth
    if not isinstance(color, np.ndarray) or color.dtype != np.uint8 or color.shape[2:] != (3,):
        raise InputError(
            f"Colour is {_describe(color)}. Give a height x width x 3 uint8 RGB array."
        )
    height, width = frame.size
    check_size(height, width)
    if not isinstance(frame.intrinsics, Intrinsics):
        raise InputError(
            f"Intrinsics are {_describe(frame.intrinsics)}. Give Intrinsics(fx, fy, cx, cy)."
        )
    if depth is None:
        return
    usable = isinstance(depth, np.ndarray) and (
        depth.dtype.kind == "f" or depth.dtype.str[1:] == "u2"
    )
    if not usable or depth.ndim != 2 or not depth.size:
        raise InputError(
            f"Depth is {_describe(depth)}. Give a height x width array of float metres or uint16 "
            "millimetres, or None."
        )
    check_same_view(frame, depth, "Give depth that is registered to colour, or None.")
    refuse_float_millimetres(depth)


def resize_color(color: Tensor, size: Size) -> Tensor:
    """HxWx3 bytes to 1x3xhxw, channels last. Bytes stay bytes on a CPU, where that is fastest."""
    image = color[None].permute(0, 3, 1, 2)
    resized: Tensor = F.interpolate(
        image.float() if color.is_cuda else image, size, mode="bilinear", antialias=True
    )
    return resized


def sample_depth(frame: Frame, size: Size) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Metres (1x1xhxw) and their camera (1x4). Nearest pixels never blend a hole or an edge."""
    height, width = frame.color.shape[:2]
    camera = np.array([frame.intrinsics.scaled(size[1] / width, size[0] / height).pinhole], "f4")
    if frame.depth is None:
        return np.zeros((1, 1, *size), np.float32), camera
    rows, columns = (
        (2 * np.arange(count) + 1) * length // (2 * count)
        for count, length in zip(size, frame.depth.shape, strict=True)
    )
    return depth_in_metres(frame.depth[rows].take(columns, axis=1))[None, None], camera


def prepare(network: Network, frame: Frame, cells: Size) -> Inputs:
    """On the network's device."""
    return inputs_at(frame, *network.input_sizes(cells), network.mean.device)


def inputs_at(frame: Frame, color_size: Size, depth_size: Size, device: torch.device) -> Inputs:
    depth, camera = sample_depth(frame, depth_size)
    # A copy, as torch takes neither read-only arrays nor the negative strides of `bgr[..., ::-1]`.
    color = resize_color(torch.from_numpy(frame.color.copy()).to(device), color_size)
    return Inputs(color, torch.from_numpy(depth).to(device), torch.from_numpy(camera).to(device))
