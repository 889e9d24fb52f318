"""What all networks have in common: their inputs, and how depth reaches their layers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.normals import fit_normals
from rgbd_seg_ros.geometry.pinhole import Size, rays, size_of
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.layers import ClassMerge
from rgbd_seg_ros.models.vit import VitEncoder
from rgbd_seg_ros.ops.depth_geometry import DepthGeometry, using_geometry

# Every pretrained encoder here expects ImageNet's statistics.
_MEAN = (123.675, 116.28, 103.53)
_DEVIATION = (58.395, 57.12, 57.375)
_TYPICAL_METRES = 2.5
_TRUSTED_METRES = (0.1, 12.0)

CUE_CHANNELS = 6


class Inputs(NamedTuple):
    color: Tensor
    """Bx3xHxW RGB, 0 to 255."""
    depth: Tensor
    """Bx1xhxw float32 metres, 0 in holes."""
    cameras: Tensor
    """Bx4 fx, fy, cx, cy of `depth`."""
    encoded: list[Tensor] | None = None
    """The encoder's features of `color`, where they are already known."""


class Prepared(NamedTuple):
    color: Tensor
    """Normalised."""
    cues: Tensor | None
    """From `depth_cues`, for networks that read depth as an image."""
    encoded: list[Tensor] | None


class Outputs(NamedTuple):
    logits: Tensor
    """Batch x classes x rows x columns."""
    auxiliary: Tensor | None = None
    """In training, the logits of a second head."""


class Network(nn.Module):
    """Takes `Inputs` of a whole number of cells, and gives `Outputs` over the same view."""

    color_cell: int = 20
    """Pixels of colour along one side of a cell."""
    depth_cell: int = 20

    encoder: VitEncoder | None
    """A part that reads colour alone, and so can be run apart, to give `Inputs.encoded`."""
    mean: Tensor
    deviation: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config, self.encoder = config, None
        self.merge: ClassMerge | None = None
        self.temperature = 1.0
        """Divides the logits, except in training, so that confidence matches accuracy."""
        for name, values in (("mean", _MEAN), ("deviation", _DEVIATION)):
            self.register_buffer(name, torch.tensor(values)[:, None, None], persistent=False)

    def input_sizes(self, cells: Size) -> tuple[Size, Size]:
        """Of colour and of depth."""
        color, depth = ((cells[0] * n, cells[1] * n) for n in (self.color_cell, self.depth_cell))
        return color, depth

    def normalize(self, color: Tensor) -> Tensor:
        return (color.to(self.mean.dtype) - self.mean) / self.deviation

    def probabilities(self, inputs: Inputs) -> Tensor:
        """Batch x rows x columns x classes, in float32."""
        return self.forward(inputs).logits.permute(0, 2, 3, 1).softmax(-1, torch.float32)

    def forward(self, inputs: Inputs) -> Outputs:
        color, geometry, cues = self.normalize(inputs.color), None, None
        if self.config.convolution == "depth_adapted":
            spacing = self.config.grid_spacing
            reference = None if spacing is None else spacing * inputs.cameras[:, 0]
            geometry = DepthGeometry(inputs.depth, inputs.cameras, reference)
        if self.config.fusion or self.config.depth_channel:
            cues = depth_cues(inputs.depth, inputs.cameras).to(color.dtype)
        with using_geometry(geometry):
            logits, auxiliary = self.segment(Prepared(color, cues, inputs.encoded))
        if self.merge:
            logits = self.merge(logits)
            auxiliary = None if auxiliary is None else self.merge(auxiliary)
        return Outputs(logits if self.training else logits / self.temperature, auxiliary)

    def segment(self, inputs: Prepared) -> Outputs:
        raise NotImplementedError

    def load_encoder(self, weights: dict[str, Tensor]) -> None:
        """Take the pretrained encoder's weights, named as timm names them."""
        raise NotImplementedError


def depth_cues(depth: Tensor, cameras: Tensor) -> Tensor:
    """Log depth, camera-frame Y, the normal's y, x and z, and a mask. All are 0 in holes."""
    valid = (depth > 0).to(depth.dtype)
    bounded = depth.clamp(*_TRUSTED_METRES)
    _, ray_y = rays(cameras, size_of(depth))
    normal_x, normal_y, normal_z = fit_normals(depth, cameras)[0].chunk(3, dim=1)
    distance = 2 * torch.log(bounded / _TYPICAL_METRES) * valid
    return torch.cat([distance, ray_y * bounded * valid, normal_y, normal_x, normal_z, valid], 1)
