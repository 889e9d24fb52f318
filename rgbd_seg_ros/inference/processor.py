"""Which number formats this processor has instructions for. Emulated ones are slower than fp32."""

from llvmlite import binding


def has_int8() -> bool:
    features = binding.get_host_cpu_features()
    return any(features.get(name) for name in ("avx512vnni", "avxvnni"))


def has_bf16() -> bool:
    return bool(binding.get_host_cpu_features().get("avx512bf16"))


def precisions(*, int8_ranges: bool) -> list[str]:
    """Those to try, fastest first. int8 needs a model that stores its ranges."""
    allowed = {"int8": has_int8() and int8_ranges, "bf16": has_bf16(), "fp32": True}
    return [name for name, usable in allowed.items() if usable]
