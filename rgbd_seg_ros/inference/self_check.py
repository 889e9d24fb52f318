"""Holds a tuned runtime against the plain one, on a made-up frame."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.decoding import Decoding, Merging, plain_decoding
from rgbd_seg_ros.inference.runtimes.base import Runtime

_PIXELS_PER_CELL = 20
_PROBE_MERGING = Merging(np.arange(4), np.array([0, 10, 20, 30], np.uint8))
# In probability, averaged over the frame. int8 rounding stays under half of each.
_MOST_REGRET = 0.04
_MOST_CONFIDENCE_ERROR = 0.12


class DisagreementError(Exception):
    pass


def probe_frame(size: Size) -> Frame:
    """A wall with a picture on it, above a wooden floor, with a hole in the depth."""
    height, width = size
    y, x = np.meshgrid(
        np.linspace(-0.45, 0.45, height), np.linspace(-0.6, 0.6, width), indexing="ij"
    )
    depth = np.minimum(3 / (1 - 0.3 * x), 0.8 / np.maximum(y, 1e-3))
    on_floor = y * depth > 0.799
    random = np.random.default_rng(0)
    planks = random.uniform(0.75, 1.1, 64)[(x * depth * 8 + 32).astype(int) % 64, None]
    color = np.where(on_floor[..., None], planks * (150, 105, 65), (215, 208, 195))
    painting = cv2.resize(random.uniform(0, 255, (18, 24, 3)), (width, height))
    border = np.maximum(abs(x + 0.1) / 0.2, abs(y + 0.15) / 0.14)
    color[border < 1], color[border < 0.88] = (50, 35, 25), painting[border < 0.88]
    color = color * (0.9 + 0.15 * x[..., None]) + random.normal(0, 2, color.shape)
    depth[np.hypot(x - 0.4, y) < 0.05] = 0
    camera = Intrinsics(width / 1.2, height / 0.9, (width - 1) / 2, (height - 1) / 2)
    return Frame(color.clip(0, 255).astype(np.uint8), depth.astype(np.float32), camera)


def runtime_check(reference: Callable[[Frame], Tensor], cells: Size) -> Callable[[Runtime], None]:
    """Labels may differ where classes are nearly tied, so what counts is probability lost."""
    frame = probe_frame((cells[0] * _PIXELS_PER_CELL, cells[1] * _PIXELS_PER_CELL))
    expected = reference(frame).cpu()

    def check(runtime: Runtime) -> None:
        probabilities, best = runtime(frame).cpu(), expected.amax(-1, keepdim=True)
        if not probabilities.isfinite().all():
            raise DisagreementError("its output is not finite")
        confidence, channels = probabilities.max(-1, keepdim=True)
        regret, error = (best - expected.gather(-1, channels)).mean(), abs(confidence - best).mean()
        if regret > _MOST_REGRET or error > _MOST_CONFIDENCE_ERROR:
            raise DisagreementError(
                f"it disagrees with the plain path: its labels are {regret:.3f} less likely, "
                f"and its confidence is off by {error:.3f}"
            )

    return check


def check_decoding(decoding: Decoding, device: torch.device) -> None:
    arguments = torch.eye(4, device=device).view(2, 2, 4), _PROBE_MERGING, (6, 6)
    if abs(decoding(*arguments).astype(int) - plain_decoding(*arguments)).max() > 1:
        raise DisagreementError("it disagrees with the plain path")
