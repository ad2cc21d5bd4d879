"""Writing a file so that a crash or a full disk never costs the previous one."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gpstudio.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` in one step, once it is complete and on the disk."""
    destination = Path(os.path.realpath(path))  # write through a link, rather than over it
    draft = destination.parent / f".gpstudio-{secrets.token_hex(8)}.tmp"
    try:
        if destination.exists() and not (destination.is_file() and os.access(destination, os.W_OK)):
            raise InputError(f"{path} cannot be written: it is read-only or not an ordinary file.")
        with draft.open("xb") as file:
            with suppress(OSError):  # there is no previous file, or the disk keeps no permissions
                shutil.copymode(destination, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(destination)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def csv_encoding(texts: Iterable[str]) -> str:
    """Excel takes a file for UTF-8 only if it starts with a byte order mark. Plain ASCII needs none."""
    return "utf-8" if all(map(str.isascii, texts)) else "utf-8-sig"
