"""The DINOv2 encoder (Oquab et al. 2023): frozen, with optional low-rank updates.

Its weights are named as timm names them. Importing timm would cost every start a second and 190 MB.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.config import VitShape

NORM_EPSILON = 1e-6
LINEAR_LAYERS = ("attn.qkv", "attn.proj", "mlp.fc1", "mlp.fc2")


class FeatureInfo(NamedTuple):
    """One of the feature maps that an encoder gives."""

    channels: int
    stride: int


class LowRankLinear(nn.Module):
    """A frozen linear layer plus a trained product of two thin matrices (Hu et al. 2021)."""

    def __init__(self, frozen: nn.Module, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = frozen.parameters()
        outputs, inputs = self.weight.shape
        self.down = nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, torch.addmm(self.weight, self.up, self.down), self.bias)

    def merged(self) -> nn.Linear:
        linear = nn.Linear(self.down.shape[1], len(self.up), device="meta")
        linear.weight, linear.bias = nn.Parameter(self.weight + self.up @ self.down), self.bias
        return linear


class _LayerScale(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gamma


class Block(nn.Module):
    """Frozen, apart from its low-rank updates."""

    def __init__(self, width: int, heads: int, rank: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = (nn.LayerNorm(width, NORM_EPSILON) for _ in range(2))
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)}
        )
        self.ls1: nn.Module = _LayerScale(width)
        self.ls2: nn.Module = _LayerScale(width)
        self.requires_grad_(False)
        for layers in (self.attn, self.mlp) if rank else ():
            layers.update({name: LowRankLinear(layer, rank) for name, layer in layers.items()})

    def forward(self, x: Tensor) -> Tensor:
        batch, tokens, width = x.shape
        qkv = self.attn["qkv"](self.norm1(x)).reshape(batch, tokens, 3, self.heads, -1)
        attended = F.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4).unbind(0))
        x = x + self.ls1(self.attn["proj"](attended.transpose(1, 2).reshape(batch, tokens, width)))
        y: Tensor = x + self.ls2(self.mlp["fc2"](F.gelu(self.mlp["fc1"](self.norm2(x)))))
        return y

    @torch.no_grad()
    def merge(self) -> "Block":
        """Fold the low-rank updates and the layer scales into the weights, for inference."""
        for layers in (self.attn, self.mlp):
            for name, layer in list(layers.items()):
                layers[name] = layer.merged() if isinstance(layer, LowRankLinear) else layer
        for linear, scale in ((self.attn["proj"], self.ls1), (self.mlp["fc2"], self.ls2)):
            linear.get_parameter("weight").mul_(scale.get_parameter("gamma")[:, None])
            linear.get_parameter("bias").mul_(scale.get_parameter("gamma"))
        self.ls1 = self.ls2 = nn.Identity()
        return self


class _Weights(nn.Module):
    def __init__(self, shape: VitShape, rank: int) -> None:
        super().__init__()
        width, heads, taps, patch, trained_grid = shape
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + trained_grid**2, width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, patch, patch)})
        self.norm = nn.LayerNorm(width, NORM_EPSILON)
        self.requires_grad_(False)
        self.blocks = nn.ModuleList(Block(width, heads, rank) for _ in range(taps[-1]))


class VitEncoder(nn.Module):
    """From normalised Bx3xHxW colour to the feature maps that `feature_info` lists."""

    def __init__(self, shape: VitShape, rank: int) -> None:
        super().__init__()
        self.vit, self.shape = _Weights(shape, rank), shape
        self.feature_info = [FeatureInfo(shape.width, shape.patch) for _ in shape.taps]
        self._embeddings: dict[tuple[Size, torch.device], Tensor] = {}

    @property
    def blocks(self) -> list[Block]:
        return [block for block in self.vit.blocks if isinstance(block, Block)]

    def forward(self, color: Tensor) -> list[Tensor]:
        """The patch tokens after each tapped block, as feature maps."""
        patches = self.vit.patch_embed["proj"](color)
        batch, _, rows, columns = map(int, patches.shape)
        first = self.vit.cls_token.to(patches.dtype).expand(batch, -1, -1)
        tokens = torch.cat([first, patches.flatten(2).transpose(1, 2)], dim=1)
        tokens = tokens + self.position_embedding((rows, columns)).to(self.vit.pos_embed.dtype)
        taps = []
        for number, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if number in self.shape.taps:
                grid = self.vit.norm(tokens[:, 1:]).reshape(batch, rows, columns, self.shape.width)
                taps.append(grid.permute(0, 3, 1, 2))
        return taps

    def position_embedding(self, grid: Size) -> Tensor:
        """The class token's, then the patches'."""
        trained, side = self.vit.pos_embed, self.shape.trained_grid
        if (grid, trained.device) not in self._embeddings:
            first, patches = trained.detach().float().split([1, side**2], dim=1)
            square = patches.mT.unflatten(2, (side, side))
            resampled = F.interpolate(square, grid, mode="bicubic", antialias=True)
            self._embeddings[grid, trained.device] = torch.cat([first, resampled.flatten(2).mT], 1)
        return self._embeddings[grid, trained.device]
