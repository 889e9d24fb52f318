"""Chooses an operator's reference form or its kernel, and passes tensors to Numba."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numba
import numpy as np
import torch
from torch import Tensor

from rgbd_seg_ros.system.jit import Array

_reference_only = ContextVar("reference_only", default=False)


@contextmanager
def reference_operators(enabled: bool = True) -> Iterator[None]:
    """Run this thread's operators in their plain PyTorch form."""
    token = _reference_only.set(enabled)
    try:
        yield
    finally:
        _reference_only.reset(token)


@cache
def has_triton() -> bool:
    """Of a release that the kernels were written for."""
    return bool(find_spec("triton")) and int(import_module("triton").__version__.split(".")[0]) >= 3


def kernels_for(operator: str, x: Tensor) -> ModuleType | None:
    """The module with the operator's `forward` and `backward` on x's device, if there is one."""
    if _reference_only.get():
        return None
    if x.is_cuda:
        # The Triton kernels compute in float32, and index with 32 bits.
        usable = has_triton() and x.element_size() <= 4 and x.numel() < 2**31
        return _load(f"{operator}_triton") if usable else None
    return _load(f"{operator}_cpu") if x.device.type == "cpu" else None


@cache
def _load(name: str) -> ModuleType:
    return import_module(f"rgbd_seg_ros.ops.{name}")


def use_threads(count: int | None = None) -> int:
    """Give this thread's parallel kernels `count` threads, or as many as torch has."""
    torch_threads = torch.get_num_threads()
    count = min(count or torch_threads, numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(count)
    if torch.get_num_threads() != torch_threads:  # Numba's start resets the shared OpenMP pool.
        torch.set_num_threads(torch_threads)
    return count


def to_array(x: Tensor) -> Array:
    """A contiguous array in float32, or float64 if x is."""
    wide = x.detach().to(torch.promote_types(x.dtype, torch.float32))
    return np.asarray(wide.contiguous().numpy())
