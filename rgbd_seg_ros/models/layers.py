"""Small pieces that every network uses."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size, size_of

_LEAST_PROBABILITY = 1e-7  # Half precision still holds it.


class ConvBlock(nn.Sequential):
    """Convolution, batch norm and ReLU. An even kernel with stride 2 keeps pixel centres."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        *,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
    ) -> None:
        padding = dilation * (kernel - 1) // 2
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


class ClassMerge(nn.Module):
    """From the logits of many outputs to those of classes, by adding up probabilities."""

    owners: Tensor
    """Each output's class."""

    def __init__(self, outputs: int, classes: int) -> None:
        super().__init__()
        self._classes = classes
        self.register_buffer("owners", torch.arange(outputs) % classes)

    def forward(self, logits: Tensor) -> Tensor:
        owned = self.owners[:, None] == torch.arange(self._classes, device=logits.device)
        merged = logits.permute(0, 2, 3, 1).softmax(-1) @ owned.to(logits.dtype)
        return (merged + _LEAST_PROBABILITY).log().permute(0, 3, 1, 2)


def resize(x: Tensor, size: Size) -> Tensor:
    if size_of(x) == size:
        return x
    resized: Tensor = F.interpolate(x, size, mode="bilinear")
    return resized.to(x.dtype)  # Autocast would leave it in float32.
