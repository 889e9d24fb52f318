"""How everything is timed."""

import platform
import time
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name

from rgbd_seg_ros.system.progress import recording_stages

STAGE = "- "
"""Starts a stage's name."""
_ROUNDS = 4
_FEWEST_CALLS = 2
_SETTLE_SECONDS = 0.05  # Another library's idle threads spin for a while, and would steal cores.


class Timing(NamedTuple):
    """In milliseconds."""

    p50: float
    p99: float


def time_together(
    jobs: Mapping[str, Callable[[], object]], device: torch.device, seconds: float, staged: str = ""
) -> dict[str, Timing]:
    """Give each job `seconds`, in rounds, so that a change in the machine's load hits all alike.

    The job named `staged` is followed by its stages.
    """
    samples: dict[str, list[float]] = {}
    for _ in range(_ROUNDS):
        for name, job in jobs.items():
            time.sleep(_SETTLE_SECONDS)
            _time_once(job, device)
            calls, deadline = 0, time.perf_counter() + seconds / _ROUNDS
            while (calls := calls + 1) <= _FEWEST_CALLS or time.perf_counter() < deadline:
                whole, stages = _time_once(job, device)
                samples.setdefault(name, []).append(whole)
                for stage, part in stages.items() if name == staged else ():
                    samples.setdefault(STAGE + stage, []).append(part)
    return {name: Timing(*np.percentile(times, (50, 99))) for name, times in samples.items()}


def _time_once(job: Callable[[], object], device: torch.device) -> tuple[float, dict[str, float]]:
    with recording_stages() as marks:
        start = time.perf_counter()
        job()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    whole, marks = 1000 * (time.perf_counter() - start), [("", start), *marks]
    return whole, {name: 1000 * (end - begin) for (_, begin), (name, end) in pairwise(marks)}


def describe_hardware(device: torch.device) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = f"{names[0] if names else platform.machine()} ({get_host_cpu_name()})"
    card = f"{torch.cuda.get_device_name(device)}, " if device.type == "cuda" else ""
    return f"{card}{processor}, {torch.get_num_threads()} threads, torch {torch.__version__}"
