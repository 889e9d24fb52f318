"""The processes that `torchrun` starts, which share each batch. Alone, a process is all of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from rgbd_seg_ros.inference.resources import choose_device

Value = TypeVar("Value")


@dataclass(frozen=True)
class Group:
    device: torch.device
    rank: int = 0
    size: int = 1

    def __str__(self) -> str:
        return f"{self.size} {self.device.type} processes" if self.size > 1 else str(self.device)

    @property
    def leads(self) -> bool:
        """Only the leader reads the checkpoint, validates and writes."""
        return self.rank == 0

    def from_leader(self, value: Value) -> Value:
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def averaging_gradients(self, module: nn.Module) -> nn.Module:
        if self.size == 1:
            return module
        # A frozen encoder's low-rank updates get no gradient.
        return DistributedDataParallel(module, find_unused_parameters=True)

    def diverge(self) -> None:
        """From one random state, give each process draws of its own."""
        if not self.leads:
            torch.manual_seed(torch.initial_seed() + (self.rank << 20))


@contextmanager
def join_group(device: str) -> Iterator[Group]:
    target = choose_device(device)
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Group(target)
        return
    if target.type == "cuda":
        target = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(target)
    distributed.init_process_group("nccl" if target.type == "cuda" else "gloo")
    try:
        yield Group(target, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
