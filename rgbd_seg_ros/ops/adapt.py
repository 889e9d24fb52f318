"""Turns an existing CNN into a depth-adapted one."""

import copy
from typing import Any

from torch import Tensor, nn

from rgbd_seg_ros.ops.depth_adapted import (
    DepthAdaptedAvgPool2d,
    DepthAdaptedConv2d,
    DepthAdaptedMaxPool2d,
    pair,
)
from rgbd_seg_ros.ops.depth_geometry import DepthGeometry, using_geometry


class DepthAdapted(nn.Module):
    """Calls `network(x)` with `geometry` at hand for its depth-adapted layers."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor, geometry: DepthGeometry) -> Any:
        with using_geometry(geometry):
            return self.network(x)


def adapt_to_depth(network: nn.Module, *, pooling: bool = True) -> DepthAdapted:
    """A copy of a CNN with the same weights, whose layers sample where depth tells them to.

    Args:
        network: Its `nn.Conv2d` layers with odd kernels over 1x1 are replaced.
        pooling: Also replace such `nn.MaxPool2d` and `nn.AvgPool2d` layers.

    Example:
        logits = adapt_to_depth(timm.create_model("resnet18"))(color, geometry)
    """
    adapted = DepthAdapted(copy.deepcopy(network))
    adapt_layers(adapted, pooling=pooling)
    return adapted


def adapt_layers(network: nn.Module, *, pooling: bool = False) -> None:
    """Replace, in place, each convolution and pooling that has a depth-adapted equal."""
    for name, layer in list(network.named_modules(remove_duplicate=False)):
        if (pooling or isinstance(layer, nn.Conv2d)) and (replacement := _adapted(layer)):
            parent, _, attribute = name.rpartition(".")
            setattr(network.get_submodule(parent), attribute, replacement.train(layer.training))


def _adapted(layer: Any) -> nn.Module | None:
    # A subclass has a `forward` of its own, which a replacement would lose.
    if type(layer) not in (nn.Conv2d, nn.MaxPool2d, nn.AvgPool2d):
        return None
    kernel, stride = pair(layer.kernel_size), pair(layer.stride)
    dilation = pair(getattr(layer, "dilation", 1))
    named = {"same": None, "valid": (0, 0)}
    padding = named[layer.padding] if isinstance(layer.padding, str) else pair(layer.padding)
    has_grid = kernel != (1, 1) and all(k % 2 for k in kernel)
    if not has_grid or any(getattr(layer, key, usual) != usual for key, usual in _USUAL.items()):
        return None
    if isinstance(layer, nn.Conv2d):
        channels = layer.in_channels, layer.out_channels
        conv = DepthAdaptedConv2d(*channels, kernel, stride, padding, dilation, layer.groups)
        conv.weight, conv.bias = layer.weight, layer.bias
        return conv
    pool = DepthAdaptedMaxPool2d if isinstance(layer, nn.MaxPool2d) else DepthAdaptedAvgPool2d
    return pool(kernel, stride, padding, dilation)


# The depth-adapted layers have only these values of torch's rarer options.
_USUAL = {
    "padding_mode": "zeros",
    "ceil_mode": False,
    "return_indices": False,
    "count_include_pad": True,
    "divisor_override": None,
}
