"""Copies of unsaved work, which outlive a crash.

Each open project has a folder of its own, and holds a lock in it. The system frees the lock when the process ends,
however it ends, so a copy whose lock is free has lost its owner.
"""

import json
import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout
from pydantic import BaseModel

from gpstudio.errors import InputError
from gpstudio.files import replacing, sync_folder
from gpstudio.project.project import Project
from gpstudio.project.saving import KnownFile
from gpstudio.project.storage import load_project, save_project

_COPY = "copy.gpstudio"
_NOTE = "about.json"


class _Note(BaseModel):
    name: str
    original: Path | None
    digest: str | None = None  # of the original, as this work last saw it


def default_folder() -> Path:
    return platformdirs.user_state_path("gpstudio", appauthor=False) / "autosave"


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "owner.lock", blocking=False, thread_local=False)


class Autosave:
    """One window's safety copy. Call it from one thread at a time."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = (folder or default_folder()) / secrets.token_hex(8)
        self._lock: FileLock | None = None

    def save(self, project: Project, original: KnownFile | None = None) -> None:
        """`original` is the project's own file, if it has one. From a background thread, pass `project.copy()`."""
        try:
            if self._lock is None:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = _lock(self._folder)
                lock.acquire()
                self._lock = lock
                sync_folder(self._folder.parent)
        except OSError as error:
            raise InputError(f"The safety copy cannot be written to {self._folder}: {error.strerror}.") from None
        note = _Note(name=project.table.name, original=None)
        if original:
            note = _Note(name=original.path.name, original=original.path.absolute(), digest=original.digest)
        # An older copy must never be taken for the heir of a newer save, so a note is renewed only after its copy.
        if not (self._folder / _NOTE).exists():
            self._write(note)
        save_project(project, self._folder / _COPY)
        self._write(note)

    def _write(self, note: _Note) -> None:
        with replacing(self._folder / _NOTE) as file:
            # Unlike Pydantic, json takes a file name that is not valid text.
            file.write(json.dumps(note.model_dump(), default=str).encode())

    def discard(self) -> None:
        """Call when the work has been saved or given up. A later `save` starts a new copy."""
        if self._lock:
            (self._folder / _COPY).unlink(missing_ok=True)
            self._lock.release()
            self._lock = None
            shutil.rmtree(self._folder, ignore_errors=True)


@dataclass(frozen=True)
class Recovery:
    """Work that was open when the program last ended abruptly."""

    name: str
    original: KnownFile | None
    saved_at: datetime
    folder: Path

    def load(self) -> Project:
        return load_project(self.folder / _COPY)

    def discard(self) -> None:
        """Call once the recovered work is saved or autosaved again, or the user declines it."""
        shutil.rmtree(self.folder, ignore_errors=True)


def recoveries(folder: Path | None = None) -> list[Recovery]:
    """The copies that no running window owns, newest first. What is left of one that was never finished is removed."""
    found = []
    for own in (folder or default_folder()).glob("*/"):
        try:
            # A window's folder is empty only for the moment before it takes its lock.
            if not any(own.iterdir()):
                continue
            with _lock(own):
                if not (own / _COPY).exists():
                    shutil.rmtree(own, ignore_errors=True)
                    continue
                saved_at = datetime.fromtimestamp((own / _COPY).stat().st_mtime)
                note = _Note.model_validate(json.loads((own / _NOTE).read_bytes()))
        except (Timeout, OSError, ValueError):
            continue
        original = KnownFile(note.original, note.digest) if note.original else None
        found.append(Recovery(note.name, original, saved_at, own))
    return sorted(found, key=lambda recovery: recovery.saved_at, reverse=True)
