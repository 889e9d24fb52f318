"""The small network that steers `edges`. It knows no class from another, so it serves any model."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size, size_of

DILATIONS = (4, 2, 1)
"""Of the passes over cells. Together they reach 7 cells, which is 35 pixels at 640x480."""
COLOR_UNIT = 64
DEPTH_SHARPNESS = 12.0
"""A step of a sixth of the distance counts half as much as the largest."""
TINY = 1e-6

_FILE = Path(__file__).with_suffix(".safetensors")
_LEARNED = 4
_WIDTH = 16


class Guidance(NamedTuple):
    """What the guide says of each cell. A gain is squared, and multiplies one difference."""

    channels: Tensor
    """Bx8xhxw: three of colour, one of metres, and four that are learned."""
    passes: Tensor
    """Bx3x13xhxw. For each pass: four gains, the cell's own logit, and one for each neighbour."""
    corners: Tensor
    """Bx4xhxw: three gains and a logit, for the pixels that this cell is a corner of."""


class Guide(nn.Module):
    """A small network that tells, for each cell, how far to trust colour, depth and neighbours."""

    def __init__(self) -> None:
        super().__init__()
        # Brightness, and two opponent colours.
        self.palette = nn.Parameter(torch.tensor([[0.6, 0.6, 0.6], [1, -1, 0], [0.5, 0.5, -1]]))
        self.stem = nn.Conv2d(6, _WIDTH - 3, 4, stride=2, padding=1)
        self.near = nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1)
        self.far = nn.Conv2d(_WIDTH, _WIDTH, 3, padding=2, dilation=2)
        self.head = nn.Linear(_WIDTH, _LEARNED + 13 * len(DILATIONS) + 4)

    def tint(self, color: Tensor) -> Tensor:
        """From Bx3x... RGB in 0 to 255, to the guide's three channels of colour."""
        return torch.einsum("gc,bc...->bg...", self.palette / COLOR_UNIT, color.float())

    def forward(self, color: Tensor, metres: Tensor, contrasts: Tensor) -> Guidance:
        """Look at a batch of frames.

        Args:
            color: Bx3xHxW RGB in 0 to 255, at any size.
            metres: Bx1xHxW depth at any size, with holes at 0.
            contrasts: Bx3xhxw, from `class_contrasts`.
        """
        color = twice_the_cells(color, size_of(contrasts)).float()
        depth = _nearest(metres, size_of(color))
        steps = [depth_step(depth, other) * other.sign() for other in _below_and_right(depth)]
        seen = self.tint(F.avg_pool2d(color, 2)), _nearest(metres, size_of(contrasts))
        cues = _interleave(color / 128 - 1, *steps, 1 - depth.sign())
        return self.judge(cues, contrasts, torch.cat(seen, 1))

    def judge(self, cues: Tensor, contrasts: Tensor, seen: Tensor) -> Guidance:
        """The layers alone. `cues` are Bx6x2hx2w, and `seen` is the cells' tint and metres."""
        x = self.near(_interleave(self.stem(cues).relu_(), contrasts)).relu_()
        x = self.far(x).relu_() + x
        planes = self.head(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        return Guidance(
            torch.cat([seen, planes[:, :_LEARNED]], 1),
            planes[:, _LEARNED:-4].unflatten(1, (len(DILATIONS), -1)),
            planes[:, -4:],
        )


@cache
def load_guide(device: torch.device) -> Guide:
    """The guide that ships in the package. `training.edge_guide` made it."""
    guide = Guide()
    guide.load_state_dict(load_file(_FILE))
    return guide.requires_grad_(False).to(device)


def class_contrasts(planes: Tensor) -> Tensor:
    """From BxCxhxw probabilities: the highest, and how they differ from those below and right."""
    changes = [(planes - other).abs().sum(1) for other in _below_and_right(planes)]
    return torch.stack([planes.amax(1), *changes], 1)


def twice_the_cells(color: Tensor, cells: Size) -> Tensor:
    """Resize Bx3xHxW. Bytes stay bytes on a CPU, where that is fastest."""
    color, size = color.float() if color.is_cuda else color, (2 * cells[0], 2 * cells[1])
    resized: Tensor = F.interpolate(color, size, mode="bilinear", antialias=True)
    return resized


def depth_step(own: Tensor, other: Tensor) -> Tensor:
    """How far `own` lies behind `other`, from -4 to 4, in any unit. 0 where `own` is a hole."""
    behind = DEPTH_SHARPNESS * (own - other)
    return 4 * behind * own.sign() / (own + other + behind.abs() + TINY)


def _below_and_right(image: Tensor) -> list[Tensor]:
    padded = F.pad(image, (0, 1, 0, 1), "replicate")
    return [padded[..., 1:, :-1], padded[..., :-1, 1:]]


def _interleave(*images: Tensor) -> Tensor:
    """Join them with channels last, which is what convolutions run fastest on."""
    return torch.cat([each.permute(0, 2, 3, 1) for each in images], 3).permute(0, 3, 1, 2)


def _nearest(image: Tensor, size: Size) -> Tensor:
    """In whole numbers, so that the kernel picks the same pixels."""
    rows, columns = (
        (2 * torch.arange(new, device=image.device) + 1) * old // (2 * new)
        for old, new in zip(size_of(image), size, strict=True)
    )
    return image.index_select(2, rows).index_select(3, columns)
