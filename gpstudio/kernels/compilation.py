"""How kernels are compiled and cached.

Kernels allocate nothing. Their working memory is NumPy records, which Numba passes as one pointer, like C structs.
"""

import hashlib
import re
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core.caching import _CacheLocator

from gpstudio import __version__

Record = Any  # one element of a structured array, whose fields a kernel reads and writes as attributes
Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE_PARENT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (gpstudio\.[\w.]+) import", re.MULTILINE)
_CACHE_LINE = 64
_per_thread = threading.local()


def entry_kernel(function: Function) -> Function:
    """A kernel that Python calls. It runs without the GIL."""
    return _compiled(function, nogil=True)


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
    compile_lazily = numba.njit(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)
    dispatcher = compile_lazily(function)
    # Numba would compile a kernel again for each literal and each width of integer that another one passes it.
    resolve_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: resolve_call(tuple(map(_widened, arguments)), named)
    # The locator is chosen when caching is enabled, so other users of Numba in this process keep their own.
    others = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{SourceHashLocator.__name__}"
    try:
        if _cache_folder():
            dispatcher.enable_caching()
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = others
    return dispatcher


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind.bitwidth < 64 else kind


@cache
def _cache_folder() -> Path | None:
    try:
        folder = platformdirs.user_cache_path("gpstudio", appauthor=False, version=__version__, ensure_exists=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None  # with nowhere to write, every start compiles
    return folder


@cache
def _source_hash(module: str) -> str:
    """Covers the module and all that it imports from this package, since Numba misses an edit to a callee."""
    source = _PACKAGE_PARENT.joinpath(*module.split(".")).with_suffix(".py").read_text(encoding="utf-8")
    imported = "".join(map(_source_hash, _OWN_IMPORT.findall(source)))
    return hashlib.sha256((numba.__version__ + source + imported).encode()).hexdigest()[:16]


class SourceHashLocator(_CacheLocator):
    """Files compiled code under a hash of its sources, so it serves wherever the package is installed or moved."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file
        self._stamp = _source_hash(function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "SourceHashLocator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(_cache_folder())

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return self._stamp
