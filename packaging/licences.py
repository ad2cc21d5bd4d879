"""The licences of whatever the bundle holds, gathered from the packages that its files came from."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

from places import POLARS, ROOT
from pruning import Entry, is_from_the_system

_LICENCE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
_NOTICES = ROOT / "packaging" / "notices"
_IN_THE_NOTICES = {"latex2mathml", "pyside6_essentials", "shiboken6"}  # their wheels hold no licence


def gather(entries: Iterable[Entry], folder: Path) -> None:
    """Fill the folder with one folder a library, and a list of them."""
    entries = list(entries)
    sources = {Path(source) for _, source, _ in entries if source}
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_NOTICES, folder)
    _copy([_licence_of_python()], folder / "Python")
    lines = [f"Python {sys.version.split()[0]}: PSF-2.0"]
    for package in _packages_of(sources):
        if package.name.lower() not in _IN_THE_NOTICES:
            _copy(_licences_of(package), folder / package.name)
        lines.append(f"{package.name} {package.version}: {_licence_name(package)}")
    for name in sorted({_debian_package(entry[1]) for entry in entries if is_from_the_system(entry)}):
        _copy([Path("/usr/share/doc", name, "copyright")], folder / name)
        lines.append(f"{name}: see its folder")
    introduction = (_NOTICES / "README.txt").read_text(encoding="utf-8")
    (folder / "README.txt").write_text("\n".join([introduction, *lines, ""]), encoding="utf-8")


def _packages_of(sources: set[Path]) -> list[Distribution]:
    found = {
        package.name.lower(): package
        for package in (*distributions(), *distributions(path=[str(POLARS)]))
        if any(Path(str(file.locate())) in sources for file in package.files or [])
    }
    found["pyinstaller"] = distribution("pyinstaller")  # its boot loader is the program
    found.pop("gpstudio", None)
    return [found[name] for name in sorted(found)]


def _licences_of(package: Distribution) -> list[Path]:
    files = [
        Path(str(file.locate()))
        for file in package.files or []
        if _LICENCE_NAME.search(str(file)) and file.suffix not in (".py", ".pyc", ".pyi")
    ]
    if not files:
        sys.exit(f"{package.name} comes with no licence. Put its text in {_NOTICES}, and name it in _IN_THE_NOTICES.")
    return files


def _licence_name(package: Distribution) -> str:
    metadata = package.metadata
    classified = [line.split(" :: ")[-1] for line in metadata.get_all("Classifier", []) if line.startswith("License")]
    stated = metadata.get_all("License-Expression") or classified or metadata.get_all("License") or ["see its folder"]
    return ", ".join(line.splitlines()[0] for line in stated)


def _licence_of_python() -> Path:
    return Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"), "LICENSE.txt")


def _debian_package(library: str) -> str:
    owner = subprocess.check_output(["dpkg-query", "--search", f"*/{Path(library).resolve().name}"], text=True)
    return owner.split(":")[0]


def _copy(files: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, file in enumerate(files):
        shutil.copyfile(file, folder / (f"{number}-{file.name}" if (folder / file.name).exists() else file.name))
