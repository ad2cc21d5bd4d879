"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from gpstudio.data.table import Table

TableFile = Annotated[Path, Argument(metavar="FILE", help="A table: CSV, text, Excel, ODS or Parquet.")]
ProjectFile = Annotated[Path, Argument(metavar="NAME.gpstudio", help="A saved project.")]
Size = Annotated[int | None, Option(metavar="N", help="Take the model of this size, not the recommended one.")]
RunNumber = Annotated[int | None, Option("--run", metavar="N", help="Take this run, counted from 1, not the latest.")]

Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet, by name or by number from 1.")]
HeaderRow = Annotated[int | None, Option(metavar="N", help="The row with the labels, from 1; 0 for none.")]
Separator = Annotated[str | None, Option(metavar="MARK", help="A character, or comma, semicolon, tab, space or bar.")]
DecimalMark = Annotated[str | None, Option("--decimal-mark", "--decimal", metavar="MARK", help="'.' or ','.")]
DateOrder = Annotated[str | None, Option(metavar="ORDER", help="day-first or month-first.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as utf-8 or cp1251.")]


def read_with_notes(path: Path, arguments: dict[str, Any]) -> "Table":
    """Read a table with the import options among a command's arguments, and tell how it was understood."""
    from gpstudio.cli.console import tell
    from gpstudio.data.reading import ReadOptions, read_table

    table = read_table(path, ReadOptions.checked(**{name: arguments[name] for name in ReadOptions.model_fields}))
    for note in table.notes:
        tell(f"{note} (See --{note.option.replace('_', '-')}.)" if note.option else str(note))
    return table
