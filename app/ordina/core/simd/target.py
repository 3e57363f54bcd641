"""The processor that Numba compiles for."""

from llvmlite.binding import get_host_cpu_name
from numba import config
from numba.core.codegen import get_host_cpu_features


def get_cpu_name() -> str:
    return str(config.CPU_NAME or get_host_cpu_name())


def get_cpu_features() -> str:
    """Return LLVM's feature string, such as `+avx2,-avx512f`."""
    return str(get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES)
