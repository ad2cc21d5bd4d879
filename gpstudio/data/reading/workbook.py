"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from xml.etree import ElementTree

import fastexcel
import polars as pl
from xlsxwriter.utility import xl_rowcol_to_cell

from gpstudio.data.reading.blocks import Block
from gpstudio.data.reading.choosing import notes_on_choice, position_of
from gpstudio.data.reading.grid import HEAD_ROWS, TextGrid
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.numbers import AMBIGUOUS
from gpstudio.data.reading.options import Progress, ReadOptions
from gpstudio.data.reading.profile import Profile
from gpstudio.data.reading.sheets import Sheet
from gpstudio.data.reading.workbook_checks import DamagedWorkbookError, check_workbook
from gpstudio.data.reading.workbook_formats import CellFormats, Shown
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import counted, listed, quoted

# Telling numbers from texts cell by cell takes up to three parses, so a workbook this large is first tried with one.
LARGE_WORKBOOK_BYTES = 2_000_000
_FEWEST_ROWS_OF_A_TABLE = 3
_UNNAMED = "__UNNAMED__"
_DAY_ZERO = "1899-12-31 "
_DAMAGE = (
    DamagedWorkbookError,
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    ElementTree.ParseError,
)
# A duration arrives as a moment in the first years of the calendar. A later moment is a date, whatever its cell shows.
_EARLY_MOMENT = r"^(?:189|190)\d-\d\d-\d\d "
# Codes such as 00501, +4930123456 and 1E5, and more digits than a double holds.
_NOT_AS_A_NUMBER_IS_WRITTEN = r"^(?:\+[0-9.]+|-?0[0-9]+|[0-9]+[eE][0-9]+|[0-9]{16,}|-?[0-9]+\.[0-9]*0)$"
_RECALCULATE = "Open it in a spreadsheet, recalculate it (Ctrl+Shift+F9 in LibreOffice), and save it."


def open_workbook(content: bytes, options: ReadOptions, progress: Progress) -> TextGrid:
    """Each sheet stands for its likeliest table. The further tables of the sheets are numbered after them all."""

    @cache
    def loaded(name: str) -> fastexcel.ExcelSheet:
        return _labelled(book, name, 0) if is_large else _typed_as(book, name, "string")

    @cache
    def opened(name: str) -> Sheet:
        sheet = loaded(name)
        check_shape(sheet.height, sheet.width)
        formats = CellFormats(content, name)
        cells = _plain_cells(book, sheet, formats) if is_large else None
        if cells is None:
            cells = _mixed_cells(book, _typed_as(book, name, "string") if is_large else sheet, formats, progress)
        return Sheet(name, cells, formats)

    def further(sheets: Sequence[str]) -> dict[str, tuple[Sheet, Block]]:
        return {name: (one, block) for one in map(opened, sheets) for name, block in one.further_tables.items()}

    try:
        check_workbook(content)
        book, is_large = fastexcel.read_excel(content), len(content) > LARGE_WORKBOOK_BYTES
        names, block = tuple(book.sheet_names), None
        if options.table is None:
            sheet = _first_with_a_table(names, lambda name: loaded(name).visible == "visible", opened)
        else:
            try:
                position = position_of(options.table, names)
            except InputError:
                position = position_of(options.table, (*names, *further(names)))
            if position < len(names):
                sheet = opened(names[position])
            else:
                sheet, block = list(further(names).values())[position - len(names)]
        others = further(names[: names.index(sheet.name) + 1]) if sheet.further_tables else {}
    except InputError:
        raise
    except BaseException as error:
        # A panic in the reader's Rust code arrives as a class that cannot be imported.
        if not (isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException"):
            raise
        raise InputError("It is not a whole workbook: it may be cut short, damaged or locked by a password.") from None
    if sheet.cells.is_empty():
        raise InputError(f"The sheet {quoted(sheet.name)} is empty.")
    block = block or sheet.usual_block(options.header_row)
    grid = sheet.grid(block, options.header_row)
    grid.tables = (*names, *others)
    chosen = next((name for name, table in others.items() if table == (sheet, block)), sheet.name)
    grid.position = grid.tables.index(chosen)
    is_a_guess = bool(others) and options.table is None and not options.header_row
    grid.notes += [*_notes_on_formulas(sheet.formats), *notes_on_choice(grid.position, grid.tables, is_a_guess)]
    return grid


def _first_with_a_table(
    names: Sequence[str], is_visible: Callable[[str], bool], opened: Callable[[str], Sheet]
) -> Sheet:
    """A workbook may open with a cover sheet."""
    sizes = {}
    for sheet in map(opened, filter(is_visible, names)):
        head = sheet.grid(sheet.usual_block(None), None).head
        sizes[sheet] = sum(map(Profile.of(head).is_clean, head)) + bool(head)
        if sizes[sheet] > _FEWEST_ROWS_OF_A_TABLE:
            break
    if any(sizes.values()):
        return max(sizes, key=sizes.__getitem__)
    if hidden := [quoted(name) for name in names if not is_visible(name)]:
        raise InputError(f"Its visible sheets are empty. To read a hidden one, choose the table: {listed(hidden)}.")
    raise InputError("It is empty.")


def _notes_on_formulas(formats: CellFormats) -> list[Note]:
    """A column of formulas with no values is refused, since without it another would become the target."""
    notes = []
    for column, row, count, fills_column in formats.uncalculated():
        place = xl_rowcol_to_cell(row, column)
        what = f"The formula in {place} was" if count == 1 else f"The formulas from {place} down were"
        if fills_column:
            raise InputError(f"{what} never calculated, so the file holds no values for them. {_RECALCULATE}")
        notes.append(Note(f"{what} never calculated, which leaves {counted(count, 'cell')} empty.", warning=True))
    return notes


def _labelled(book: fastexcel.ExcelReader, name: str, header_row: int) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=header_row, schema_sample_rows=None)


