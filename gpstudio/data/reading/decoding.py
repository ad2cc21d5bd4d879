"""A file's bytes as text."""

import locale

import chardet

from gpstudio.data.table import Note
from gpstudio.errors import InputError

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def decode(content: bytes, encoding: str | None) -> tuple[str, list[Note]]:
    # A table has too few words to tell code pages apart: the ³ of g/cm³ is a letter in most of them. So, as in Excel,
    # text that is not Unicode is in this computer's own.
    code_page = own if (own := locale.getencoding()).startswith(("cp12", "cp9")) else "cp1252"
    most = 200_000 if content.isascii() else len(content)  # the only accent may be in the last row
    chosen = (
        encoding
        or chardet.detect(
            content, include_encodings=[*_UNICODE, code_page], no_match_encoding=code_page, max_bytes=most
        )["encoding"]
    )
    if chosen is None:
        raise InputError("It is a binary file, not a table.")
    guessed = encoding is None and not chosen.lower().startswith(("utf", "ascii"))
    try:
        text = content.decode(chosen, "replace" if guessed else "strict")
    except UnicodeError:
        raise InputError(f"It is not text in the encoding {chosen}. It may be cut short, or a binary file.") from None
    return text, [
        Note(f"Read as {chosen} text. If labels look wrong, choose the encoding.", option="encoding")
    ] * guessed
