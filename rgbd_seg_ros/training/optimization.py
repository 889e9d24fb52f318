"""Optimisers, learning-rate schedules and precision."""

import math

import torch
from torch.optim.lr_scheduler import LambdaLR

from rgbd_seg_ros.inference.processor import has_bf16
from rgbd_seg_ros.models.network import Network
from rgbd_seg_ros.training.recipe import Optimizer

_WARM_UP = 0.08
_POLY_POWER = 0.9


def mixed_precision(device: torch.device) -> torch.autocast:
    native = (
        torch.cuda.get_device_capability(device) >= (8, 0) if device.type == "cuda" else has_bf16()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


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
