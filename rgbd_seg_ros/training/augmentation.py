"""Random views of a frame, and what other rooms and cameras do to colour and depth."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.geometry.pinhole import Size, invert, size_of, unpack
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.models.network import Inputs, Network
from rgbd_seg_ros.training.dataset import CANVAS, FrameStack
from rgbd_seg_ros.training.recipe import Augmentation

_PADDING_GREY = 115
_LONGEST_SMEAR = 1 / 28  # Of a view's width.


class Batch(NamedTuple):
    inputs: Inputs
    targets: Tensor
    """Bx1xhxw output channels, at the size of the depth input."""


def draw_views(
    frames: FrameStack, network: Network, detail: str, settings: Augmentation, *, square: bool
) -> Batch:
    """Through a camera that is zoomed, shifted, rolled and mirrored."""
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
    roll = uniform(sizes, -1, 1) * math.radians(settings.roll_degrees) * bernoulli(sizes, 0.5)
    cos, sin, mirror = roll.cos(), roll.sin(), 1 - 2 * bernoulli(sizes, 0.5 * settings.flip)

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


def degrade_color(color: Tensor, settings: Augmentation) -> Tensor:
    if settings.motion_blur:
        color = torch.where(bernoulli(color, settings.motion_blur), _smeared(color), color)
    if settings.lighting:
        color = torch.where(bernoulli(color, settings.lighting), _relit(color), color)
    return color


def _smeared(color: Tensor) -> Tensor:
    """Averaged along a line: in any direction, but mostly near level, as a robot turns."""
    reach = math.ceil(color.shape[-1] * _LONGEST_SMEAR / 2)
    angle = uniform(color, -1, 1) ** 3 * math.pi / 2
    x = torch.arange(-reach, reach + 1, device=color.device)
    along = x * angle.cos() + x[:, None] * angle.sin()
    across = x * angle.sin() - x[:, None] * angle.cos()
    line = (1 - across.abs()).relu() * (uniform(color, 1, reach + 1) - along.abs()).clamp(0, 1)
    padded = F.pad(color.transpose(0, 1), [reach] * 4, mode="replicate")
    return F.conv2d(padded, line / line.sum((2, 3), True), groups=len(color)).transpose(0, 1)


def _relit(color: Tensor) -> Tensor:
    """Saturation, contrast, white balance and exposure; for some, blur, dim light and noise."""
    x = color / 255
    x = torch.lerp(x.mean(1, keepdim=True), x, uniform(x, 0.5, 1.4))
    x = x.clamp(0, 1) ** log_uniform(x, 0.7, 1.4) * log_uniform(x, 0.88, 1.14, channels=3)
    blurred = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    x = torch.lerp(x, blurred, bernoulli(x, 0.3) * uniform(x, -0.7, 1))  # Under 0 it sharpens.
    dim = bernoulli(x, 0.25)
    x = x * torch.where(dim, log_uniform(x, 0.15, 0.7), log_uniform(x, 0.7, 1.3))
    x = x + torch.randn_like(x) * uniform(x, 0, 0.025) * (dim | bernoulli(x, 0.2))
    return (255 * x).clamp(0, 255).round()


def degrade_depth(depth: Tensor, settings: Augmentation) -> Tensor:
    """Noise that grows with range; holes in patches, at edges and out of range; or no depth."""
    if settings.sensor_faults:
        depth = torch.where(bernoulli(depth, settings.sensor_faults), _with_faults(depth), depth)
    return depth * ~bernoulli(depth, settings.no_depth)


def _with_faults(depth: Tensor) -> Tensor:
    inverse = invert(depth * log_uniform(depth, 0.9, 1.1))
    grain = torch.lerp(torch.randn_like(depth), _blobs(depth, 40), uniform(depth, 0, 1))
    noisy = invert(inverse + grain * log_uniform(depth, 0.0005, 0.015))

    patches = _blobs(depth, 7) + 0.4 * _blobs(depth, 24) > uniform(depth, 0.3, 2.8)
    step = F.max_pool2d(inverse, 3, 1, 1) - inverse  # Over 0 on the far side of an edge.
    shadows = (step > 0.1 * inverse) & (_blobs(depth, 24) > uniform(depth, -1.5, 1.5))
    speckle = torch.rand_like(depth) < bernoulli(depth, 0.25) * uniform(depth, 0, 0.25)
    out_of_range = noisy > log_uniform(depth, 2.5, 20)
    return noisy * ~(patches | shadows | speckle | out_of_range | (depth == 0))


def _blobs(like: Tensor, across: int) -> Tensor:
    coarse = torch.randn((len(like), 1, across, across), device=like.device)
    smooth: Tensor = F.interpolate(coarse, size_of(like), mode="bicubic")
    return smooth


def uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One value for each view of a batch, shaped to broadcast over it."""
    return torch.empty((len(batch), channels, 1, 1), device=batch.device).uniform_(low, high)


def log_uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return uniform(batch, math.log(low), math.log(high), channels).exp()


def bernoulli(batch: Tensor, share: float) -> Tensor:
    return uniform(batch, 0, 1) < share
