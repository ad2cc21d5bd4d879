"""Telling the formats that have types of their own by how a file starts."""

import re
from pathlib import Path

from gpstudio.data.reading.options import ReadOptions
from gpstudio.data.reading.parquet import open_parquet
from gpstudio.data.reading.typed import TypedFrame
from gpstudio.data.reading.typed_formats import open_matlab, open_numpy, open_stata

_OPENERS = {
    rb"PAR1[\x15\x00]": open_parquet,
    rb"\x93NUMPY|PK\x03\x04.{26}[^\x00-\x1f]+\.npy": open_numpy,
    # Version 4 has no name, but starts with five small numbers and that of a variable.
    rb"MATLAB \d\.\d MAT-file|[\x00-\x34]\0\0\0.{8}[\0\1]\0\0\0[\x02-\x40]\0\0\0[A-Za-z]\w*\0": open_matlab,
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": open_stata,
}


def open_typed(path: Path, start: bytes, options: ReadOptions) -> TypedFrame | None:
    for signature, opener in _OPENERS.items():
        if re.match(signature, start, re.DOTALL):
            return opener(path, options)
    return None
