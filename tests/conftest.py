"""Set-up for all tests. What a machine lacks is skipped with its reason, except in CI, where it fails."""

import os
import shutil

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in the product; idle threads would spin on the other core
os.environ["PYTEST_QT_API"] = "pyside6"

IN_CI = bool(os.environ.get("CI"))

try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    if IN_CI:
        raise
    QT_PROBLEM = f"Qt needs a system library that is missing: {error}"
else:
    QT_PROBLEM = None
    pytest_plugins = ["pytestqt.plugin"]


def pytest_ignore_collect(collection_path):
    return (QT_PROBLEM is not None and collection_path.parts[-2:] == ("tests", "ui")) or None


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"SKIPPED tests/ui: {QT_PROBLEM}", yellow=True)


@pytest.fixture(scope="session")
def program():
    """Finds an outside program by name."""

    def find(name):
        if (path := shutil.which(name)) is None:
            (pytest.fail if IN_CI else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture
def early_looks(monkeypatch):
    """A search with no limit settles in a sixty-fourth of its usual time."""
    monkeypatch.setattr("gpstudio.search.settling._FIRST_LOOK", 1024)
