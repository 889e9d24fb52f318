"""Views of a frame through a camera that is zoomed, shifted, rolled and mirrored."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.geometry.pinhole import Size, unpack
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.models.network import Inputs, Network
from rgbd_seg_ros.training.chance import chosen, log_uniform, uniform
from rgbd_seg_ros.training.dataset import CANVAS, FrameStack
from rgbd_seg_ros.training.recipe import Augmentation

_PADDING_GREY = 115


class Batch(NamedTuple):
    inputs: Inputs
    targets: Tensor
    """Bx1xhxw output channels, at the size of the depth input."""


def draw_views(
    frames: FrameStack, network: Network, detail: str, settings: Augmentation, *, square: bool
) -> Batch:
    rows, columns = cell_grid(*CANVAS, detail)
    color_size, depth_size = network.input_sizes((rows, rows if square else columns))
    sizes = frames.sizes
    height, width = sizes[:, :, None, None].chunk(2, dim=1)

    # Frame pixels in one depth pixel of the view. At zoom 1 a view has the scale of inference.
    zoom = log_uniform(sizes, *settings.zoom)
    pitch = (height * width / (rows * columns)).sqrt() / (network.depth_cell * zoom)
    half_height, half_width = (pitch * n / 2 for n in depth_size)
    shift_x = uniform(sizes, -1, 1) * (width / 2 - half_width)
    shift_y = uniform(sizes, -1, 1) * (height / 2 - half_height)
    roll = uniform(sizes, -1, 1) * math.radians(settings.roll_degrees) * chosen(sizes, 0.5)
    cos, sin, mirror = roll.cos(), roll.sin(), 1 - 2 * chosen(sizes, 0.5 * settings.flip)

    # A roll about the optical axis leaves depth as it is, and only moves the principal point.
    fx, fy, cx, cy = unpack(frames.cameras)
    x, y = cx - (width - 1) / 2 - shift_x, cy - (height - 1) / 2 - shift_y
    view_cx = mirror * (cos * x + sin * y) / pitch + (depth_size[1] - 1) / 2
    view_cy = (cos * y - sin * x) / pitch + (depth_size[0] - 1) / 2
    cameras = torch.cat([fx / pitch, fy / pitch, view_cx, view_cy], dim=1).flatten(1)

    def grid(size: Size) -> Tensor:
        v, u = ((2 * torch.arange(n, device=sizes.device) + 1) / n - 1 for n in size)
        across, down = mirror * half_width * u, half_height * v[:, None]
        source_x, source_y = cos * across - sin * down, sin * across + cos * down
        sources = 2 * (source_x + shift_x) / width, 2 * (source_y + shift_y) / height
        return torch.cat(sources, dim=1).permute(0, 2, 3, 1)

    # Bilinear sampling alone would alias where a view is smaller than its frame.
    smoothing = min(1.0, 1.25 * color_size[0] / CANVAS[0])
    smooth = F.interpolate(frames.color.float(), None, smoothing, "bilinear", None, True, True)
    color = F.grid_sample(smooth - _PADDING_GREY, grid(color_size), align_corners=False)
    exact = torch.cat([frames.depth, UNLABELLED - frames.targets.float()], dim=1)
    depth, targets = F.grid_sample(exact, grid(depth_size), "nearest", align_corners=False).chunk(
        2, 1
    )
    return Batch(Inputs(color + _PADDING_GREY, depth, cameras), UNLABELLED - targets.long())
