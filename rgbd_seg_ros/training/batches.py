"""An epoch's batches: new views each time, or views whose ViT features were cached."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rgbd_seg_ros.inference.processor import has_bf16
from rgbd_seg_ros.models.network import Inputs, Network
from rgbd_seg_ros.models.vit_network import VitNetwork
from rgbd_seg_ros.training.dataset import FrameStack, check_memory
from rgbd_seg_ros.training.degradation import degrade_color, degrade_depth
from rgbd_seg_ros.training.recipe import Recipe
from rgbd_seg_ros.training.views import Batch, draw_views

Track = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Shows progress through items, given a description and their count."""


class Example(NamedTuple):
    inputs: Inputs
    targets: Tensor
    clean: Inputs | None
    """`inputs` before they were degraded, for a teacher."""


def mixed_precision(device: torch.device) -> torch.autocast:
    native = (
        torch.cuda.get_device_capability(device) >= (8, 0) if device.type == "cuda" else has_bf16()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


class Batches:
    def __init__(self, frames: FrameStack, network: Network, recipe: Recipe) -> None:
        self._frames, self._network, self._recipe = frames, network, recipe
        self._device = network.mean.device
        self._size = min(recipe.batch_size, len(frames))
        self._cached: list[list[Tensor]] = []

    def __len__(self) -> int:
        return len(self._frames) // self._size

    def epoch(self) -> Iterator[Example]:
        if not self._cached:
            yield from self.new_views()
            return
        for indices in self._shuffled(len(self._cached)):
            views = zip(*(self._cached[index] for index in indices.tolist()), strict=True)
            color, depth, cameras, targets, *encoded = (
                torch.stack(parts).to(self._device) for parts in views
            )
            encoded = [tokens.permute(0, 3, 1, 2).float() for tokens in encoded]
            depth = degrade_depth(depth, self._recipe.augmentation)
            yield Example(Inputs(color, depth, cameras, encoded), targets.long(), None)

    def new_views(self) -> Iterator[Example]:
        details, settings = self._recipe.details, self._recipe.augmentation
        for step, indices in enumerate(self._shuffled(len(self._frames))):
            clean, targets = self._draw(indices, details[step % len(details)])
            color, depth = (
                degrade_color(clean.color, settings),
                degrade_depth(clean.depth, settings),
            )
            yield Example(Inputs(color, depth, clean.cameras), targets, clean)

    @torch.no_grad()
    def cache_features(self, track: Track) -> None:
        assert isinstance(self._network, VitNetwork)
        torch.manual_seed(0)  # Runs that are compared see the same views, whatever their seeds.
        frames = torch.arange(len(self._frames)).repeat(self._recipe.cached_views)
        batches = frames[torch.randperm(len(frames))].split(self._size)
        for indices in track(batches, "Caching features", len(batches)):
            clean, targets = self._draw(indices, self._recipe.details[0])
            color = degrade_color(clean.color, self._recipe.augmentation).round().byte()
            with mixed_precision(self._device):
                encoded = self._network.eval().encoder(self._network.normalize(color))
            tokens = (features.permute(0, 2, 3, 1).half() for features in encoded)
            parts = [t.cpu() for t in (color, clean.depth, clean.cameras, targets.byte(), *tokens)]
            needed = sum(part[0].nbytes for part in parts) * len(frames)
            check_memory(needed, "The cached features", "Lower `cached_views`, or set it to 0.")
            self._cached += map(list, zip(*parts, strict=True))

    def _shuffled(self, count: int) -> Tensor:
        order = torch.randperm(count)[: len(self) * self._size].view(-1, self._size)
        return order.to(self._frames.color.device)

    def _draw(self, indices: Tensor, detail: str) -> Batch:
        frames, recipe = self._frames.take(indices, self._device), self._recipe
        return draw_views(frames, self._network, detail, recipe.augmentation, square=recipe.square)
