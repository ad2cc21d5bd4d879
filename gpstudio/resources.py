"""The one place that knows where the files of resources/ and the manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def resource_path(*parts: str) -> Path:
    """A wheel and a bundle hold the folder as gpstudio/_resources; in a checkout it stands beside the package."""
    installed = _PACKAGE / "_resources"
    return (installed if installed.is_dir() else _PACKAGE.parent / "resources").joinpath(*parts)


def manual_folder() -> Path:
    """Where README.md and docs/ are."""
    installed = _PACKAGE / "_manual"
    return installed if installed.is_dir() else _PACKAGE.parent
