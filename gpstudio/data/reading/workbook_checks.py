"""What a workbook must pass before its reader sees it.

The reader is native code that believes what a file says of its size. Where it cannot have the memory for that, it ends
the whole program, and on XML that stops short it can loop for ever.
"""

import io
import re
import struct
import zipfile
from xml.parsers import expat

import olefile

from gpstudio.data.reading.limits import check_bytes, check_shape
from gpstudio.errors import InputError

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_STATED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})([0-9]{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Za-z]+)([0-9]{1,12})"[^>/]*>')
_RUN_OF_SPACES = re.compile(rb'text:c="[0-9]{6}')
# Looking at every cell of a larger sheet would slow its import by a third, so the rest goes by the stated corner.
_BYTES_SEARCHED = 8_000_000
_MOST_CELLS_OF_A_SPARSE_SHEET = 20_000_000

# Of the old format: its records that give a sheet's size, count its texts, or start with a cell's row and column.
_DIMENSIONS, _SHARED_TEXTS, _CELLS = 0x200, 0xFC, (0x6, 0xBD, 0xFD, 0x203, 0x204, 0x205, 0x27E)
_XLS_ROWS, _XLS_COLUMNS = 65_536, 256


class DamagedWorkbookError(Exception):
    pass


def check_workbook(content: bytes) -> None:
    if content.startswith(b"PK"):
        _check_archive(content)
    else:
        try:
            _check_xls(content)
        except (OSError, ValueError, OverflowError, LookupError, struct.error) as error:
            raise DamagedWorkbookError from error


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
        check_shape(int(corner[2]), _column_number(corner[1]))
    if cells := _FILLED_CELL.findall(start):
        rows = max(int(row) for _, row in cells)
        last_column = max({letters.upper() for letters, _ in cells}, key=lambda letters: (len(letters), letters))[:8]
        if rows * _column_number(last_column) > max(_MOST_CELLS_OF_A_SPARSE_SHEET, size):
            raise InputError(
                f"A sheet is nearly empty, but reaches to row {rows:,} and column {last_column.decode()}. "
                "Delete the stray cells that lie far from the table."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_open_document(xml: bytes) -> None:
    try:
        expat.ParserCreate().Parse(xml, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise DamagedWorkbookError from error
    if _RUN_OF_SPACES.search(xml):
        raise DamagedWorkbookError


def _check_xls(content: bytes) -> None:
    """This format has no checksum, so one wrong byte can ask for terabytes."""
    with olefile.OleFileIO(io.BytesIO(content)) as container:
        stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    at = 0
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        at += 4
        if kind in _CELLS:
            is_possible = struct.unpack_from("<HH", stream, at)[1] < _XLS_COLUMNS
        elif kind == _DIMENSIONS:
            top, bottom, left, right = struct.unpack_from("<IIHH" if length == 14 else "<HHHH", stream, at)
            is_possible = not (bottom and right) or (top < bottom <= _XLS_ROWS + 1 and left < right <= _XLS_COLUMNS + 1)
        else:
            is_possible = kind != _SHARED_TEXTS or struct.unpack_from("<II", stream, at)[1] <= len(stream)
        if not is_possible:
            raise DamagedWorkbookError
        at += length
