"""The project's data as the next run would see it, worked out in the background."""

from PySide6.QtCore import QObject, Signal

from gpstudio.data.table import Table
from gpstudio.task.dataset import Dataset
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe
from gpstudio.ui.background import Background


class Preparation(QObject):
    settled = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ready: list[Dataset] = []  # one for each equation; none until they are made, or if they cannot be
        self._error: Exception | None = None
        self._background = Background(self)
        self._background.failed.connect(lambda error: self._settle([], error))

    def begin(self, table: Table, recipe: Recipe) -> None:
        self.ready, self._error = [], None
        self._background.request(lambda: [build_dataset(table, one) for one in recipe.equations], self._settle)

    def wait(self) -> list[Dataset]:
        """Raises what is wrong with the data, if anything is."""
        self._background.wait()
        if self._error:
            raise self._error
        return self.ready

    def _settle(self, datasets: list[Dataset], error: Exception | None = None) -> None:
        self.ready, self._error = datasets, error
        self.settled.emit()
