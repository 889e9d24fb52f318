"""What the CPU kernels share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# OpenMP shares torch's threads. Left to choose, Numba takes OpenVINO's TBB, and can hang at exit.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]

# Not "reassoc": with it, a kernel rounds differently when fresh and when loaded from the cache.
_FAST_MATH = {"contract", "nsz"}


def kernel(*, parallel: bool = False) -> Callable[[Function], Function]:
    compile_ = numba.njit(
        parallel=parallel, fastmath=_FAST_MATH, error_model="numpy", nogil=True, cache=True
    )
    return cast("Callable[[Function], Function]", compile_)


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
