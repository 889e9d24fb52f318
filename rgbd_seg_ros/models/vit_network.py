"""The shipped family: the papers' operators on a DINOv2 encoder."""

import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.models.config import VIT_ENCODERS, FusionConfig, ModelConfig
from rgbd_seg_ros.models.decoders import DecoderShape, build_decoder
from rgbd_seg_ros.models.fusion import FusionBlock
from rgbd_seg_ros.models.layers import ConvBlock, resize
from rgbd_seg_ros.models.network import CUE_CHANNELS, Network, Outputs, Prepared
from rgbd_seg_ros.models.vit import VitEncoder
from rgbd_seg_ros.ops.adapt import adapt_layers

_WIDTH = 128
_SQUEEZED = 32
_DETAIL = 16
_DECODER = DecoderShape(width=64, skip_width=16, rates=(2, 4, 8))


class DepthBranch(nn.Module):
    """A small CNN on the depth cues, with one stage and one fusion block for each ViT tap."""

    def __init__(self, config: FusionConfig, taps: int) -> None:
        super().__init__()
        self.detail = ConvBlock(CUE_CHANNELS, _DETAIL)
        self.reduce = nn.Sequential(
            ConvBlock(_DETAIL, 32, 4, stride=2), ConvBlock(32, _WIDTH, 4, stride=2)
        )
        self.stages = nn.ModuleList(
            nn.Sequential(ConvBlock(_WIDTH, _WIDTH, groups=_WIDTH), ConvBlock(_WIDTH, _WIDTH, 1))
            for _ in range(taps)
        )
        self.fusions = nn.ModuleList(FusionBlock(_WIDTH, _SQUEEZED, config) for _ in range(taps))

    def forward(self, color_stages: list[Tensor], cues: Tensor) -> tuple[Tensor, Tensor]:
        """Fine depth features, and the last fused stage. Each stage is carried into the next."""
        detail = self.detail(cues)
        depth, fused = self.reduce(detail), None
        for color, stage, fusion in zip(color_stages, self.stages, self.fusions, strict=True):
            fused, depth = fusion(color if fused is None else color + fused, stage(depth))
        assert fused is not None
        return detail, fused


class VitNetwork(Network):
    encoder: VitEncoder
    depth_cell = 4

    def __init__(self, config: ModelConfig, classes: int) -> None:
        super().__init__(config)
        self.encoder = VitEncoder(VIT_ENCODERS[config.encoder], config.low_rank)
        features = self.encoder.feature_info
        deepest, self.color_cell = features[-1]
        self.taps = nn.ModuleList(ConvBlock(each.channels, _WIDTH, 1) for each in features)
        self.color_detail = ConvBlock(3, _DETAIL, 4, stride=2)
        self.depth_branch = DepthBranch(config.fusion, len(features)) if config.fusion else None
        detail = 2 * _DETAIL if config.fusion else _DETAIL
        self.decoder = build_decoder(config.decoder, (detail, _WIDTH), classes, _DECODER)
        if config.convolution == "depth_adapted":
            adapt_layers(self.decoder)
        # A trained decoder has lost what sets unknown things apart. The encoder's output has not.
        self.shortcut = nn.Conv2d(deepest, classes, 1) if config.merged_outputs else None

    def segment(self, inputs: Prepared) -> Outputs:
        encoded = inputs.encoded or self.encoder(inputs.color)
        stages = [tap(features) for tap, features in zip(self.taps, encoded, strict=True)]
        rows, columns = (2 * self.depth_cell * n for n in size_of(stages[0]))
        detail = self.color_detail(resize(inputs.color, (rows, columns)))
        if self.depth_branch is None:
            logits = self.decoder([detail, sum(stages[1:], stages[0])])
        else:
            depth_detail, fused = self.depth_branch(stages, inputs.cues)
            logits = self.decoder([torch.cat([detail, depth_detail], dim=1), fused])
        if self.shortcut:
            logits = logits + resize(self.shortcut(encoded[-1]), size_of(logits))
        return Outputs(logits)

    def load_encoder(self, weights: dict[str, Tensor]) -> None:
        for name, parameter in self.encoder.vit.named_parameters():
            if not parameter.requires_grad:
                parameter.data = weights[name]  # Not a copy, so that it stays mapped from its file.
