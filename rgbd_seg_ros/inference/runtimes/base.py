"""What a runtime is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.preprocess import inputs_at
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.system.progress import stage_ended


@dataclass(frozen=True)
class Runtime:
    """Runs a network on frames of one aspect ratio, one call at a time."""

    name: str
    device: str
    run: Callable[[Frame], Tensor]

    def __call__(self, frame: Frame) -> Tensor:
        """Rows x columns x classes probabilities in float32, which the caller owns."""
        return self.run(frame)


Builders = dict[str, Callable[[], Runtime]]
"""By name, fastest first."""
EncoderKernel = Callable[[NDArray[np.uint8]], NDArray[np.float32]]
"""Takes the place of a network's encoder: from HxWx3 to taps x channels x rows x columns."""


def on_host(
    predict: Callable[[Inputs], Tensor], color_size: Size, depth_size: Size
) -> Callable[[Frame], Tensor]:
    """For a graph that takes its inputs from the CPU's memory."""

    def run(frame: Frame) -> Tensor:
        inputs = inputs_at(frame, color_size, depth_size, torch.device("cpu"))
        stage_ended("resize")
        return predict(inputs)

    return run
