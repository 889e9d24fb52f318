"""A small network that tells which side of a picture is its top, whatever model labels it."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from rgbd_seg_ros.core.frames import Frame, depth_at
from rgbd_seg_ros.geometry.normals import fit_normals
from rgbd_seg_ros.models.layers import ConvBlock

WEIGHTS = Path(__file__).with_suffix(".safetensors")
SIDE = 64
_WIDTHS = (6, 16, 32, 48, 64)


def orientation_cues(frame: Frame, side: int = SIDE) -> Tensor:
    """6 x side x side: colour with its own mean and contrast taken out, then the normals."""
    color = cv2.resize(frame.color, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    color = (color - color.mean((0, 1))) / (color.std() + 4)
    camera = frame.intrinsics.scaled(side / frame.size[1], side / frame.size[0])
    depth = torch.from_numpy(depth_at(frame, (side, side)))[None, None]
    normals = fit_normals(depth, torch.tensor([camera.pinhole]))[0][0]
    return torch.cat([torch.from_numpy(color).permute(2, 0, 1), normals])


class OrientationNetwork(nn.Module):
    """From Bx6xSxS cues to Bx4 logits, for turns of 0, 90, 180 and 270 degrees clockwise.

    One scorer sees all four turns, so none is favoured.
    """

    def __init__(self) -> None:
        super().__init__()
        blocks = (ConvBlock(narrow, wide, 4, stride=2) for narrow, wide in pairwise(_WIDTHS))
        self.features = nn.Sequential(*blocks, ConvBlock(_WIDTHS[-1], _WIDTHS[-1]))
        self.score = nn.Conv2d(_WIDTHS[-1], 1, 1)

    def forward(self, cues: Tensor) -> Tensor:
        turns = [cues]
        for _ in range(3):
            red, green, blue, x, y, z = turns[-1].rot90(-1, (2, 3)).unbind(1)
            turns.append(torch.stack([red, green, blue, -y, x, z], dim=1))
        scores: Tensor = self.score(self.features(torch.cat(turns))).mean((1, 2, 3))
        return scores.view(4, -1).T


@cache
def trained_orientation_network() -> OrientationNetwork:
    network = OrientationNetwork()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval().requires_grad_(False)
