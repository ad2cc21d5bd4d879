"""JSON, NumPy, MATLAB and Stata files. Each library is imported only for its own format."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gpstudio.data.reading.nested import chosen_table, frame_of
from gpstudio.data.reading.options import ReadOptions
from gpstudio.data.reading.trial import survives
from gpstudio.data.reading.typed import TypedFrame
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import listed

if TYPE_CHECKING:
    import pandas as pd

# Texts start with brackets too, as in [Header] and [s] [V].
_JSON_START = re.compile(r'[\s\[]*\{\s*["}]|\s*\[[\s\[]*(?:\]\s*$|(?:"[^"\n]*"|[-+\d.eE]+|null|NaN)\s*,)')
_BETWEEN_VALUES = re.compile(r"(?:[\s,]++|(?://|#|```).*+)*+")  # with comments, and the fence of a pasted block


def open_json(text: str, options: ReadOptions) -> TypedFrame | None:
    """One value, or one after another as in JSON Lines. None if the text is something else."""
    if not ((gap := _BETWEEN_VALUES.match(text)) and _JSON_START.match(text, gap.end())):
        return None
    decoder, values, position = json.JSONDecoder(), [], 0
    try:
        while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
            value, position = decoder.raw_decode(text, gap.end())
            values.append(value)
        return chosen_table(values if len(values) > 1 else values[0], options)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno:,}, column {error.colno:,}"
        raise InputError(f"It is JSON that is cut short or damaged at {where}: {error.msg}.") from None
    except RecursionError:
        raise InputError("It is JSON that is nested too deeply.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("It is JSON with a number that has too many digits.") from None


def open_numpy(path: Path, options: ReadOptions) -> TypedFrame:
    with _refusing_damage("NumPy"), path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            is_one = isinstance(loaded, np.ndarray)
            arrays: Any = loaded.squeeze() if is_one else {name: array.squeeze() for name, array in loaded.items()}
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                "It holds pickled Python objects, and loading those can run any code. Save an array of numbers, "
                "or a structured array."
            ) from None
    if is_one and arrays.ndim > 2:
        raise InputError(f"It holds an array of shape {arrays.shape}. A table has one or two dimensions.")
    return chosen_table(arrays, options)


def open_matlab(path: Path, options: ReadOptions) -> TypedFrame:
    if not survives(_matlab_variables, path := path.resolve()):
        raise InputError("It is a damaged MATLAB file, or there is not enough memory for it.")
    return chosen_table(_matlab_variables(path), options)


def open_stata(path: Path, options: ReadOptions) -> TypedFrame:
    """A variable is text if each of its values has a label. One with only some, as the ends of a scale, is numbers."""
    import pandas as pd

    with _refusing_damage("Stata"), path.open("rb") as file:
        frame = labelled = pd.read_stata(file, convert_categoricals=False)
        file.seek(0)
        with suppress(ValueError):  # two values share a label
            labelled = pd.read_stata(file)
    partly = []
    for name, column in labelled.select_dtypes("category").items():
        if all(is_label := [isinstance(category, str) for category in column.cat.categories]):
            frame[name] = column
        elif any(is_label):
            partly.append(name)
    notes = [Note(f"Kept the numbers of {listed(partly)}, since only some have a value label.")] if partly else []
    return TypedFrame(frame_of([(name, _values_of(column)) for name, column in frame.items()]), notes)


@contextmanager
def _refusing_damage(kind: str) -> Iterator[None]:
    """These libraries raise whatever a wrong byte leads to."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception:
        raise InputError(f"It is not a whole {kind} file: it may be cut short or damaged.") from None


def _matlab_variables(path: Path) -> dict[str, Any]:
    from matio import load_from_mat

    with _refusing_damage("MATLAB"):
        return {name: _plain(value) for name, value in load_from_mat(path).items() if not name.startswith("__")}


def _plain(value: Any) -> Any:
    """A MATLAB value as dictionaries, lists and arrays, without the dimensions of length 1 that MATLAB gives to all."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        frame = value if isinstance(value.index, pd.RangeIndex) else value.reset_index()
        return {str(name): _values_of(column) for name, column in frame.items()}
    if isinstance(value, pd.Categorical):
        return _values_of(pd.Series(value))
    if not isinstance(value, np.ndarray | np.generic):
        return value if isinstance(value, str | int | float) else None
    array: Any = np.asarray(value).squeeze()
    if not array.size:
        return None
    if array.dtype.kind not in "OVUT":
        return array if array.ndim else _plain(array.item()) if array.dtype.kind in "biuf" else str(array)
    if array.ndim:
        return [_plain(array[at : at + 1]) for at in range(len(array))]
    return {name: _plain(array[name]) for name in array.dtype.names} if array.dtype.names else _plain(array.item())


def _values_of(column: "pd.Series") -> Any:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[us]")
    if column.dtype.kind in "biufcm":
        return column.to_numpy()
    return [_plain(cell) for cell in column.astype(object).where(column.notna(), None)]
