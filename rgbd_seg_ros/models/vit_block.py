"""One of DINOv2's blocks, with its weights named as timm names them.

Importing timm for it would cost every start a second and 190 MB.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

HEAD_WIDTH = 64
NORM_EPSILON = 1e-6
LINEAR_LAYERS = ("attn.qkv", "attn.proj", "mlp.fc1", "mlp.fc2")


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

    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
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
        qkv = self.attn["qkv"](self.norm1(x)).reshape(batch, tokens, 3, -1, HEAD_WIDTH)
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
