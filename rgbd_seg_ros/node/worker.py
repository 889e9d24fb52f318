"""The thread that the model lives on, so that the executor never waits for it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from rgbd_seg_ros.system.signals import interrupted

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.1
_LONGEST_FRAME_SECONDS = 3.0


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="model")
        self._newest: Callable[[], None] | None = None
        self._lock = threading.Lock()

    def call(self, job: Callable[[], _Result]) -> _Result | None:
        """Run a long job and wait for it. Returns None at once on Ctrl-C."""
        future = self._thread.submit(job)
        while not wait([future], _POLL_SECONDS).done:
            if interrupted():
                return None
        return future.result()

    def offer(self, job: Callable[[], None]) -> bool:
        """Run a frame's job next. True if it took the place of one that was still waiting."""
        with self._lock:
            displaced, self._newest = self._newest is not None, job
        if not displaced:
            self._thread.submit(self._run_newest)
        return displaced

    def drain(self) -> None:
        """Drop the waiting job, and let the running one end unless it is compiling a model."""
        with self._lock:
            self._newest = None
        wait([self._thread.submit(self._run_newest)], _LONGEST_FRAME_SECONDS)

    def _run_newest(self) -> None:
        with self._lock:
            job, self._newest = self._newest, None
        if job is not None:
            job()
