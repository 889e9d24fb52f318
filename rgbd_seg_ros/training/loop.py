"""One epoch of training."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.training.batches import Example, mixed_precision
from rgbd_seg_ros.training.losses import total_loss
from rgbd_seg_ros.training.recipe import Recipe

_STEPS_BETWEEN_CHECKS = 25  # Reading the loss makes the host wait for a GPU.
_MOST_GRADIENT_NORM = 2.0


@dataclass(frozen=True)
class Loop:
    network: Network
    teacher: Network | None
    schedule: LambdaLR
    class_weights: Tensor
    recipe: Recipe

    def run_epoch(self, examples: Iterable[Example]) -> float:
        """Returns the mean loss."""
        self.network.train()
        total, steps = self.class_weights.new_zeros(()), 0
        for steps, example in enumerate(examples, start=1):
            total += self._step(example)
            if steps % _STEPS_BETWEEN_CHECKS == 0:
                _finite(total)
        return _finite(total) / steps

    def _step(self, example: Example) -> Tensor:
        optimizer, taught = self.schedule.optimizer, None
        color = example.inputs.color.contiguous(memory_format=torch.channels_last)
        with mixed_precision(color.device):
            outputs = self.network.outputs(example.inputs._replace(color=color))
        if self.teacher and example.clean:
            taught = self.teacher.outputs(example.clean)[0]
        loss = total_loss(outputs, example.targets, taught, self.class_weights, self.recipe.loss)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        if self.recipe.optimizer.kind == "adamw":
            trained = [p for group in optimizer.param_groups for p in group["params"]]
            torch.nn.utils.clip_grad_norm_(trained, _MOST_GRADIENT_NORM)
        optimizer.step()
        self.schedule.step()
        return loss.detach()


def _finite(loss: Tensor) -> float:
    if not math.isfinite(value := float(loss)):
        raise DataError(
            "The loss is no longer finite, so training stopped. Lower `optimizer.learning_rate`."
        )
    return value
