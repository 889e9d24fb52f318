"""The DINOv2 encoder (Oquab et al. 2023): frozen, with optional low-rank updates."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.models.vit_block import NORM_EPSILON, Block

PATCH = 14
TAPPED_BLOCKS = (6, 9, 11, 12)
WIDTHS = {"vits": 384, "vitb": 768}
_TRAINED_GRID = 37


class _Weights(nn.Module):
    """Named as timm names them."""

    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + _TRAINED_GRID**2, width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, PATCH, PATCH)})
        self.norm = nn.LayerNorm(width, NORM_EPSILON)
        self.requires_grad_(False)
        self.blocks = nn.ModuleList(Block(width, rank) for _ in range(TAPPED_BLOCKS[-1]))


class VitEncoder(nn.Module):
    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.vit, self.width = _Weights(width, rank), width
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
            if number in TAPPED_BLOCKS:
                grid = self.vit.norm(tokens[:, 1:]).reshape(batch, rows, columns, self.width)
                taps.append(grid.permute(0, 3, 1, 2))
        return taps

    def position_embedding(self, grid: Size) -> Tensor:
        """The class token's, then the patches'."""
        trained = self.vit.pos_embed
        if (grid, trained.device) not in self._embeddings:
            first, patches = trained.detach().float().split([1, _TRAINED_GRID**2], dim=1)
            square = patches.mT.unflatten(2, (_TRAINED_GRID, _TRAINED_GRID))
            resampled = F.interpolate(square, grid, mode="bicubic", antialias=True)
            self._embeddings[grid, trained.device] = torch.cat([first, resampled.flatten(2).mT], 1)
        return self._embeddings[grid, trained.device]
