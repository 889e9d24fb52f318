"""From class probabilities to full-size labels: the reference, which also runs on a GPU."""

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size

_MOST_VALUES = 2**25  # Of enlarged probabilities at one time.


def decode(probabilities: Tensor, ids: Tensor, size: Size) -> Tensor:
    """Enlarge 1xCxhxw bilinearly, and take the likeliest class: 2xHxW bytes, id and confidence."""
    step = max(1, _MOST_VALUES // (size[0] * size[1]))
    best = labels = None
    for part, part_ids in zip(probabilities.split(step, dim=1), ids.split(step), strict=True):
        value, channel = F.interpolate(part.contiguous(), size, mode="bilinear")[0].max(dim=0)
        if best is None or labels is None:
            best, labels = value, part_ids[channel]
        else:
            labels = torch.where(value > best, part_ids[channel], labels)
            best = torch.maximum(value, best)
    assert best is not None
    assert labels is not None
    return torch.stack([labels, (best.float() * 255 + 0.5).to(torch.uint8)])
