"""The temperature that makes a model's confidence match its accuracy (Guo et al. 2017)."""

import torch
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.core.frames import LabelledFrame
from rgbd_seg_ros.inference.detail import cell_grid
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.model_file import Model

# None is under 1: a few held-out frames that resemble the rest must not make a model bolder.
_TEMPERATURES = torch.linspace(1, 3, 41)
_SAMPLED = (48, 64)


@torch.no_grad()
def fit_temperature(model: Model, frames: list[LabelledFrame], detail: str) -> float:
    network, losses = model.network.eval(), torch.zeros_like(_TEMPERATURES)
    for frame in frames:
        inputs = prepare(network, frame, cell_grid(*frame.size, detail))
        logits = resize(network.outputs(inputs)[0], _SAMPLED).cpu() * network.temperature
        channels = torch.from_numpy(model.classes.channels[frame.labels])[None, None]
        targets = F.interpolate(channels, _SAMPLED, mode="nearest-exact")[0].long()
        for n, temperature in enumerate(_TEMPERATURES):
            losses[n] += F.cross_entropy(
                logits / temperature, targets, ignore_index=UNLABELLED, reduction="sum"
            )
    return round(float(_TEMPERATURES[losses.argmin()]), 2)
