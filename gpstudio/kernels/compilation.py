"""How kernels are compiled.

Kernels allocate nothing. Their working memory is NumPy records, which Numba passes as one pointer, like C structs.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

from gpstudio.kernels.cache import KernelCache
from gpstudio.kernels.linking import KernelCompiler

Record = Any  # one element of a structured array, whose fields a kernel reads and writes as attributes
Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY_KERNELS: list[Any] = []  # those imported so far. Each holds the code of its callees, so only these are kept.

_CACHE_LINE = 64
_per_thread = threading.local()


def entry_kernel(function: Function) -> Function:
    """A kernel that Python calls. It runs without the GIL."""
    dispatcher = _compiled(function, nogil=True)
    dispatcher._cache = KernelCache(function)  # type: ignore[attr-defined]
    ENTRY_KERNELS.append(dispatcher)
    return dispatcher


def kernel(function: Function) -> Function:
    """A kernel that only other kernels may call."""
    return _compiled(function, no_cpython_wrapper=True)


def inline_kernel(function: Function) -> Function:
    """A small kernel that is copied into its callers. Any that takes or returns a block must be one."""
    return _compiled(function, no_cpython_wrapper=True, forceinline=True)


def struct(**fields: Any) -> np.dtype:
    """A record type. Each field is a dtype, or (dtype, shape)."""
    return np.dtype(list(fields.items()), align=True)


def scratch(record_type: np.dtype) -> Record:
    """This thread's own record of a type, on a cache-line boundary. It holds whatever its last use left."""
    records = _per_thread.__dict__
    key = str(id(record_type))  # hashing a nested dtype is slow
    if key not in records:
        memory = np.zeros(record_type.itemsize + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        records[key] = memory[start : start + record_type.itemsize].view(record_type)[0]
    return records[key]


def _compiled(function: Function, **options: bool) -> Function:
    compile_lazily = numba.njit(
        error_model="numpy", _nrt=False, no_cfunc_wrapper=True, pipeline_class=KernelCompiler, **options
    )
    dispatcher = compile_lazily(function)
    # Numba would compile a kernel again for each literal and each width of integer that another one passes it.
    resolve_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: resolve_call(tuple(map(_widened, arguments)), named)
    return dispatcher


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind.bitwidth < 64 else kind
