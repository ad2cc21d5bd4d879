"""Where work is written, so that it never takes the place of other work."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.files import is_same_file, replacing, unused_name
from gpstudio.project.project import Project
from gpstudio.project.storage import is_project_file, write_project

_HASH = "sha256"


@dataclass(frozen=True)
class KnownFile:
    """A project's file, as this window or command last saw it."""

    path: Path
    digest: str | None = None  # of its content; None if there was none
    holds_another_project: bool = False  # which the first save keeps under a new name

    @classmethod
    def at(cls, path: Path, holds_another_project: bool = False) -> Self:
        """Call this before opening it, so that a change in between counts as one."""
        return cls(path, _digest(path), holds_another_project)

    def save(self, project: Project) -> "SaveOutcome":
        """If somebody else has saved there since, their version stays and this one gets a new name."""
        path, note = self.path, ""

        def place(destination: Path) -> Path:
            nonlocal path, note
            if not (destination.exists() and destination.stat().st_size):
                return destination
            if self.digest is None or _digest(destination) != self.digest:
                destination = unused_name(destination)
                path = self._as_typed(destination)
                note = (
                    f"{self.path} has been changed by another window or program, so both versions are kept. "
                    f"This one is now {path}."
                )
            elif self.holds_another_project:
                kept = destination.rename(unused_name(destination.with_stem(f"{destination.stem}-old")))
                note = f"{self.path} held another project, which is kept as {self._as_typed(kept)}."
            return destination

        with replacing(self.path, place) as file:
            write_project(project, file, self.path.name)
            file.seek(0)
            digest = hashlib.file_digest(file, _HASH).hexdigest()
        return SaveOutcome(KnownFile(path, digest), note)

    def _as_typed(self, neighbour: Path) -> Path:
        return neighbour if self.path.is_symlink() else self.path.with_name(neighbour.name)


class SaveOutcome(NamedTuple):
    file: KnownFile  # for the next save
    note: str  # for the user, if either version got a new name


def check_export_path(path: Path, tables: Iterable[Table | Path]) -> None:
    """Refuse to write an export over a project, or over one of the tables that it was made from."""
    target = Path(os.path.realpath(path))
    if is_project_file(path) or is_project_file(target):
        raise InputError(f"{path.name} is a project's name. Give the export another.")
    if any(_is_file_of(table, path) or _is_file_of(table, target) for table in tables):
        raise InputError(f"{path.name} is the table that this came from, so it is left as it is. Choose another name.")


def _is_file_of(table: Table | Path, path: Path) -> bool:
    if isinstance(table, Path):
        return is_same_file(table, path)
    if table.origin and isinstance(source := table.origin[0], Path):
        return is_same_file(source, path)
    return is_same_file(path.parent / table.name, path)  # a saved project knows only the name


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, _HASH).hexdigest()
    return None
