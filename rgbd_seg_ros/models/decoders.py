"""Decoders. Each turns feature maps, finest first, into class logits."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.models.config import DecoderName
from rgbd_seg_ros.models.layers import ConvBlock, resize


@dataclass(frozen=True)
class DecoderShape:
    """The defaults are DeepLabv3+'s (Chen et al. 2018), at an output stride of 16."""

    width: int = 256
    skip_width: int = 48
    rates: tuple[int, ...] = (6, 12, 18)


def _classifier(channels: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(channels, classes, 1))


def _pooled(channels: int, width: int) -> nn.Module:
    # No batch norm: one value a channel has no statistics in a batch of one.
    return nn.Sequential(nn.Conv2d(channels, width, 1), nn.ReLU())


class Aspp(nn.Module):
    """Atrous spatial pyramid pooling."""

    def __init__(self, channels: int, shape: DecoderShape) -> None:
        super().__init__()
        atrous = [ConvBlock(channels, shape.width, dilation=rate) for rate in shape.rates]
        self.branches = nn.ModuleList([ConvBlock(channels, shape.width, 1), *atrous])
        self.whole_image = _pooled(channels, shape.width)
        self.project = ConvBlock((len(atrous) + 2) * shape.width, shape.width, 1)

    def forward(self, x: Tensor) -> Tensor:
        parts = [branch(x) for branch in self.branches]
        context = self.whole_image(x.mean((2, 3), keepdim=True)).expand_as(parts[0])
        projected: Tensor = self.project(torch.cat([*parts, context], dim=1))
        return projected


class DeepLabV3Plus(nn.Module):
    def __init__(self, channels: Sequence[int], classes: int, shape: DecoderShape) -> None:
        super().__init__()
        self.aspp = Aspp(channels[-1], shape)
        self.skip = ConvBlock(channels[0], shape.skip_width, 1)
        self.refine = nn.Sequential(
            ConvBlock(shape.width + shape.skip_width, shape.width),
            ConvBlock(shape.width, shape.width),
        )
        self.classify = _classifier(shape.width, classes)

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        context = resize(self.aspp(stages[-1]), size_of(stages[0]))
        logits: Tensor = self.classify(self.refine(torch.cat([context, self.skip(stages[0])], 1)))
        return logits


class DeepLabV3(nn.Module):
    def __init__(self, channels: Sequence[int], classes: int, shape: DecoderShape) -> None:
        super().__init__()
        self.head = nn.Sequential(Aspp(channels[-1], shape), _classifier(shape.width, classes))

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        logits: Tensor = self.head(stages[-1])
        return logits


class PspNet(nn.Module):
    """Pyramid pooling (Zhao et al. 2017)."""

    _BINS = (1, 2, 3, 6)

    def __init__(self, channels: Sequence[int], classes: int, shape: DecoderShape) -> None:
        super().__init__()
        deepest = channels[-1]
        self.levels = nn.ModuleList(_pooled(deepest, deepest // 4) for _ in self._BINS)
        self.head = nn.Sequential(
            ConvBlock(2 * deepest, 2 * shape.width), _classifier(2 * shape.width, classes)
        )

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        x = stages[-1]
        levels = [
            resize(level(F.adaptive_avg_pool2d(x, bins)), size_of(x))
            for bins, level in zip(self._BINS, self.levels, strict=True)
        ]
        logits: Tensor = self.head(torch.cat([x, *levels], dim=1))
        return logits


class Fpn(nn.Module):
    """A feature pyramid (Lin et al. 2017), whose levels are summed at the finest size."""

    def __init__(self, channels: Sequence[int], classes: int, shape: DecoderShape) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(ConvBlock(count, shape.width, 1) for count in channels)
        self.levels = nn.ModuleList(ConvBlock(shape.width, shape.width) for _ in channels)
        self.classify = _classifier(shape.width, classes)

    def forward(self, stages: Sequence[Tensor]) -> Tensor:
        pyramid = [lateral(x) for lateral, x in zip(self.laterals, stages, strict=True)]
        for finer in reversed(range(len(pyramid) - 1)):
            pyramid[finer] = pyramid[finer] + resize(pyramid[finer + 1], size_of(pyramid[finer]))
        levels = zip(self.levels, pyramid, strict=True)
        logits: Tensor = self.classify(sum(resize(f(x), size_of(stages[0])) for f, x in levels))
        return logits


def build_decoder(
    kind: DecoderName, channels: Sequence[int], classes: int, shape: DecoderShape
) -> nn.Module:
    decoders = {
        "deeplabv3plus": DeepLabV3Plus,
        "deeplabv3": DeepLabV3,
        "pspnet": PspNet,
        "fpn": Fpn,
    }
    decoder: nn.Module = decoders[kind](channels, classes, shape)
    return decoder
