"""The device, the processor, the threads and the memory that a model may use."""

import ctypes
import gc
import platform
import re

import numba
import torch
from numba.core.codegen import get_host_cpu_features

from rgbd_seg_ros.core.errors import InputError

_MOST_LANES = 4  # Each holds its own copy of the model.


def parse_device(device: str) -> tuple[str, int]:
    name = str(device).strip().lower()
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(f"device is {device!r}. Use auto, cpu, cuda or cuda:N.")
    kind, _, index = name.partition(":")
    return kind, int(index or 0)


def choose_device(device: str) -> torch.device:
    kind, index = parse_device(device)
    if kind == "cpu" or (kind == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if index >= (count := torch.cuda.device_count()):
        raise InputError(
            f"device is {device!r}, but torch {torch.__version__} sees {count} CUDA devices. "
            "Use auto or cpu, or install the NVIDIA driver and a CUDA build of torch."
        )
    return torch.device("cuda", index)


def limit_threads(threads: int | None) -> None:
    if threads is not None:
        if threads < 1:
            raise InputError(f"threads is {threads}. Use at least 1.")
        torch.set_num_threads(threads)


def share_threads(
    device: torch.device, threads: int | None, lanes: int | None
) -> tuple[int, int | None]:
    """How many calls run at once, and the cap on each one's threads."""
    limit_threads(threads)
    cores = torch.get_num_threads()
    if lanes is None:
        # Whole frames side by side never wait for each other, as a layer's threads do.
        lanes = 1 if device.type == "cuda" else min(cores, _MOST_LANES)
    if lanes < 1:
        raise InputError(f"lanes is {lanes}. Use at least 1.")
    return lanes, threads if lanes == 1 else max(1, cores // lanes)


def release_memory() -> None:
    """Hand back what models that are no longer in use held, a GPU's memory too."""
    gc.collect()
    torch.cuda.empty_cache()
    trim_heap()


def trim_heap() -> None:
    if platform.libc_ver()[0] == "glibc":  # It keeps hundreds of megabytes otherwise.
        ctypes.CDLL(None).malloc_trim(0)


def has_feature(name: str) -> bool:
    """As Numba sees the processor, since a kernel with any other instruction aborts the process."""
    features = numba.config.CPU_FEATURES
    return f"+{name}" in (get_host_cpu_features() if features is None else features).split(",")


def has_bf16() -> bool:
    return has_feature("avx512bf16")


def mixed_precision(device: torch.device) -> torch.autocast:
    native = (
        torch.cuda.get_device_capability(device) >= (8, 0) if device.type == "cuda" else has_bf16()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def suits_int8_kernel() -> bool:
    """AMX's tiles, which OpenVINO uses, multiply several times as fast as any vectors."""
    return has_feature("avx2") and has_feature("fma") and not has_feature("amx-int8")


def precisions(*, int8_ranges: bool) -> list[str]:
    """OpenVINO's that are not emulated, fastest first. int8 needs a model's stored ranges."""
    vnni = has_feature("avx512vnni") or has_feature("avxvnni")
    allowed = {"int8": vnni and int8_ranges, "bf16": has_bf16(), "fp32": True}
    return [name for name, usable in allowed.items() if usable]
