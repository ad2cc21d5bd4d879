"""What an exporter is handed."""

from dataclasses import dataclass, field

from gpstudio.data.dataset import Dataset
from gpstudio.search.results import Model, Snapshot
from gpstudio.search.settings import SearchSettings


@dataclass(frozen=True)
class Selection:
    """The models to export, and the run that they came from. `Project.selection` builds one."""

    dataset: Dataset
    chosen: Model
    models: tuple[Model, ...]  # every model of the run, the chosen one among them
    everything: bool = False  # export them all, rather than the chosen one alone
    snapshot: Snapshot = field(default_factory=Snapshot)
    settings: SearchSettings = field(default_factory=SearchSettings.checked)
    source: str = ""  # the table's name

    @property
    def exported(self) -> tuple[Model, ...]:
        """The chosen model comes first."""
        others = (model for model in self.models if self.everything and model != self.chosen)
        return (self.chosen, *others)
