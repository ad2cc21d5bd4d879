"""What a workbook must pass before its reader sees it.

The reader is native code that believes what a file says of its size. Where it cannot have the memory for that, it ends
the whole program, and on XML that stops short it can loop for ever.
"""

import io
import re
import zipfile
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.parsers import expat

import fastexcel

from gpstudio.data.reading.limits import check_bytes, check_shape
from gpstudio.data.reading.trial import survives
from gpstudio.errors import InputError

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_STATED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})([0-9]{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Za-z]+)([0-9]{1,12})"[^>/]*>')
_RUN_OF_SPACES = re.compile(rb'text:c="[0-9]{6}')
# Looking at every cell of a larger sheet would slow its import by a third, so the rest goes by the stated corner.
_BYTES_SEARCHED = 8_000_000
_MOST_CELLS_OF_A_SPARSE_SHEET = 20_000_000
# An old workbook is read whole. A full sheet of 65,536 rows by 256 columns takes half of this, however few are filled.
_MEMORY_FOR_XLS = 2**30
_MEMORY_FOR_EACH_BYTE = 50


class DamagedWorkbookError(Exception):
    pass


def check_workbook(content: bytes) -> None:
    if content.startswith(b"PK"):
        _check_archive(content)
    else:
        _check_xls(content)


def _check_archive(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise InputError("It is a zip archive, not a workbook. Unpack it, and open the table inside.")
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in filter(_SHEET.fullmatch, names):
            with archive.open(name) as sheet:
                _check_extent(sheet.read(_BYTES_SEARCHED), archive.getinfo(name).file_size)
        for name in {"content.xml", "META-INF/manifest.xml"}.intersection(names):
            _check_open_document(archive.read(name))


def _check_extent(start: bytes, size: int) -> None:
    """The reader holds every cell of the rectangle around those that are filled."""
    if corner := _STATED_CORNER.search(start, 0, 4096):
        check_shape(int(corner[2]), column_number(corner[1]))
    if cells := _FILLED_CELL.findall(start):
        rows = max(map(int, set(map(itemgetter(1), cells))))
        last_column = max(
            map(bytes.upper, set(map(itemgetter(0), cells))), key=lambda letters: (len(letters), letters)
        )[:8]
        if rows * column_number(last_column) > max(_MOST_CELLS_OF_A_SPARSE_SHEET, size):
            raise InputError(
                f"A sheet is nearly empty, but reaches to row {rows:,} and column {last_column.decode()}. "
                "Delete the stray cells that lie far from the table."
            )


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_open_document(xml: bytes) -> None:
    try:
        expat.ParserCreate("utf-8").Parse(xml, True)
    except expat.ExpatError as error:
        raise DamagedWorkbookError from error
    if _RUN_OF_SPACES.search(xml):
        raise DamagedWorkbookError


def _check_xls(content: bytes) -> None:
    """This format has no checksum, so one wrong byte can ask for terabytes."""
    with TemporaryDirectory() as folder:
        # The reader goes by the suffix, which the user's file may lack.
        (copy := Path(folder, "trial.xls")).write_bytes(content)
        if not survives(fastexcel.read_excel, copy, _MEMORY_FOR_XLS + _MEMORY_FOR_EACH_BYTE * len(content)):
            raise DamagedWorkbookError