def _typed_as(book: fastexcel.ExcelReader, name: str, kind: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)


def _plain_cells(book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet, formats: CellFormats) -> pl.DataFrame | None:
    """The cells, if a row has distinct labels and each column below is of one type. A title takes a second parse."""

    def below(header_row: int) -> pl.DataFrame:
        return _labelled(book, sheet.name, header_row).to_polars()

    typed = sheet.to_polars()
    shown = [formats.used_in(column.absolute_index) for column in sheet.selected_columns]
    if any(len(used) > 1 for used in shown):
        return None
    if not (title := _title(typed)):
        return _under_labels(typed, shown)
    table = below(len(title))
    # Row 0 is the first that holds anything, but the others count from the top of the sheet.
    if empty_rows := table.height + len(title) - typed.height:
        title = [(None,) * typed.width] * empty_rows + title
        table = below(len(title))
    if table.width != typed.width or (cells := _under_labels(table, shown)) is None:
        return None
    return pl.concat([pl.DataFrame(title, cells.schema, orient="row"), cells])


def _title(typed: pl.DataFrame) -> list[tuple[str | None, ...]]:
    """The rows above the labels, if they hold no number and no words stand among the numbers below."""
    if set(typed.dtypes) != {pl.String}:
        return []
    is_number = typed.select(pl.all().cast(pl.Float64, strict=False).is_not_null())
    start = is_number.select(pl.any_horizontal(pl.all()).arg_max()).item() or 0
    is_mixed = (
        flags.any() and flags.sum() < column[start:].count() for flags, column in zip(is_number, typed, strict=True)
    )
    first_row = tuple(None if label.startswith(_UNNAMED) else label for label in typed.columns)
    is_changed = any(_may_be_changed(label, typed) for label in first_row if label)
    return [] if not 0 < start < HEAD_ROWS or is_changed or any(is_mixed) else [first_row, *typed[: start - 1].rows()]


def _may_be_changed(label: str, typed: pl.DataFrame) -> bool:
    """The reader renames an empty or repeated label, and rounds one that is a number."""
    is_number = pl.Series([label]).cast(pl.Float64, strict=False).item() is not None
    return is_number or label.startswith(_UNNAMED) or label.rpartition("_")[0] in typed.columns


def _under_labels(typed: pl.DataFrame, shown: list[set[Shown]]) -> pl.DataFrame | None:
    columns = []
    for position, column in enumerate(typed):
        # It also rounds a number among texts.
        has_rounded = column.dtype == pl.String and column.cast(pl.Float64, strict=False).is_not_null().any()
        if has_rounded or _may_be_changed(column.name, typed):
            return None
        if column.dtype == pl.Datetime:
            text = column.dt.to_string("%F %T%.f")
            if text.str.contains(_EARLY_MOMENT if Shown.TIME in shown[position] else _DAY_ZERO).any():
                return None
        elif column.dtype == pl.Duration and not column.has_nulls():
            text = _clock_text(column.dt.total_milliseconds() / 1000)
        elif column.dtype == pl.Float64 and Shown.PERCENT in shown[position]:
            text = _percent_text(column)
        elif column.dtype in (pl.Float64, pl.String):
            text = _exact_text(column) if column.dtype == pl.Float64 else column
        else:
            return None
        columns.append(pl.Series(str(position), [column.name]).append(text.rename(str(position))))
    return pl.DataFrame(columns)


