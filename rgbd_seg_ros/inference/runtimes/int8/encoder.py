"""Packs a ViT's weights for the kernel, and runs it on several threads."""

import copy
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.quantize import smoothing_factors, weight_steps
from rgbd_seg_ros.inference.runtimes.int8.attention import HEAD_WIDTH, new_heads
from rgbd_seg_ros.inference.runtimes.int8.layers import ROWS, Linears, aligned_zeros
from rgbd_seg_ros.inference.runtimes.int8.simd import LANES
from rgbd_seg_ros.inference.runtimes.int8.transformer import Scratch, Tokens, Weights, work
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.models.vit import LINEAR_LAYERS, Block, VitEncoder
from rgbd_seg_ros.system.jit import Array
from rgbd_seg_ros.system.progress import stage_ended


class Int8Encoder:
    """For one grid of cells, and one call at a time."""

    def __init__(self, model: Model, cells: Size, threads: int) -> None:
        self._weights, self._cells = _pack(model, cells), cells
        tiles, width, _ = shape = self._weights.positions.shape
        self._tokens = Tokens(
            aligned_zeros(shape),
            aligned_zeros((tiles, 3 * width, LANES)),
            new_heads(width // HEAD_WIDTH, tiles, cells[0] * cells[1] + 1),
            aligned_zeros((len(self._weights.tapped_blocks), width, tiles * LANES)),
        )
        self._scratches = [
            Scratch(
                aligned_zeros((width, LANES)),
                aligned_zeros((4 * width, LANES)),
                aligned_zeros((width, LANES), np.int32),
            )
            for _ in range(min(threads, tiles))
        ]
        # These sleep between frames. OpenMP's threads would spin on cores that are needed next.
        self._helpers = ThreadPoolExecutor(threads, "encoder")
        self._finish_call: Callable[[], None] | None = None

    def __call__(self, color: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From HxWx3 bytes to taps x channels x rows x columns, valid until the next call."""
        if self._finish_call:  # Ctrl-C cut it short, and its helpers may still use the tokens.
            self._finish_call()
        rows = np.ascontiguousarray(color).reshape(len(color), -1)
        share = partial(work, rows, self._weights, self._tokens)
        # A helper that starts too late finds these counts spent, and touches nothing.
        counts = np.zeros(2, np.int64)
        self._finish_call = partial(share, self._scratches[0], counts)
        for scratch in self._scratches[1:]:
            self._helpers.submit(share, scratch, counts)
        self._finish_call()
        self._finish_call = None
        stage_ended("encoder")
        taps = self._tokens.taps[..., : self._cells[0] * self._cells[1]]
        return taps.reshape(*taps.shape[:2], *self._cells)


@torch.no_grad()
def _pack(model: Model, cells: Size) -> Weights:
    encoder = model.network.encoder
    if not encoder or encoder.shape.width != encoder.shape.heads * HEAD_WIDTH:
        raise ValueError(f"it is for a ViT whose heads have {HEAD_WIDTH} channels")
    packed = (
        tuple(_block(block, [model.ranges[f"encoder.vit.blocks.{n}.{x}"] for x in LINEAR_LAYERS]))
        for n, block in enumerate(encoder.blocks)
    )
    by_block = map(_stacked, zip(*packed, strict=True))
    rest = _norm(encoder.vit.norm, 1), np.array(encoder.shape.taps), encoder.shape.patch
    return Weights._make([*_embedding(model.network, encoder, cells), *by_block, *rest])


def _block(trained: Block, ranges: list[Tensor]) -> Iterator[Linears | Array]:
    """In the order of `Weights`."""
    block = copy.deepcopy(trained).merge()
    weights, biases = (
        [block.get_parameter(f"{layer}.{part}") for layer in LINEAR_LAYERS]
        for part in ("weight", "bias")
    )
    factors = [*map(smoothing_factors, weights, ranges)]
    for_qkv, for_values, for_mlp, for_hidden = factors
    # Attention only mixes values, so scaling them scales its output.
    weights[0][-len(for_values) :] *= for_values[:, None]
    biases[0][-len(for_values) :] *= for_values
    for weight, bias, factor in zip(weights, biases, factors, strict=True):
        yield _linear(weight / factor, bias)
    yield from (_norm(block.norm1, for_qkv), _norm(block.norm2, for_mlp), for_hidden.numpy())


def _embedding(network: Network, encoder: VitEncoder, cells: Size) -> tuple[Linears, Array]:
    """The layers for a patch's raw bytes, and what is added to each token, in tiles."""
    vit, positions = encoder.vit, encoder.position_embedding(cells)[0]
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
