"""What the window remembers between starts."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, QSettings, Qt

_MOST_RECENT = 10


class Preferences:
    def __init__(self, folder: Path | None = None) -> None:
        """With a folder, everything is kept there rather than in the user's own folders."""
        self.autosave_folder = folder and folder / "autosave"
        folder = folder or platformdirs.user_config_path("gpstudio", appauthor=False)
        self._stored = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def recent_projects(self) -> list[Path]:
        names = self._stored.value("recent", [], type=list)
        assert isinstance(names, list)
        return [path for name in names if (path := Path(str(name))).is_file()]

    def remember_project(self, path: Path) -> None:
        paths = list(dict.fromkeys([path.resolve(), *self.recent_projects()]))
        self._store("recent", [str(path) for path in paths[:_MOST_RECENT]])

    def colour_scheme(self) -> Qt.ColorScheme:
        return Qt.ColorScheme.__members__.get(str(self._stored.value("scheme")), Qt.ColorScheme.Unknown)

    def remember_colour_scheme(self, scheme: Qt.ColorScheme) -> None:
        self._store("scheme", scheme.name)

    def layout(self, name: str) -> QByteArray:
        """Empty if nothing is remembered, which Qt's `restore` methods ignore."""
        state = self._stored.value(f"layout/{name}")
        return state if isinstance(state, QByteArray) else QByteArray()

    def remember_layout(self, name: str, state: QByteArray) -> None:
        self._store(f"layout/{name}", state)

    def _store(self, key: str, value: object) -> None:
        self._stored.setValue(key, value)
        self._stored.sync()
