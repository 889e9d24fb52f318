"""Runs any function of tensors as a CUDA graph: one launch in place of hundreds."""

import threading
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Argument = Tensor | NDArray[Any]
"""A tensor on the GPU, or an array on the host."""
Function = Callable[..., Sequence[Tensor]]

_KEPT_GRAPHS = 2
_capturing = threading.Lock()  # torch allows a process one capture at a time.


class CudaGraph:
    """Captures `function` once for each set of shapes, and then replays it. Any thread may call.

    Args:
        function: Takes tensors on `device`, and gives a sequence of them. It must not change its
            arguments or read a value back to the host, and no shape may depend on a value.
        device: The GPU.
        to_host: Give the results on the CPU. The download is then a part of the graph.

    A call's positional arguments are tensors on the GPU, or NumPy arrays, which the graph uploads.
    Its keyword arguments are constants, and other values of them capture another graph. The
    results are complete when the call returns, and the caller owns them.

    Example:
        scale = CudaGraph(lambda image, by: [image * by], torch.device("cuda:0"))
        (doubled,) = scale(np.ones((480, 640), np.float32), by=2)
    """

    def __init__(self, function: Function, device: torch.device, *, to_host: bool = False) -> None:
        self._function, self._to_host = function, to_host
        self._stream, self._lock = torch.cuda.Stream(device), threading.Lock()
        self._captures: dict[Hashable, _Capture] = {}

    @torch.no_grad()
    def __call__(self, *arguments: Argument, **constants: Hashable) -> list[Tensor]:
        key = *((each.shape, str(each.dtype)) for each in arguments), *constants.items()
        with self._lock:
            capture = self._captures.pop(key, None) or _Capture(
                partial(self._function, **constants), arguments, self._stream, self._to_host
            )
            self._captures[key] = capture  # The last is the most recently used.
            if len(self._captures) > _KEPT_GRAPHS:
                del self._captures[next(iter(self._captures))]
            return capture.replay(arguments)


class _Capture:
    """One graph, between buffers of its own. Those on the host are pinned."""

    def __init__(
        self,
        function: Function,
        arguments: Sequence[Argument],
        stream: torch.cuda.Stream,
        to_host: bool,
    ) -> None:
        self._stream, self._graph = stream, torch.cuda.CUDAGraph()
        self._inputs = [
            each.clone() if isinstance(each, Tensor) else torch.from_numpy(each.copy()).pin_memory()
            for each in arguments
        ]

        def run() -> Sequence[Tensor]:
            return function(*(each.to(stream.device, non_blocking=True) for each in self._inputs))

        stream.wait_stream(torch.cuda.current_stream(stream.device))
        with _capturing, torch.cuda.stream(stream):
            outputs = run()  # Kernels compile and libraries allocate, which a capture cannot hold.
            pinned = partial(torch.zeros, pin_memory=True)
            on_host = [pinned(each.shape, dtype=each.dtype) for each in outputs if to_host]
            stream.synchronize()
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                outputs = run()
                for buffer, output in zip(on_host, outputs, strict=False):
                    buffer.copy_(output, non_blocking=True)
        self._outputs = on_host or outputs

    def replay(self, arguments: Sequence[Argument]) -> list[Tensor]:
        for buffer, argument in zip(self._inputs, arguments, strict=True):
            if isinstance(argument, Tensor):
                buffer.copy_(argument)
            else:
                np.copyto(buffer.numpy(), argument)
        # Only the graph runs on its own stream, so the caller's tensors never change streams.
        callers = torch.cuda.current_stream(self._stream.device)
        self._stream.wait_stream(callers)
        with torch.cuda.stream(self._stream):
            self._graph.replay()
        self._stream.synchronize()
        results = [
            each.clone() if each.is_cuda else torch.from_numpy(each.numpy().copy())
            for each in self._outputs
        ]
        callers.synchronize()  # The next replay overwrites what is being cloned.
        return results
