"""A file's bytes as text."""

import chardet

from gpstudio.data.table import Note
from gpstudio.errors import InputError

# A table has too few words to tell code pages apart: the ³ of g/cm³ is a letter in most of them.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_ENCODINGS = [*_UNICODE, "cp1252"]


def decode(content: bytes, encoding: str | None) -> tuple[str, list[Note]]:
    most = 200_000 if content.isascii() else len(content)  # the only accent may be in the last row
    chosen = encoding or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=most)["encoding"]
    if chosen is None:
        raise InputError("It is a binary file, not a table.")
    guessed = encoding is None and "1252" in chosen
    try:
        text = content.decode(chosen, "replace" if guessed else "strict")
    except UnicodeError:
        raise InputError(f"It is not text in the encoding {chosen}. It may be cut short, or a binary file.") from None
    return text, [
        Note("Read as Western European text. If labels look wrong, choose the encoding.", option="encoding")
    ] * guessed
