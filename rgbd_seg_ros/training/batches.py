"""An epoch's batches: new views each time, or views whose ViT features were cached."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.models.network import Inputs
from rgbd_seg_ros.system.progress import Track
from rgbd_seg_ros.training.augmentation import Batch, degrade_color, degrade_depth, draw_views
from rgbd_seg_ros.training.dataset import FrameStack, check_memory
from rgbd_seg_ros.training.frozen import FrozenEncoder
from rgbd_seg_ros.training.group import Group
from rgbd_seg_ros.training.recipe import Recipe

_logger = logging.getLogger(__name__)


class Example(NamedTuple):
    inputs: Inputs
    targets: Tensor
    clean: Inputs | None
    """`inputs` before they were degraded, for a teacher."""


class Batches:
    """This process's share of each batch."""

    def __init__(self, frames: FrameStack, model: Model, recipe: Recipe, group: Group) -> None:
        network = model.network
        self._frames, self._network, self._recipe, self._group = frames, network, recipe, group
        self._share = min(recipe.batch_size, len(frames)) // group.size
        if not self._share:
            raise DataError(
                f"{group.size} processes cannot share batches of {recipe.batch_size}, from "
                f"{len(frames)} frames. Start fewer processes, or raise `batch_size`."
            )
        frozen = recipe.cached_views and network.encoder
        self.frozen_encoder = FrozenEncoder(model) if frozen else None
        self._cached: list[list[Tensor]] = []

    def __len__(self) -> int:
        return len(self._frames) // (self._share * self._group.size)

    def epoch(self) -> Iterator[Example]:
        if not self._cached:
            for example in self.new_views():
                encoded = self._encode(example.inputs.color)
                yield example._replace(inputs=example.inputs._replace(encoded=encoded))
            return
        order = torch.randperm(len(self._cached))
        self._group.diverge()
        for indices in order.split(self._share)[: len(self)]:
            views = zip(*(self._cached[index] for index in indices.tolist()), strict=True)
            color, depth, cameras, targets, *encoded = map(torch.stack, views)
            encoded = [tokens.permute(0, 3, 1, 2).float() for tokens in encoded]
            depth = degrade_depth(depth, self._recipe.augmentation)
            yield Example(Inputs(color, depth, cameras, encoded), targets.long(), None)

    def new_views(self) -> Iterator[Example]:
        details, settings = self._recipe.details, self._recipe.augmentation
        for step, indices in enumerate(self._own_batches(repeats=1)[: len(self)]):
            clean, targets = self._draw(indices, details[step % len(details)])
            color = degrade_color(clean.color, settings)
            depth = degrade_depth(clean.depth, settings)
            yield Example(Inputs(color, depth, clean.cameras), targets, clean)

    def cache_features(self, track: Track) -> None:
        """In memory and for this run alone, so never stale. A GPU affords new views instead."""
        if self.frozen_encoder is None or self._group.device.type == "cuda":
            return
        view_bytes = sum(part.nbytes for part in self._encoded_views(torch.arange(1))[0])
        fitting = int(self._recipe.cache_gigabytes * 1e9 / view_bytes / len(self._frames))
        views = min(self._recipe.cached_views, fitting)
        if views < self._recipe.cached_views:
            _logger.info("Caching %d views a frame, as `cache_gigabytes` holds no more.", views)
        check_memory(
            views * len(self._frames) * view_bytes,
            "The cached features",
            "Lower `cache_gigabytes`.",
        )
        torch.manual_seed(0)  # Runs that are compared see the same views, whatever their seeds.
        batches = self._own_batches(repeats=views) if views else ()
        for indices in track(batches, "Caching features", len(batches)):
            self._cached += self._encoded_views(indices)

    def _encoded_views(self, indices: Tensor) -> list[list[Tensor]]:
        clean, targets = self._draw(indices, self._recipe.details[0])
        color = degrade_color(clean.color, self._recipe.augmentation).round().byte()
        tokens = (features.permute(0, 2, 3, 1).half() for features in self._encode(color) or ())
        parts = color, clean.depth, clean.cameras, targets.byte(), *tokens
        return [*map(list, zip(*parts, strict=True))]

    def _encode(self, color: Tensor) -> list[Tensor] | None:
        return self.frozen_encoder(color) if self.frozen_encoder else None

    def _own_batches(self, repeats: int) -> tuple[Tensor, ...]:
        order = torch.randperm(len(self._frames) * repeats) % len(self._frames)
        self._group.diverge()
        return tuple(order[self._group.rank :: self._group.size].split(self._share))

    def _draw(self, indices: Tensor, detail: str) -> Batch:
        frames, recipe = self._frames.take(indices, self._group.device), self._recipe
        return draw_views(frames, self._network, detail, recipe.augmentation, square=recipe.square)
