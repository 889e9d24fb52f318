"""DCANet's attention modules and its attention and fusion block: Eq. 4 to 6."""

from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.models.config import Attention, FusionConfig
from rgbd_seg_ros.ops import DifferentialConv2d


class _OrdinaryDepthwise(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        # On a CPU, torch 2.14 gets a dilated one's weight gradient wrong in bf16, channels last.
        return super().forward(x.contiguous())


def _depthwise(channels: int, kernel: int, dilation: int, difference: bool) -> nn.Module:
    if difference:
        return DifferentialConv2d(channels, kernel, dilation)
    return _OrdinaryDepthwise(channels, channels, kernel, 1, "same", dilation, channels, bias=False)


class Dca(nn.Module):
    """Differential convolution attention, Eq. 4."""

    def __init__(self, channels: int, kernel: int = 9, difference: bool = True) -> None:
        super().__init__()
        self.local = _depthwise(channels, kernel, 1, difference)
        self.attention = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        attention: Tensor = self.attention(self.local(features))
        return attention * features


class Edca(nn.Module):
    """Ensemble differential convolution attention, Eq. 5."""

    def __init__(self, channels: int, difference: bool = True) -> None:
        super().__init__()
        self.local = _depthwise(channels, 5, 1, difference)
        self.distant = _depthwise(channels, 9, 3, difference)
        self.attention = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        local = self.local(features)
        attention: Tensor = self.attention(local + self.distant(local))
        return attention * features


class SelfAttention(nn.Module):
    """The non-local block (Wang et al. 2018) that the paper's Table 4 compares with EDCA."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.projections = nn.Conv2d(channels, 3 * channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.projections(features).flatten(2).transpose(1, 2)[:, None].contiguous()
        attended = F.scaled_dot_product_attention(*tokens.chunk(3, dim=-1))
        return attended[:, 0].transpose(1, 2).reshape(features.shape)


class SqueezedAttention(nn.Module):
    """W2(attention(W1(x))) + x: one branch of Eq. 6."""

    def __init__(self, channels: int, squeezed: int, attention: nn.Module) -> None:
        super().__init__()
        self.squeeze = nn.Sequential(
            nn.Conv2d(channels, squeezed, 1, bias=False), nn.BatchNorm2d(squeezed)
        )
        self.attention = attention
        self.recover = nn.Conv2d(squeezed, channels, 1)
        # The block starts as the identity, which leaves a pretrained encoder as it was.
        for parameter in self.recover.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        update: Tensor = self.recover(self.attention(self.squeeze(x)))
        return update + x


class FusionBlock(nn.Module):
    """Eq. 6. Takes and returns colour and depth features of one shape."""

    def __init__(self, channels: int, squeezed: int, config: FusionConfig) -> None:
        super().__init__()
        self.color = _branch(config.color_attention, channels, squeezed, config)
        self.depth = _branch(config.depth_attention, channels, squeezed, config)

    def forward(self, color: Tensor, depth: Tensor) -> tuple[Tensor, Tensor]:
        depth = self.depth(depth)
        return self.color(color) + depth, depth


def _branch(kind: Attention, channels: int, squeezed: int, config: FusionConfig) -> nn.Module:
    attention: nn.Module
    match kind:
        case "none":
            return nn.Identity()
        case "dca":
            attention = Dca(squeezed, config.dca_kernel, config.difference)
        case "edca":
            attention = Edca(squeezed, config.difference)
        case "self":
            attention = SelfAttention(squeezed)
    return SqueezedAttention(channels, squeezed, attention)
