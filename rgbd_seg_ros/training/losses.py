"""The training objective."""

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbd_seg_ros.core.classes import UNLABELLED
from rgbd_seg_ros.geometry.pinhole import size_of
from rgbd_seg_ros.models.layers import resize
from rgbd_seg_ros.models.network import Outputs
from rgbd_seg_ros.training.recipe import Loss

_LOVASZ_STRIDE = 2  # It sorts all pixels for each class, and a quarter of them tell as much.
_FINEST_TARGETS = 4  # Times the logits' resolution. Finer ones cost much, and teach nothing more.
_TEMPERATURE = 2.0


def class_weights(targets: Tensor, classes: int, balance: float) -> Tensor:
    counts = sum(frame.flatten().bincount(minlength=256) for frame in targets[..., ::4, ::4])
    counts = torch.as_tensor(counts)[:classes].float()
    return counts.clamp(min=float(counts.sum()) * 1e-4 + 1) ** -balance


def cross_entropy(
    logits: Tensor, targets: Tensor, weights: Tensor, emphasis: Tensor | float = 1.0
) -> Tensor:
    """The mean over labelled pixels, weighted by class and by pixel; 0 where there are none."""
    losses = F.cross_entropy(logits, targets, weights, ignore_index=UNLABELLED, reduction="none")
    total_weight = (F.pad(weights, (0, 256 - len(weights)))[targets] * emphasis).sum()
    return (losses * emphasis).sum() / total_weight.clamp(min=1e-12)


def beside_another_class(targets: Tensor) -> Tensor:
    known, ids = targets != UNLABELLED, targets.float()
    highest, lowest = (
        sign * F.max_pool2d((sign * ids).where(known, -UNLABELLED), 3, 1, 1) for sign in (1, -1)
    )
    return known & (highest != lowest)


def lovasz_softmax(logits: Tensor, targets: Tensor) -> Tensor:
    """A smooth 1 - IoU, averaged over the classes present (Berman et al. 2018)."""
    probabilities, targets = logits.softmax(1).transpose(0, 1).flatten(1), targets.flatten()
    truth = (targets == torch.arange(len(probabilities), device=targets.device)[:, None]).float()
    errors, order = ((truth - probabilities).abs() * (targets != UNLABELLED)).sort(descending=True)
    truth = truth.gather(1, order)
    present, found = truth.sum(1, keepdim=True), truth.cumsum(1)
    ranks = torch.arange(1, truth.shape[1] + 1, device=truth.device)
    jaccard = 1 - (present - found) / (present + ranks - found)
    losses = (errors * jaccard.diff(dim=1, prepend=torch.zeros_like(present))).sum(1, keepdim=True)
    return (losses * (present > 0)).sum() / (present > 0).sum().clamp(min=1)


def distillation(logits: Tensor, teacher: Tensor) -> Tensor:
    soft, target = ((x.float() / _TEMPERATURE).log_softmax(1) for x in (logits, teacher))
    return _TEMPERATURE**2 * (target.exp() * (target - soft)).sum(1).mean()


def total_loss(
    outputs: Outputs, targets: Tensor, teacher: Tensor | None, weights: Tensor, settings: Loss
) -> Tensor:
    rows, columns = (_FINEST_TARGETS * n for n in size_of(outputs.logits))
    if rows < targets.shape[-2]:
        targets = F.interpolate(targets.float(), (rows, columns), mode="nearest-exact").long()
    targets = targets[:, 0]
    logits = resize(outputs.logits.float(), size_of(targets))
    emphasis = 1 + settings.edges * beside_another_class(targets) if settings.edges else 1.0
    loss = cross_entropy(logits, targets, weights, emphasis)
    if outputs.auxiliary is not None:
        extra = resize(outputs.auxiliary.float(), size_of(targets))
        loss = loss + settings.auxiliary * cross_entropy(extra, targets, weights)
    if settings.lovasz:
        sparse = (..., slice(None, None, _LOVASZ_STRIDE), slice(None, None, _LOVASZ_STRIDE))
        loss = loss + settings.lovasz * lovasz_softmax(logits[sparse], targets[sparse])
    if teacher is not None:
        loss = loss + settings.distillation * distillation(logits, resize(teacher, size_of(logits)))
    return loss
