"""A file's bytes as text."""

import io
from itertools import islice

import chardet

from gpstudio.data.table import Note
from gpstudio.errors import InputError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_CODE_PAGES = [*(f"cp125{last}" for last in range(7)), "cp932", "cp949", "gb18030"]  # Big5 would claim “Länge (µm)”
_WESTERN = "Windows-1252"
_LEAST_CONFIDENCE = 0.03  # a lone sign, as in g/cm³, is a letter in some other code page
_TELLING_LINES = 1_000


def decode(content: bytes, encoding: str | None) -> tuple[str, list[Note]]:
    chosen = encoding or _likely_encoding(content)
    guessed = encoding is None and not chosen.lower().startswith("utf")
    try:
        text = content.decode(chosen, "replace" if guessed else "strict")
    except UnicodeError:
        raise InputError(f"It is not text in the encoding {chosen}. It may be cut short, or a binary file.") from None
    return text, [Note(f"Read as {chosen} text. If labels look wrong, choose the encoding.")] * guessed


def _likely_encoding(content: bytes) -> str:
    # Rows of numbers are the same in every code page, and would drown the few words that tell them apart.
    telling = (line for line in io.BytesIO(content) if not line.isascii() or 0 in line)
    guess = chardet.detect(b"".join(islice(telling, _TELLING_LINES)), include_encodings=_UNICODE + _CODE_PAGES)
    return guess["encoding"] if guess["encoding"] and guess["confidence"] >= _LEAST_CONFIDENCE else _WESTERN
