"""A ViT's weights, as the kernel reads them."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.quantize import narrowing, weight_steps
from rgbd_seg_ros.inference.runtimes.int8.arithmetic import ROWS
from rgbd_seg_ros.inference.runtimes.int8.layers import Linears
from rgbd_seg_ros.inference.runtimes.int8.simd import LANES
from rgbd_seg_ros.inference.runtimes.int8.transformer import Weights
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.vit_block import LINEAR_LAYERS, Block
from rgbd_seg_ros.models.vit_network import VitNetwork
from rgbd_seg_ros.system.jit import Array


@torch.no_grad()
def pack(model: Model, cells: Size) -> Weights:
    network = model.network
    assert isinstance(network, VitNetwork)
    packed = (
        tuple(_block(block, [model.ranges[f"encoder.vit.blocks.{n}.{x}"] for x in LINEAR_LAYERS]))
        for n, block in enumerate(network.encoder.blocks)
    )
    by_block = map(_stacked, zip(*packed, strict=True))
    return Weights._make(
        [*_embedding(network, cells), *by_block, _norm(network.encoder.vit.norm, 1)]
    )


def _block(trained: Block, ranges: list[Tensor]) -> Iterator[Linears | Array]:
    """In the order of `Weights`."""
    block = copy.deepcopy(trained).merge()
    weights, biases = (
        [block.get_parameter(f"{layer}.{part}") for layer in LINEAR_LAYERS]
        for part in ("weight", "bias")
    )
    factors = for_qkv, for_values, for_mlp, for_hidden = [*map(narrowing, weights, ranges)]
    # Attention only mixes values, so narrowing them narrows its output.
    weights[0][-len(for_values) :] *= for_values[:, None]
    biases[0][-len(for_values) :] *= for_values
    for weight, bias, factor in zip(weights, biases, factors, strict=True):
        yield _linear(weight / factor, bias)
    yield from (_norm(block.norm1, for_qkv), _norm(block.norm2, for_mlp), for_hidden.numpy())


def _embedding(network: VitNetwork, cells: Size) -> tuple[Linears, Array]:
    """The layers for a patch's raw bytes, and what is added to each token, in tiles."""
    vit, positions = network.encoder.vit, network.encoder.position_embedding(cells)[0]
    weight = vit.get_parameter("patch_embed.proj.weight") / network.deviation
    bias = vit.get_parameter("patch_embed.proj.bias") - (weight * network.mean).sum((1, 2, 3))
    first = (positions[:1] + vit.cls_token[0]).expand(LANES - len(positions[1:]) % LANES, -1)
    tiles = torch.cat([positions[1:] + bias, first]).view(-1, LANES, len(bias)).mT

    matrix, no_bias = weight.permute(0, 2, 3, 1).flatten(1), torch.zeros_like(bias)
    steps = weight_steps(matrix)[:, None]
    missed = matrix - (matrix / steps).round() * steps
    return _stacked(
        (_linear(matrix, no_bias), _linear(missed, no_bias))
    ), tiles.contiguous().numpy()


def _linear(weight: Tensor, bias: Tensor) -> Linears:
    steps = weight_steps(weight)
    whole = (weight / steps[:, None]).round()
    rows = whole.to(torch.int8).contiguous().view(torch.int32).view(len(weight) // ROWS, ROWS, -1)
    terms = torch.stack([steps, whole.sum(1) * steps, bias], dim=1)
    return Linears(rows.mT.contiguous().numpy(), terms.numpy())


def _stacked(parts: tuple[Any, ...]) -> Any:
    if isinstance(parts[0], Linears):
        return Linears(*map(np.stack, zip(*parts, strict=True)))
    return np.stack(parts)


def _norm(norm: nn.LayerNorm, scale: Tensor | float) -> Array:
    return torch.stack([norm.weight * scale, norm.bias * scale], dim=1).numpy()
