"""The network that a run starts from. A trained one gets new classes, and keeps what it knows.

Each old output stays, and counts toward one new class. So what the old model knows and a few
labelled frames never show, such as a bathtub, is still told apart, and comes out as background.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import BACKGROUND, UNLABELLED, ClassTable, name_key
from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.models.build import build_network
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.model_file import Model, load_model
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.training.augmentation import Batch, draw_views
from rgbd_seg_ros.training.dataset import FrameStack
from rgbd_seg_ros.training.recipe import Augmentation, Recipe

_MOST_COMPARED_FRAMES = 128
_PURITY = 0.6  # The share of an old output's pixels that a new class needs, to take it over.
_DOUBT = 2e-4  # This share of all pixels counts against that, so that a glimpse is not enough.


def first_model(
    recipe: Recipe, frames: FrameStack, classes: ClassTable, device: torch.device
) -> Model:
    if recipe.model:
        network = build_network(recipe.model, len(classes), pretrained=True)
        return Model(network.to(device), classes, recipe=asdict(recipe))
    start = load_model(find_model(str(recipe.start)))
    spread = torch.arange(0, len(frames), math.ceil(len(frames) / _MOST_COMPARED_FRAMES))
    whole_views = (
        draw_views(
            frames.take(indices, device), start.network, "fast", Augmentation(), square=False
        )
        for indices in spread.split(recipe.batch_size)
    )
    start.network.to(device).temperature = 1
    return Model(with_classes(start, classes, whole_views), classes, start.ranges, asdict(recipe))


@torch.no_grad()
def with_classes(old: Model, classes: ClassTable, views: Iterable[Batch]) -> Network:
    if old.classes.names == classes.names:
        return old.network
    old_names = [name_key(name) for name in old.classes.names]
    new_names = [name_key(name) for name in classes.names]
    merge, old.network.merge = old.network.merge, None
    output_names = [old_names[owner] for owner in merge.owners.tolist()] if merge else old_names
    overlap = _overlap(old.network.eval(), views, len(classes))

    votes = overlap.clone()
    if BACKGROUND in new_names:
        doubt = _DOUBT * overlap.sum()
        votes[new_names.index(BACKGROUND)] = _PURITY * (overlap.sum(0) + doubt)
    inherited = [
        new_names.index(name) if name in new_names and name != BACKGROUND else channel
        for name, channel in zip(output_names, votes.argmax(0).tolist(), strict=True)
    ]
    owners = torch.tensor([*inherited, *range(len(classes))])
    config = replace(old.network.config, merged_outputs=len(owners))
    network = build_network(config, len(classes), pretrained=False).to(overlap.device)

    # Each class also gets an output of its own, a blend of the ones that cover its pixels.
    blend = F.normalize(overlap + 1e-9, p=1, dim=1)
    state = old.network.state_dict() | {"merge.owners": owners}
    for name, needed in network.state_dict().items():
        if name not in state:
            state[name] = torch.zeros_like(needed)
        elif state[name].shape != needed.shape:
            state[name] = torch.cat([state[name], torch.tensordot(blend, state[name], 1)])
    network.load_state_dict(state)
    return network


def _overlap(network: Network, views: Iterable[Batch], classes: int) -> Tensor:
    """New classes x old outputs: how many pixels have both."""
    overlaps = []
    for inputs, targets in views:
        probabilities = resize(network(inputs).logits, size_of(targets)).softmax(1)
        truth = F.one_hot(targets[:, 0].where(targets[:, 0] != UNLABELLED, classes), classes + 1)
        overlaps.append(torch.einsum("bhwn,bohw->no", truth[..., :-1].float(), probabilities))
    return torch.stack(overlaps).sum(0)
