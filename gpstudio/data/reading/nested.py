"""Finding the tables among nested records, lists and arrays, as JSON, NumPy and MATLAB files hold them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from gpstudio.data.columns.names import distinct_labels
from gpstudio.data.reading.choosing import notes_on_choice, position_of
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import ReadOptions
from gpstudio.data.reading.spelling import Look, look
from gpstudio.data.reading.typed import TypedFrame
from gpstudio.data.table import Note
from gpstudio.errors import InputError

# A few records may each wrap a table. Many are themselves the table.
_MOST_WRAPPERS = 20
_NESTED = {dict, list, np.ndarray}

Values = Sequence[Any] | np.ndarray
_Labelled = list[tuple[str, Values]]


@dataclass(frozen=True)
class _Found:
    name: str
    columns: _Labelled
    is_transposed: bool = False

    @property
    def plain_cells(self) -> int:
        return sum(len(values) for _, values in self.columns if type(values[0]) not in _NESTED)


def chosen_table(content: Any, options: ReadOptions) -> TypedFrame:
    """The table that was asked for, or else the largest."""
    tables = list(_tables_in(content, ""))
    if not tables:
        raise InputError("It holds no table: no list of records, no vector and no array of rows and columns.")
    names = tuple(distinct_labels([table.name or "top level" for table in tables]))
    sizes = [(len(table.columns[0][1]) > 1, table.plain_cells) for table in tables]
    position = sizes.index(max(sizes)) if options.table is None else position_of(options.table, names)
    table, notes = tables[position], notes_on_choice(position, names)
    check_shape(len(table.columns[0][1]), len(table.columns))
    if table.is_transposed:
        notes.append(Note("The array is wider than it is long, so each of its rows was read as a column."))
    return TypedFrame(frame_of(table.columns), notes, names, position)


def frame_of(columns: _Labelled) -> pl.DataFrame:
    parts: _Labelled = []
    for label, values in columns:
        if isinstance(values, np.ndarray) and values.dtype.kind == "c":
            parts += [(f"{label} real".strip(), values.real), (f"{label} imaginary".strip(), values.imag)]
        else:
            parts.append((label, values))
    labels = distinct_labels([_valid(label) for label, _ in parts])
    return pl.DataFrame([_series(values).alias(label) for label, (_, values) in zip(labels, parts, strict=True)])


def _tables_in(value: Any, name: str) -> Iterator[_Found]:
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field].squeeze() for field in value.dtype.names}
    if isinstance(value, dict):
        yield from _tables_in_mapping(value, name)
    elif _is_vector(value):
        yield _Found(name, [("", value)])
    elif _is_matrix(value):
        yield _table_of_matrix(value, name)
    elif isinstance(value, list):
        if records := [item for item in value if isinstance(item, dict)]:
            yield from _table_of_records(records, name)
        for number, item in enumerate(value if len(value) <= _MOST_WRAPPERS else (), 1):
            yield from _tables_in(item, f"{name}[{number}]")


def _tables_in_mapping(mapping: dict[str, Any], name: str) -> Iterator[_Found]:
    members = list(mapping.values())
    if len(mapping) > 1 and _is_keyed_by_values(mapping) and _is_vector(members):
        yield _Found(name, [("key", list(mapping)), ("value", members)])
    elif members and all(isinstance(one, dict) and _is_vector(list(one.values())) for one in members):
        if all(map(_is_keyed_by_values, members)):  # each member is a column, as pandas writes them
            keys = list(dict.fromkeys(key for member in members for key in member))
            columns: _Labelled = [(label, [member.get(key) for key in keys]) for label, member in mapping.items()]
            yield _Found(name, [*_key_column(keys), *columns])
        elif len(members) > 1:
            for table in _table_of_records(members, name):
                yield _Found(name, [*_key_column(list(mapping)), *table.columns])
    else:
        arrays = {key: value for key, value in mapping.items() if _is_vector(value) or _is_matrix(value)}
        yield from _tables_of_arrays(arrays, name)
        for key, value in mapping.items():
            if key not in arrays:
                yield from _tables_in(value, _within(name, key))


def _tables_of_arrays(arrays: dict[str, Any], name: str) -> Iterator[_Found]:
    """Vectors of one length are one table, together with a matrix that alone has as many rows."""
    matrices = {key: value for key, value in arrays.items() if not _is_vector(value)}
    words = {key: value for key, value in arrays.items() if isinstance(value, list) and _are_labels(value)}
    headers = {
        key: next((other for other, labels in words.items() if len(labels) == len(matrix[0])), None)
        for key, matrix in matrices.items()
    }
    by_length = defaultdict(list)
    for key, value in arrays.items():
        if key not in headers.values():
            by_length[len(value)].append(key)
    for keys in by_length.values():
        wide = [key for key in keys if key in matrices]
        apart = wide if len(wide) > 1 or keys == wide else []
        columns: _Labelled = []
        for key in keys:
            labels = words.get(headers.get(key) or "")
            if key in apart:
                yield _table_of_matrix(arrays[key], _within(name, key), labels)
            elif key in matrices:
                numbered = [f"{key}_{number + 1}" for number in range(len(arrays[key][0]))]
                columns += zip(labels or numbered, _columns_of(arrays[key]), strict=True)
            else:
                columns.append((key, arrays[key]))
        if columns:
            yield _Found(_within(name, ", ".join([key for key in keys if key not in apart][:4])), columns)


def _table_of_matrix(rows: Any, name: str, labels: Values | None = None) -> _Found:
    if labels is None and len(rows) > 1 and _are_labels(rows[0]) and not _are_labels(rows[1]):
        labels, rows = rows[0], rows[1:]
    if labels is None and len(rows[0]) > len(rows) and all(len({type(cell) for cell in row[:9]}) == 1 for row in rows):
        return _Found(name, [("", row) for row in rows], is_transposed=True)
    return _Found(name, list(zip([""] * len(rows[0]) if labels is None else labels, _columns_of(rows), strict=True)))


def _table_of_records(records: list[dict[str, Any]], name: str) -> Iterator[_Found]:
    if columns := list(_fields_of(records, "")):
        yield _Found(name, columns)


def _fields_of(records: list[dict[str, Any]], name: str) -> Iterator[tuple[str, Values]]:
    keys = dict.fromkeys(key for record in records for key in record)
    check_shape(len(records), len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict}:
            yield from _fields_of([value or {} for value in values], _within(name, key))
        else:
            yield _within(name, key), values


def _key_column(keys: list[str]) -> _Labelled:
    return [] if keys == list(map(str, range(len(keys)))) else [("key", keys)]


def _columns_of(rows: Any) -> list[Values]:
    return list(rows.T if isinstance(rows, np.ndarray) else zip(*rows, strict=True))


def _within(name: str, key: str) -> str:
    return f"{name}.{key}" if name else key


def _is_vector(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and value.size > 0 and not value.dtype.names
    return isinstance(value, list) and bool(value) and _NESTED.isdisjoint(map(type, value))


def _is_matrix(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2 and value.size > 0 and not value.dtype.names
    return (
        isinstance(value, list) and bool(value) and all(_is_vector(row) and len(row) == len(value[0]) for row in value)
    )


def _are_labels(cells: Values) -> bool:
    return all(isinstance(cell, str) and look(cell) is not Look.VALUE for cell in cells)


def _is_keyed_by_values(mapping: Mapping[str, Any]) -> bool:
    return all(look(key) is Look.VALUE for key in mapping)


def _valid(text: str) -> str:
    """JSON can spell half of a character, which nothing could save."""
    return text.encode(errors="replace").decode()


def _series(values: Values) -> pl.Series:
    if isinstance(values, np.ndarray):
        kind = values.dtype.kind
        if kind in "biu":
            return pl.Series(values.astype(values.dtype.newbyteorder("=")))
        if kind == "f" and values.itemsize == 4:  # the 3.58 that was typed, not 3.5799999237
            return pl.Series(values.astype(np.float32)).cast(pl.String).cast(pl.Float64)
        if kind == "f":
            return pl.Series(values.astype(np.float64))
        if kind in "mM":
            return pl.Series(values.astype(f"{kind}8[us]"))
        values = (np.char.decode(values, "utf-8", "replace") if kind == "S" else values).tolist()
    types = set(map(type, values)) - {type(None)}
    if not types <= {bool, int, float, str}:
        return pl.Series([[]] * len(values), dtype=pl.List(pl.Null))
    if types in ({float}, {int, float}):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    # As text, a long whole number keeps its digits, and a word among numbers is noticed.
    return pl.Series([None if value is None else _valid(str(value)) for value in values], dtype=pl.String)
