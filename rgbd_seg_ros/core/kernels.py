"""How this package compiles its Numba kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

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
