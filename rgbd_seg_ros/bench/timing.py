"""How everything is timed."""

import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name

_ROUNDS = 4
_FEWEST_CALLS = 2
_SETTLE_SECONDS = 0.05  # Another library's idle threads spin for a while, and would steal cores.


class Timing(NamedTuple):
    """In milliseconds."""

    p50: float
    p99: float


def time_together(
    jobs: Mapping[str, Callable[[], object]], device: torch.device, seconds: float
) -> dict[str, Timing]:
    """Give each job `seconds`, in rounds, so that a change in the machine's load hits all alike."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(_ROUNDS):
        for name, job in jobs.items():
            time.sleep(_SETTLE_SECONDS)
            _time_once(job, device)
            times: list[float] = []
            deadline = time.perf_counter() + seconds / _ROUNDS
            while len(times) < _FEWEST_CALLS or time.perf_counter() < deadline:
                times.append(_time_once(job, device))
            samples[name] += times
    return {name: Timing(*np.percentile(times, (50, 99))) for name, times in samples.items()}


def _time_once(job: Callable[[], object], device: torch.device) -> float:
    start = time.perf_counter()
    job()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return 1000 * (time.perf_counter() - start)


def describe_hardware(device: torch.device) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = f"{names[0] if names else platform.machine()} ({get_host_cpu_name()})"
    card = f"{torch.cuda.get_device_name(device)}, " if device.type == "cuda" else ""
    return f"{card}{processor}, {torch.get_num_threads()} threads, torch {torch.__version__}"
