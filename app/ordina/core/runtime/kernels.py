"""Decorators for Numba kernels, each compiled on first use for its annotated signature only."""

import inspect
import threading
from annotationlib import get_annotations
from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from typing import Any, Protocol, cast, get_args

import numba as nb

from ordina.core.runtime.kernel_cache import get_cache_directory, use_cache_directory

# Excludes "nnan" and "ninf", because NaN represents a missing value.
FASTMATH_FLAGS = {"reassoc", "contract", "nsz", "arcp"}
# Without Numba's runtime (`_nrt`), arrays have no reference counts, which shortens both compilation and calls. A kernel
# then cannot allocate or return an array.
_NUMBA_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_SCALAR_TYPES = {int: nb.int64, float: nb.float64, bool: nb.boolean}
_compilation_lock = threading.RLock()


class KernelDecorator(Protocol):
    def __call__[Function: Callable[..., Any]](self, function: Function, /) -> Function: ...


class Kernel:
    """An entry point from Python into compiled code. Other argument types raise TypeError instead of recompiling."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.function, self.options = function, options
        self.dispatcher: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        return (self.dispatcher or self.load_dispatcher())(*arguments)

    def load_dispatcher(self) -> Callable[..., Any]:
        """Load the compiled function from the cache, or compile and cache it."""
        with _compilation_lock:
            if self.dispatcher is None:
                parameters = inspect.signature(self.function).parameters.values()
                signature = tuple(_get_numba_type(parameter.annotation) for parameter in parameters)
                with use_cache_directory(self.cache_directory):
                    self.dispatcher = nb.njit(signature, cache=True, **_NUMBA_OPTIONS | self.options)(self.function)
            return self.dispatcher

    @property
    def cache_directory(self) -> Path:
        return get_cache_directory()

    @property
    def is_cached(self) -> bool:
        path = Path(inspect.getfile(self.function))
        return any(self.cache_directory.glob(f"{path.parent.name}_*/{path.stem}.{self.function.__name__}-*.nbc"))


KERNELS: list[Kernel] = []


def kernel(**options: Any) -> KernelDecorator:
    """Declare a kernel, with extra `numba.njit` options. It releases the GIL and performs no bounds checks."""

    def register_kernel(function: Callable[..., Any]) -> Kernel:
        KERNELS.append(Kernel(function, options))
        return KERNELS[-1]

    return cast(KernelDecorator, register_kernel)


def kernel_helper(**options: Any) -> KernelDecorator:
    """Declare a function that only kernels call. One that takes a function argument needs `inline="always"`."""
    return cast(KernelDecorator, nb.njit(no_cpython_wrapper=True, **_NUMBA_OPTIONS | options))


def _get_numba_type(annotation: Any) -> Any:
    """Convert a scalar type, an alias from `core.arrays`, or a NamedTuple of those."""
    if hasattr(annotation, "_fields"):
        field_types = [_get_numba_type(field) for field in get_annotations(annotation).values()]
        return nb.types.BaseTuple.from_types(field_types, annotation)
    return _SCALAR_TYPES.get(annotation) or get_args(annotation)[1]
