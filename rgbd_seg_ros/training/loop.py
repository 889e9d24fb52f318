"""One epoch of training, with its optimiser and its schedule of learning rates."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.inference.resources import mixed_precision
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.training.batches import Example
from rgbd_seg_ros.training.frozen import Teacher
from rgbd_seg_ros.training.group import Group
from rgbd_seg_ros.training.losses import total_loss
from rgbd_seg_ros.training.recipe import Optimizer, Recipe

_WARM_UP = 0.08
_POLY_POWER = 0.9
_STEPS_BETWEEN_CHECKS = 25  # Reading the loss makes the host wait for a GPU.
_MOST_GRADIENT_NORM = 2.0


def build_optimizer(network: Network, settings: Optimizer) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            rate = settings.low_rank_rate if ".vit." in name else settings.learning_rate
            decays = parameter.ndim > 1 or settings.kind == "sgd"  # The papers' SGD decays all.
            groups.setdefault((rate, settings.weight_decay * decays), []).append(parameter)
    options = [{"params": p, "lr": lr, "weight_decay": decay} for (lr, decay), p in groups.items()]
    if settings.kind == "sgd":
        return torch.optim.SGD(options, settings.learning_rate, settings.momentum)
    return torch.optim.AdamW(options, betas=(settings.momentum, 0.99), fused=network.mean.is_cuda)


def build_schedule(optimizer: torch.optim.Optimizer, settings: Optimizer, steps: int) -> LambdaLR:
    def factor(step: int) -> float:
        progress = min(step / steps, 1)
        if settings.schedule == "one_cycle":
            warmth = min(1, (step + 1) / (_WARM_UP * steps))
            return warmth * (1 + math.cos(math.pi * progress)) / 2
        return float((1 - progress) ** _POLY_POWER) if settings.schedule == "poly" else 1

    return LambdaLR(optimizer, factor)


class Loop:
    def __init__(
        self,
        network: Network,
        teacher: Teacher | None,
        schedule: LambdaLR,
        class_weights: Tensor,
        recipe: Recipe,
        group: Group,
    ) -> None:
        self._student = group.averaging_gradients(network)
        self._teacher, self._schedule, self._recipe = teacher, schedule, recipe
        self._class_weights = class_weights.to(group.device)

    def run_epoch(self, examples: Iterable[Example]) -> float:
        """Returns the mean loss."""
        for module in self._student.train().modules():
            if self._recipe.start and isinstance(module, nn.BatchNorm2d):
                module.eval()  # A few frames' statistics would undo what it knows of other scenes.
        total, steps = self._class_weights.new_zeros(()), 0
        for steps, example in enumerate(examples, start=1):
            total += self._step(example)
            if steps % _STEPS_BETWEEN_CHECKS == 0:
                _finite(total)
        return _finite(total) / steps

    def _step(self, example: Example) -> Tensor:
        optimizer, taught = self._schedule.optimizer, None
        color = example.inputs.color.contiguous(memory_format=torch.channels_last)
        with mixed_precision(color.device):
            outputs = self._student(example.inputs._replace(color=color))
        if self._teacher and example.clean:
            taught = self._teacher(example.clean)
        loss = total_loss(outputs, example.targets, taught, self._class_weights, self._recipe.loss)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        if self._recipe.optimizer.kind == "adamw":
            trained = [p for group in optimizer.param_groups for p in group["params"]]
            torch.nn.utils.clip_grad_norm_(trained, _MOST_GRADIENT_NORM)
        optimizer.step()
        self._schedule.step()
        return loss.detach()


def _finite(loss: Tensor) -> float:
    if not math.isfinite(value := float(loss)):
        raise DataError(
            "The loss is no longer finite, so training stopped. Lower `optimizer.learning_rate`."
        )
    return value