def _mixed_cells(
    book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet, formats: CellFormats, progress: Progress
) -> pl.DataFrame:
    @cache
    def cells_as(kind: fastexcel.DType) -> pl.DataFrame:
        return _typed_as(book, sheet.name, kind).to_polars()

    # The reader's text for a number is rounded to nine decimals, so the numbers are fetched apart from the rest.
    texts = sheet.to_polars()
    progress(0.5)
    numbers = cells_as("float")
    if any(_doubtful(text).any() for text in texts):
        # The reader also makes a number of the text 2.000, which may mean two thousand. It makes no truth value of it.
        truths = cells_as("boolean")
        numbers = pl.DataFrame(
            [
                number.set(truth.is_null() & _doubtful(text), None) if _doubtful(text).any() else number
                for number, truth, text in zip(numbers, truths, texts, strict=True)
            ]
        )
    progress(1)
    columns = []
    for text, number, place in zip(texts, numbers, sheet.selected_columns, strict=True):
        cells = _merged(text, number)
        if formats.used_in(place.absolute_index) - {Shown.PLAIN}:
            cells = _as_shown(cells, number, formats.down(place.absolute_index, len(cells)), cells_as)
        columns.append(cells)
    return pl.DataFrame(columns)


def _as_shown(
    cells: pl.Series, numbers: pl.Series, formats: pl.DataFrame, cells_as: Callable[[fastexcel.DType], pl.DataFrame]
) -> pl.Series:
    """A column as the spreadsheet would write it in a CSV file, but with every digit."""
    name, cells, shown, seconds = cells.name, cells.cast(pl.String), formats["shown"], formats["seconds"]
    if (is_percent := (shown == Shown.PERCENT) & numbers.is_not_null()).any():
        cells = _percent_text(numbers).zip_with(is_percent, cells)
    if (is_time := (shown == Shown.TIME) & cells.str.contains(_EARLY_MOMENT).fill_null(False)).any():
        seconds = (cells_as("duration")[name].dt.total_milliseconds() / 1000).zip_with(is_time, seconds)
    return _clock_text(seconds).fill_null(cells).set(shown == Shown.UNCALCULATED, None).alias(name)


def _percent_text(numbers: pl.Series) -> pl.Series:
    # A spreadsheet keeps 15 digits, and 100 times 0.07 is not quite 7.
    return _exact_text((100 * numbers).round_sig_figs(15)) + "%"


def _clock_text(seconds: pl.Series) -> pl.Series:
    size = (pl.first().abs() * 1e6).round().cast(pl.Int64, strict=False)
    hour = 3_600_000_000
    rest = (size % hour * 1000).cast(pl.Time).dt.to_string(":%M:%S%.f")
    sign = pl.when(pl.first() < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return seconds.to_frame().select(pl.concat_str(sign, size // hour, rest)).to_series()


def _doubtful(text: pl.Series) -> pl.Series:
    return text.cast(pl.String).str.contains(f"{AMBIGUOUS}|{_NOT_AS_A_NUMBER_IS_WRITTEN}").fill_null(False)


def _exact_text(numbers: pl.Series) -> pl.Series:
    text = numbers.cast(pl.String)
    if (numbers.floor() == numbers).any():
        text = text.str.strip_suffix(".0")
    # One more zero shows that the point in 1.234 is a decimal point.
    if (is_short := (numbers.abs() < 1000) & (numbers.round(3) == numbers)).any():
        text = (text + "0").zip_with((is_short & (numbers.round(2) != numbers)).fill_null(False), text)
    return text


def _merged(text: pl.Series, number: pl.Series) -> pl.Series:
    if text.null_count() == len(text):
        return text
    # A time of day or a duration is stored as a moment counted from the spreadsheet's day zero.
    if text.str.starts_with(_DAY_ZERO).any():
        parts = text.str.replace(_DAY_ZERO, "1900-01-00 ").str.extract_groups(r"^1900-01-(\d\d) (\d\d)(.*)").struct
        hours = 24 * parts[0].cast(pl.Int64) + parts[1].cast(pl.Int64)
        text = (hours.cast(pl.String) + parts[2]).fill_null(text).alias(text.name)
    exact = _exact_text(number.cast(pl.Float64))
    return exact.zip_with(number.is_not_null() & ~text.is_in(["true", "false"]), text).alias(text.name)
