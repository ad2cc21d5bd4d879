"""Choosing one of a file's tables: a sheet of a workbook, or a block of a text."""

from collections.abc import Sequence

from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import listed, quoted


def position_of(wanted: str, names: Sequence[str]) -> int:
    """Where the table is that the user gave by name, or by number from 1."""
    numbers = {str(at + 1): at for at in range(len(names))}
    positions = numbers | {name.casefold(): at for at, name in enumerate(names)}
    if wanted.casefold() not in positions:
        raise InputError(f"It has no table {quoted(wanted)}. It has {_numbered(names)}.")
    return positions[wanted.casefold()]


def notes_on_choice(position: int, names: Sequence[str], warning: bool = False) -> list[Note]:
    if len(names) == 1:
        return []
    return [Note(f"Read table {position + 1} of {len(names):,}. The file has {_numbered(names)}.", warning, "table")]


def _numbered(names: Sequence[str]) -> str:
    return listed([f"{quoted(name, 60)} ({number})" for number, name in enumerate(names, 1)], most=8)
