"""How this package compiles its Numba kernels, and keeps them in its cache."""

import inspect
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numpy.typing import NDArray

from rgbd_seg_ros.system.cache import CacheEntry, digest_with_imports

_TOOLS = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK


class KernelCache(NullCache):  # type: ignore[misc]
    """Numba's own cache raises if it is full, read-only or damaged, and goes stale when an imported
    kernel changes. No public interface replaces it, so setup.cfg caps Numba's version."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # Now, since the files may be replaced before the kernel is first called.
        self._code = function.__qualname__, digest_with_imports(Path(inspect.getfile(function)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = self._entry(signature, context).read()
        return CompileResult._rebuild(context, *pickle.loads(stored[0])) if stored else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        entry = self._entry(signature, compiled.target_context)
        entry.write([serialize.dumps(compiled._reduce())])

    def _entry(self, signature: Any, context: Any) -> CacheEntry:
        processor = context.codegen().magic_tuple()
        return CacheEntry("kernel", self._code, signature, processor, _TOOLS)


Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# OpenMP shares torch's threads. Left to choose, Numba takes OpenVINO's TBB, and can hang at exit.
numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]

# Not "reassoc": with it, a kernel rounds differently when fresh and when loaded from the cache.
_OPTIONS = {"fastmath": {"contract", "nsz"}, "error_model": "numpy", "nogil": True}


def kernel(*, parallel: bool = False) -> Callable[[Function], Function]:
    def cached(function: Function) -> Function:
        dispatcher = numba.njit(function, parallel=parallel, **_OPTIONS)
        dispatcher._cache = KernelCache(function)
        return cast("Function", dispatcher)

    return cached


def kernel_part(function: Function) -> Function:
    """For kernels alone to call. It is compiled into them, and cached with them."""
    return cast("Function", numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))
