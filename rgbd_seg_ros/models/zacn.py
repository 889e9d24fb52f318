"""The three networks of Z-ACN's paper (Wu et al. 2020), all trained from scratch."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.layers import ConvBlock, resize
from rgbd_seg_ros.models.network import Network, Outputs, Prepared
from rgbd_seg_ros.ops.adapt import adapt_layers


def _conv_stack(inputs: int, outputs: int, count: int = 2, dilation: int = 1) -> nn.Sequential:
    widths = pairwise([inputs] + [outputs] * count)
    return nn.Sequential(*(ConvBlock(*pair, dilation=dilation) for pair in widths))


class UNet(nn.Module):
    """Ronneberger et al. 2015, with padding and batch norm."""

    _WIDTHS = (64, 128, 256, 512, 1024)

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(_conv_stack(*pair) for pair in pairwise((inputs, *self._WIDTHS)))
        rising = list(pairwise(reversed(self._WIDTHS)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(*pair, 2, stride=2) for pair in rising)
        self.up = nn.ModuleList(_conv_stack(*pair) for pair in rising)
        self.classify = nn.Conv2d(self._WIDTHS[0], classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for level in self.down:
            skips.append(level(F.max_pool2d(skips[-1], 2) if skips else x))
        x = skips.pop()
        for enlarge, level, skip in zip(self.enlarge, self.up, reversed(skips), strict=True):
            x = level(torch.cat([skip, resize(enlarge(x), size_of(skip))], dim=1))
        logits: Tensor = self.classify(x)
        return logits


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            ConvBlock(inputs, outputs, stride=stride),
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.append(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False))
            self.shortcut.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.body(x) + self.shortcut(x))


class SlimResNet18(nn.Module):
    """ResNet-18 with a sixteenth of its channels and 3x3 kernels, under FCN-16s's two scores."""

    _WIDTHS = (4, 8, 16, 32)

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        first = self._WIDTHS[0]
        self.stem = nn.Sequential(ConvBlock(inputs, first, stride=2), nn.MaxPool2d(3, 2, 1))
        self.stages = nn.Sequential()
        for before, width in pairwise((first, *self._WIDTHS)):
            blocks = _Residual(before, width, width // before), _Residual(width, width, 1)
            self.stages.append(nn.Sequential(*blocks))
        self.scores = nn.ModuleList(nn.Conv2d(w, classes, 3, padding=1) for w in self._WIDTHS[-2:])

    def forward(self, x: Tensor) -> Tensor:
        skip = self.stages[:-1](self.stem(x))
        finer, coarser = self.scores[0](skip), self.scores[1](self.stages[-1](skip))
        logits: Tensor = finer + resize(coarser, size_of(finer))
        return logits


class DeepLabVgg16(nn.Sequential):
    """DeepLab-LargeFOV (Chen et al. 2015), with batch norm."""

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__(
            _conv_stack(inputs, 64),
            nn.MaxPool2d(3, 2, 1),
            _conv_stack(64, 128),
            nn.MaxPool2d(3, 2, 1),
            _conv_stack(128, 256, 3),
            nn.MaxPool2d(3, 2, 1),
            _conv_stack(256, 512, 3),
            nn.MaxPool2d(3, 1, 1),
            _conv_stack(512, 512, 3, dilation=2),
            nn.MaxPool2d(3, 1, 1),
            nn.AvgPool2d(3, 1, 1),
            ConvBlock(512, 1024, dilation=12),
            nn.Dropout(0.5),
            ConvBlock(1024, 1024, 1),
            nn.Dropout(0.5),
            nn.Conv2d(1024, classes, 1),
        )


class ZacnNetwork(Network):
    """RGB input; RGB-D with `depth_channel`; RGB(D) with the depth-adapted convolution."""

    def __init__(self, config: ModelConfig, classes: int) -> None:
        super().__init__(config)
        bodies = {"unet": UNet, "slim_resnet18": SlimResNet18, "vgg16": DeepLabVgg16}
        self.body: nn.Module = bodies[config.encoder](3 + config.depth_channel, classes)
        if config.convolution == "depth_adapted":
            adapt_layers(self)

    def segment(self, inputs: Prepared) -> Outputs:
        if inputs.cues is None:
            return Outputs(self.body(inputs.color))
        return Outputs(self.body(torch.cat([inputs.color, inputs.cues[:, :1]], dim=1)))
