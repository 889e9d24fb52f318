"""int8 for a ViT's linear layers, from ranges that are stored with the model."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbd_seg_ros.models.network import Inputs, Network

_ALPHA = 0.6  # The share of the difficulty that smoothing moves from inputs to weights.


@torch.no_grad()
def measure_ranges(folded: Network, batches: Iterable[Inputs]) -> dict[str, Tensor]:
    """The lowest and highest input to each channel of each linear layer, averaged over batches."""
    seen: dict[str, list[Tensor]] = {}

    def record(name: str, _: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        seen.setdefault(name, []).append(torch.stack(arguments[0].flatten(0, -2).aminmax(dim=0)))

    hooks = [
        layer.register_forward_pre_hook(partial(record, name))
        for name, layer in folded.named_modules()
        if isinstance(layer, nn.Linear)
    ]
    for inputs in batches if hooks else ():
        folded(inputs)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(ranges).mean(0).cpu() for name, ranges in seen.items()}


def smoothing_factors(weight: Tensor, ranges: Tensor) -> Tensor:
    """SmoothQuant (Xiao et al. 2023): inputs with wide ranges shrink, and their weights grow."""
    reach, heaviest = ranges.abs().amax(0), weight.abs().amax(0)
    return heaviest.clamp(min=1e-5) ** (1 - _ALPHA) / reach.clamp(min=1e-3) ** _ALPHA


def weight_steps(weight: Tensor) -> Tensor:
    return weight.abs().amax(1).clamp(min=1e-12) / 127


class Int8Linear(nn.Module):
    """Marks a linear layer's input and weights for rounding, which a runtime turns into int8."""

    def __init__(self, layer: nn.Linear, ranges: Tensor) -> None:
        super().__init__()
        factors = smoothing_factors(layer.weight, ranges)
        smoothed = ranges * factors
        low, high = min(float(smoothed.min()), 0), max(float(smoothed.max()), 1e-6)
        self.step = (high - low) / 255
        self.zero = round(-low / self.step)
        self.smoothing = nn.Parameter(factors, requires_grad=False)
        self.weight, self.bias = nn.Parameter(layer.weight / factors, False), layer.bias
        self.weight_steps = weight_steps(self.weight)
        self.weight_zeros = torch.zeros(len(self.weight), dtype=torch.int32)

    def forward(self, x: Tensor) -> Tensor:
        x = torch.fake_quantize_per_tensor_affine(x * self.smoothing, self.step, self.zero, 0, 255)
        weight = torch.fake_quantize_per_channel_affine(
            self.weight, self.weight_steps, self.weight_zeros, 0, -127, 127
        )
        return F.linear(x, weight, self.bias)


def quantize(folded: Network, ranges: dict[str, Tensor]) -> None:
    for name, layer in list(folded.named_modules()):
        if isinstance(layer, nn.Linear) and name in ranges:
            parent, _, attribute = name.rpartition(".")
            setattr(folded.get_submodule(parent), attribute, Int8Linear(layer, ranges[name]))
