"""Between torch and the Numba kernels."""

import numba
import numpy as np
import torch
from torch import Tensor

from rgbd_seg_ros.system.jit import Array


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
