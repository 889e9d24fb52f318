"""Moves the borders between labels onto the edges of colour and depth: the PyTorch reference.

Probabilities are averaged with DCANet's differential weights, a softmax of minus the absolute
differences of guide channels: first over cells, and then from cells to pixels.
"""

import math
from collections.abc import Collection

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.frames import Frame, depth_at
from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.inference.edge_guide import (
    DILATIONS,
    Guidance,
    class_contrasts,
    depth_step,
    load_guide,
)
from rgbd_seg_ros.system.jit import Array

Images = tuple[Array, ...]

GUIDES = ("color", "depth")
NEIGHBOURS = tuple((y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x)
LOGIT_LIMIT = 20.0

_FARTHEST = 1e4  # Metres. Sums of the largest floats would overflow.
_MOST_PIXELS = 2**20  # At one time.
_TRAINED_CELLS = 96 * 128
_USUAL_CELLS = range(_TRAINED_CELLS // 3, _TRAINED_CELLS * 3)


def guide_images(frame: Frame, guides: Collection[str] = GUIDES) -> Images:
    """Colour and metres at the frame's size, each blank unless it is in `guides`; or nothing."""
    if not guides:
        return ()
    # A copy, as torch takes neither read-only arrays nor the negative strides of `bgr[..., ::-1]`.
    color = frame.color.copy() if "color" in guides else np.zeros(frame.color.shape, np.uint8)
    metres = depth_at(frame, frame.size) if "depth" in guides else np.zeros(frame.size, np.float32)
    # The median calms noise and fills lone holes, but keeps steps sharp.
    return color, cv2.medianBlur(np.minimum(metres, _FARTHEST, order="C"), 3)


def follow_edges(planes: Tensor, color: Tensor, metres: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's confidence and channel, from 1xCxhxw probabilities and `guide_images`."""
    guide, planes = load_guide(planes.device), on_usual_grid(planes)
    color, metres = color[None].permute(0, 3, 1, 2), metres[None, None]
    guidance, priors = guide(color, metres, class_contrasts(planes)), local_priors(planes)
    scores = spread(planes / priors, guidance).contiguous()
    likeliest, confidences = scores.argmax(1).flatten(), scores * priors

    def label(y: Tensor, x: Tensor, rgb: Tensor, depth: Tensor) -> tuple[Tensor, Tensor]:
        indices, bilinear, guided = corners(y, x, torch.cat([guide.tint(rgb), depth], 1), guidance)
        # Only the likeliest classes of a pixel's four cells contend. Mostly they are all one.
        contenders = likeliest[indices[0]]
        weights = torch.where((contenders == contenders[0]).all(0), bilinear, guided)
        totals = (scores.take(contenders[:, None] * len(likeliest) + indices) * weights).sum(1)
        winner = contenders.gather(0, totals.max(0, keepdim=True).indices)
        return (confidences.take(winner * len(likeliest) + indices) * weights).sum(1), winner

    axes = (
        place_in_cells(torch.arange(pixels, device=planes.device), pixels, cells)
        for pixels, cells in zip(size_of(metres), size_of(planes), strict=True)
    )
    flat = [each.reshape(1, -1) for each in torch.meshgrid(*axes, indexing="ij")]
    parts = (each.split(_MOST_PIXELS, -1) for each in (*flat, color.flatten(2), metres.flatten(2)))
    best, channels = zip(*map(label, *parts), strict=True)
    return torch.cat(best, 1).view(size_of(metres)), torch.cat(channels, 1).view(size_of(metres))


def place_in_cells(index: Tensor, pixels: int, cells: int) -> Tensor:
    """Where a pixel lies along an axis, between the first cell's centre at 0 and the last one's."""
    return ((index.double() + 0.5) * (cells / pixels) - 0.5).clamp(0, cells - 1).float()


def on_usual_grid(planes: Tensor) -> Tensor:
    """Resize BxCxhxw probabilities whose cells are far from the size that the guide knows."""
    cells = math.prod(size_of(planes))
    if cells in _USUAL_CELLS:
        return planes
    size = [round(n * math.sqrt(_TRAINED_CELLS / cells)) or 1 for n in size_of(planes)]
    resized: Tensor = F.interpolate(planes, size, mode="bilinear", antialias=True)
    return resized


def local_priors(planes: Tensor, least: float = 0.3) -> Tensor:
    """How common each class is within some 10 cells, plus `least`. Both are BxCxhxw.

    Networks blur thin things and gaps away. Divided by this, they stand out again. A smaller
    `least` brings out more of them, and more of the network's flicker too.
    """
    height, width = size_of(planes)
    blocks = F.adaptive_avg_pool2d(planes, (math.ceil(height / 4), math.ceil(width / 4)))
    means = F.avg_pool2d(blocks, 5, 1, 2, count_include_pad=False) + least
    priors: Tensor = F.interpolate(means, (height, width), mode="bilinear")
    return priors


def spread(planes: Tensor, guidance: Guidance) -> Tensor:
    """Average each cell's probabilities (BxCxhxw) with those of cells that look like it."""
    own = guidance.channels
    for dilation, settings in zip(DILATIONS, guidance.passes.unbind(1), strict=True):
        others, gains = torch.stack(_neighbours(own, dilation), 2), settings[:, :4, None] ** 2
        differences = _differences(own[:, :, None], others)
        differences.append((own[:, 4:, None] - others[:, 4:]).abs().sum(1))
        trust = settings[:, 4:5]
        logits = settings[:, 5:] + torch.cat(_neighbours(trust, dilation), 1) - trust
        weights = _weights(logits, gains, differences)
        total = planes
        for weight, other in zip(weights.split(1, 1), _neighbours(planes, dilation), strict=True):
            total = torch.addcmul(total, weight, other)
        planes = total / (1 + weights.sum(1, keepdim=True))
    return planes


def corners(
    y: Tensor, x: Tensor, pixels: Tensor, guidance: Guidance
) -> tuple[Tensor, Tensor, Tensor]:
    """The four cells around each of N pixels, and how much the pixel takes from each.

    Args:
        y: BxN rows of the pixels, from `place_in_cells`.
        x: Their columns, in the same way.
        pixels: Bx4xN: three channels from `Guide.tint`, and metres.
        guidance: Of the same frames.

    Returns:
        Three of Bx4xN: flat indices of cells, bilinear weights, and guided weights.
    """
    height, width = size_of(guidance.corners)
    rows = torch.stack([y.long(), (y.long() + 1).clamp(max=height - 1)], 1)
    columns = torch.stack([x.long(), (x.long() + 1).clamp(max=width - 1)], 1)
    down, across = (torch.stack([1 - each.frac(), each.frac()], 1) for each in (y, x))
    indices = (rows[:, :, None] * width + columns[:, None]).flatten(1, 2)
    bilinear = (down[:, :, None] * across[:, None]).flatten(1, 2)
    cells = at_cells(torch.cat([guidance.channels[:, :4], guidance.corners], 1), indices)
    differences = _differences(pixels[:, :, None], cells)
    guided = bilinear * _weights(cells[:, 7], cells[:, 4:7] ** 2, differences)
    return indices, bilinear, guided / guided.sum(1, keepdim=True)


def at_cells(planes: Tensor, indices: Tensor) -> Tensor:
    """From BxCxhxw and Bx4xN flat indices, to BxCx4xN."""
    flat = indices.flatten(1)[:, None].expand(-1, planes.shape[1], -1)
    return planes.flatten(2).gather(2, flat).view(*planes.shape[:2], *indices.shape[1:])


def _weights(logits: Tensor, gains: Tensor, differences: list[Tensor]) -> Tensor:
    for gain, difference in zip(gains.unbind(1), differences, strict=True):
        logits = logits - gain * difference
    return logits.clamp(-LOGIT_LIMIT, LOGIT_LIMIT).exp()


def _differences(own: Tensor, other: Tensor) -> list[Tensor]:
    """In colour; in depth where `other` is nearer or a hole; and in depth where it is farther."""
    step = depth_step(own[:, 3], other[:, 3])
    return [(own[:, :3] - other[:, :3]).abs().sum(1), step.relu(), (-step).relu()]


def _neighbours(image: Tensor, dilation: int) -> list[Tensor]:
    padded, (height, width) = F.pad(image, [dilation] * 4, "replicate"), size_of(image)
    return [
        padded.narrow(2, dilation * (1 + y), height).narrow(3, dilation * (1 + x), width)
        for y, x in NEIGHBOURS
    ]
