"""Small pieces that every network uses."""

from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size, size_of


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


def resize(x: Tensor, size: Size) -> Tensor:
    if size_of(x) == size:
        return x
    resized: Tensor = F.interpolate(x, size, mode="bilinear")
    return resized.to(x.dtype)  # Autocast would leave it in float32.
