"""Trains the network that finds a picture's top, from a labelled bag to a safetensors file."""

import math
import sys
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.bags.labelled import LabelledBag
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.evaluation.alterations import with_stereo_depth, zoomed
from rgbd_seg_ros.models.orientation import SIDE, OrientationNetwork, orientation_cues
from rgbd_seg_ros.system.files import atomic_output, refuse_existing

_BATCH = 32


def train_orientation(frames: Iterable[LabelledFrame], steps: int = 4000) -> OrientationNetwork:
    """The frames must be upright. Their labels are not read."""
    torch.manual_seed(0)
    views = (zoomed(frame, 1.06) for frame in frames)  # NYUDv2's white border would tell.
    cues = torch.stack(
        [
            orientation_cues(each, 96).half()
            for view in views
            for each in (view, with_stereo_depth(view))
        ]
    )
    network = OrientationNetwork().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    for _ in range(steps):
        logits = network(_other_views(cues[torch.randint(len(cues), (_BATCH,))].float()))
        optimizer.zero_grad()
        F.cross_entropy(
            logits, torch.zeros(_BATCH, dtype=torch.long), label_smoothing=0.004
        ).backward()
        optimizer.step()
        schedule.step()
    return network.eval()


def _other_views(cues: Tensor) -> Tensor:
    """Cropped, mirrored, rolled and pitched, in other colours, and at times without depth."""

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(len(cues), 1, 1).uniform_(low, high)

    roll, pitch = uniform(-1, 1) ** 3 * math.radians(25), uniform(-0.3, 1) ** 3 * math.radians(45)
    mirror, width, height = uniform(-1, 1).sign(), uniform(0.35, 1), uniform(0.35, 1)
    steps = torch.linspace(-1, 1, SIDE)
    u, v = steps * width * mirror, steps[:, None] * height
    across = u * roll.cos() - v * roll.sin() + uniform(-1, 1) * (1 - width)
    down = u * roll.sin() + v * roll.cos() + uniform(-1, 1) * (1 - height)
    seen = F.grid_sample(
        cues, torch.stack([across, down], 3), padding_mode="border", align_corners=False
    )
    x, y, z = seen[:, 3:].unbind(1)
    x, y = (x * roll.cos() + y * roll.sin()) * mirror, y * roll.cos() - x * roll.sin()
    y, z = y * pitch.cos() - z * pitch.sin(), z * pitch.cos() + y * pitch.sin()
    normals = torch.stack([x, y, z], 1) * (uniform(0, 1) > 0.2)[:, None]
    color = seen[:, torch.randperm(3)] * uniform(-0.3, 1).sign()[:, None]
    color = color - color.mean((2, 3), keepdim=True)
    return torch.cat([color / (color.std((1, 2, 3), keepdim=True) + 0.1), normals], 1)


if __name__ == "__main__":
    bag, output = map(Path, sys.argv[1:])
    refuse_existing(output)
    state = train_orientation(LabelledBag(bag)).state_dict()
    with atomic_output(output) as scratch:
        scratch.write_bytes(
            save({name: value.half().contiguous() for name, value in state.items()})
        )
