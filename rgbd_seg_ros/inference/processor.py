"""Which number formats this processor has instructions for. Emulated ones are slower than fp32."""

import numba
from numba.core.codegen import get_host_cpu_features


def has_feature(name: str) -> bool:
    """As Numba sees it, since a kernel with any other instruction aborts the process."""
    features = numba.config.CPU_FEATURES
    return f"+{name}" in (get_host_cpu_features() if features is None else features).split(",")


def has_bf16() -> bool:
    return has_feature("avx512bf16")


def suits_int8_kernel() -> bool:
    """AMX's tiles, which OpenVINO uses, multiply several times as fast as any vectors."""
    return has_feature("avx2") and has_feature("fma") and not has_feature("amx-int8")


def precisions(*, int8_ranges: bool) -> list[str]:
    """OpenVINO's, fastest first. int8 needs a model that stores its ranges."""
    vnni = has_feature("avx512vnni") or has_feature("avxvnni")
    allowed = {"int8": vnni and int8_ranges, "bf16": has_bf16(), "fp32": True}
    return [name for name, usable in allowed.items() if usable]
