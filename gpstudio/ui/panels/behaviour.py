"""Where the selected model turns, changes sign or blows up, with a button to forbid each."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from gpstudio.charts.subject import Subject
from gpstudio.errors import InputError
from gpstudio.search.constraints.settings import Constraints
from gpstudio.search.settings import SearchSettings
from gpstudio.task.shapes import FINITE
from gpstudio.ui.background import ViewWork, with_engine
from gpstudio.ui.widgets import action, column, emptied, holding, label, link_button, row, show_text
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import listed, quoted

if TYPE_CHECKING:
    from gpstudio.analysis.behaviour import Quirk

Offers = list[tuple["Quirk", bool]]  # and whether a search could be held to its shape


class Behaviour(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._background = workspace, ViewWork(self)
        self._background.failed.connect(workspace.failed)
        self._shown: tuple[Offers, Constraints] | None = None
        self._rows = column(spacing=4)
        self.note = label(role="muted", wrap=True)
        self.setLayout(column(label("Behaviour", "heading"), self._rows, self.note, spacing=4))
        self.hide()

    def refresh(self) -> None:
        subject, project = self._workspace.subject, self._workspace.project
        if subject and subject.model and project:
            work = with_engine(partial(_offers, subject, project.settings))
            self._background.request(work, partial(self._show, subject.constraints, project.settings.constraints))
        else:
            self._background.cancel()
            self.hide()

    def _show(self, kept: Constraints, asked: Constraints, offers: Offers) -> None:
        if (offers, asked) != self._shown:  # a button must not vanish under the pointer at every snapshot
            self._shown = offers, asked
            emptied(self._rows)
            for quirk, can_forbid in offers:
                line = row(label(quirk.sentence, wrap=True))
                line.setStretch(0, 1)
                if _forbidding(quirk, asked) == asked:
                    line.addWidget(label("Forbidden in the next run", "muted"))
                elif can_forbid:
                    tip = f"Add the constraint {quoted(quirk.shape)}" + f" over {quirk.range}" * bool(quirk.range)
                    line.addWidget(button := link_button(action(self, "Forbid", partial(self._forbid, quirk), tip=tip)))
                    button.defaultAction().setParent(button)
                    button.setAccessibleName(tip)
                self._rows.addWidget(holding(line))
        where = f" over {listed(kept.ranges)}" if kept.ranges else " over the range of the data"
        proven = f"Proven{where}: {'; '.join(dict.fromkeys((*kept.shapes, FINITE)))}."
        plain = "" if offers else "No turn, change of sign or pole was found over the range of the data."
        show_text(self.note, proven if kept.has_shapes else plain)
        self.show()

    def _forbid(self, quirk: "Quirk") -> None:
        assert self._workspace.project
        settings = self._workspace.project.settings
        self._workspace.set_settings(settings.changed(constraints=_forbidding(quirk, settings.constraints)))
        self._workspace.news.emit(f"Added the constraint {quoted(quirk.shape)}. Press Run to search with it.")


def _forbidding(quirk: "Quirk", constraints: Constraints) -> Constraints:
    ranges = (*constraints.ranges, *filter(None, [quirk.range]))
    return constraints.changed(shapes=(*constraints.shapes, quirk.shape), ranges=ranges)


def _offers(subject: Subject, settings: SearchSettings) -> Offers:
    from gpstudio.analysis.behaviour import quirks_of
    from gpstudio.search.constraints.satisfiability import check_constraints, doubt_of_constraints

    def can_forbid(quirk: "Quirk") -> bool:
        try:
            changed = settings.changed(constraints=_forbidding(quirk, settings.constraints))
            check_constraints(subject.dataset, changed)
        except InputError:
            return False
        return not doubt_of_constraints(subject.dataset, changed.constraints.changed(shapes=[quirk.shape]))

    assert subject.model
    return [
        (one, can_forbid(one)) for one in quirks_of(subject.model.tree, subject.dataset, subject.constraints.ranges)
    ]
