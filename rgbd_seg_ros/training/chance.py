"""Random values, one for each view of a batch, shaped to broadcast over it."""

import math

import torch
from torch import Tensor


def uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty((len(batch), channels, 1, 1), device=batch.device).uniform_(low, high)


def log_uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return uniform(batch, math.log(low), math.log(high), channels).exp()


def chosen(batch: Tensor, share: float) -> Tensor:
    return uniform(batch, 0, 1) < share
