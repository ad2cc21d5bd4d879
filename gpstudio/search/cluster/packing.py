"""Batches and their results as bytes.

Dask's own packing would hand the kernels read-only or misaligned arrays, for which Numba would compile them again.
Plain pickling gives back each array as it was, and writes one that many batches share only once.
"""

import io
import pickle
import zlib
from collections.abc import Sequence
from typing import Any

from gpstudio.arrays import BoolArray
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.machine import Rows
from gpstudio.search.method import Batch

_PROTOCOL = 5
_FEW_BYTES = 40_000  # are sent again and again sooner than Dask would run a task for them


def pack(value: Any) -> bytes:
    return _squeezed(pickle.dumps(value, _PROTOCOL))


def unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def pack_batches(batches: Sequence[Batch], halt: BoolArray) -> tuple[bytes, list[Any]]:
    """The batches without their halt flag and their data, and that data."""
    outside: list[Any] = [halt]
    places = {id(halt): 0}

    class Packer(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if _is_data(part) and places.setdefault(id(part), len(outside)) == len(outside):
                outside.append(part)
            return places.get(id(part))

    Packer(stream := io.BytesIO(), _PROTOCOL).dump(list(batches))
    return _squeezed(stream.getvalue()), outside[1:]


def unpack_batches(packed: bytes, halt: BoolArray, data: Sequence[Any]) -> list[Batch]:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return data[place - 1] if place else halt

    return Unpacker(io.BytesIO(zlib.decompress(packed))).load()


def _is_data(part: Any) -> bool:
    """It never changes and serves many generations, so it travels apart from the batches, once."""
    return isinstance(part, Problem) or (
        isinstance(part, Rows) and part.columns.nbytes + part.target.nbytes > _FEW_BYTES
    )


def _squeezed(pickled: bytes) -> bytes:
    """Populations are records of a fixed size, and mostly zeros."""
    return zlib.compress(pickled, 1)
