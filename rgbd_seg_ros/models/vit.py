"""The DINOv2 encoder (Oquab et al. 2023): frozen, with optional low-rank updates."""

import math
from typing import Any

import timm
import torch
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size

PATCH = 14
TAPPED_BLOCKS = (6, 9, 11, 12)


class LowRankLinear(nn.Module):
    """A frozen linear layer plus a trained product of two thin matrices (Hu et al. 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = frozen.weight, frozen.bias
        outputs, inputs = frozen.weight.shape
        self.down = nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, torch.addmm(self.weight, self.up, self.down), self.bias)

    def merged(self) -> nn.Linear:
        linear = nn.Linear(self.down.shape[1], len(self.up), device="meta")
        linear.weight, linear.bias = nn.Parameter(self.weight + self.up @ self.down), self.bias
        return linear


class VitEncoder(nn.Module):
    def __init__(self, timm_name: str, rank: int) -> None:
        super().__init__()
        vit: Any = timm.create_model(timm_name, num_classes=0, weight_init="skip")
        self.vit: Any = vit.requires_grad_(False)
        self.width: int = vit.embed_dim
        self._embeddings: dict[tuple[Size, torch.device], Tensor] = {}
        for parent, name, layer in self._linear_layers() if rank else ():
            setattr(parent, name, LowRankLinear(layer, rank))

    def forward(self, color: Tensor) -> list[Tensor]:
        """The patch tokens after each tapped block, as feature maps."""
        patches = self.vit.patch_embed.proj(color)
        batch, _, rows, columns = map(int, patches.shape)
        first = self.vit.cls_token.to(patches.dtype).expand(batch, -1, -1)
        tokens = torch.cat([first, patches.flatten(2).transpose(1, 2)], dim=1)
        tokens = tokens + self._position_embedding((rows, columns)).to(self.vit.pos_embed.dtype)
        taps = []
        for number, block in enumerate(self.vit.blocks, start=1):
            tokens = block(tokens)
            if number in TAPPED_BLOCKS:
                grid = self.vit.norm(tokens[:, 1:]).reshape(batch, rows, columns, self.width)
                taps.append(grid.permute(0, 3, 1, 2))
        return taps

    @torch.no_grad()
    def merge(self) -> None:
        """Fold the low-rank updates and the layer scales into the weights, for inference."""
        for parent, name, layer in self._linear_layers():
            if isinstance(layer, LowRankLinear):
                setattr(parent, name, layer.merged())
        for block in self.vit.blocks:
            for linear, scale in ((block.attn.proj, block.ls1), (block.mlp.fc2, block.ls2)):
                linear.weight *= scale.gamma[:, None]
                linear.bias *= scale.gamma
            block.ls1 = block.ls2 = nn.Identity()

    def _linear_layers(self) -> list[tuple[nn.Module, str, Any]]:
        return [
            (parent, name, getattr(parent, name))
            for block in self.vit.blocks
            for parent, names in ((block.attn, ("qkv", "proj")), (block.mlp, ("fc1", "fc2")))
            for name in names
        ]

    def _position_embedding(self, grid: Size) -> Tensor:
        trained = self.vit.pos_embed
        if (grid, trained.device) not in self._embeddings:
            resampled = resample_abs_pos_embed(trained.detach().float(), list(grid))
            self._embeddings[grid, trained.device] = resampled
        return self._embeddings[grid, trained.device]
