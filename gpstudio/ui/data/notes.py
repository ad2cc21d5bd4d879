"""What was understood, left out or retyped, with the warnings first."""

import html
import math
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTextBrowser

from gpstudio.data.table import Note
from gpstudio.ui import theme


class Notes(QTextBrowser):
    """As tall as its text, up to a number of lines, and hidden while it has none."""

    codes_refused = Signal()  # the user wants what was taken for missing kept as it is written

    def __init__(self, most_lines: int) -> None:
        super().__init__()
        self.setAccessibleName("Notes on the data")
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { background: transparent; }")
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(0)
        self._notes: Sequence[Note] = ()
        self._most_lines = most_lines
        self._can_undo = False
        self.setOpenLinks(False)
        self.anchorClicked.connect(lambda link: self.codes_refused.emit())
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        theme.current().changed.connect(self._write)
        self.hide()

    def show_notes(self, notes: Sequence[Note], can_read_again: bool = False) -> None:
        self._notes = sorted(notes, key=lambda note: (not note.warning, note.option != "missing_codes"))
        self._can_undo = can_read_again
        self.setVisible(bool(notes))
        self._write()

    def _write(self) -> None:
        colours = theme.colours()
        undo = f' <a href="#keep" style="color: {colours.accent}">Keep as written</a>' * self._can_undo
        self.setHtml(
            "".join(
                f'<p style="margin: 0; color: {colours.warning if note.warning else colours.muted}">'
                f"{'⚠ ' * note.warning}{html.escape(note.text)}{undo * (note.option == 'missing_codes')}</p>"
                for note in self._notes
            )
        )

    def _fit(self) -> None:
        """A whole number of lines, so that none is cut through."""
        first = self.document().firstBlock().layout()
        line = first.lineAt(0).height() if first.lineCount() else self.fontMetrics().height()
        self.setFixedHeight(math.ceil(min(self._most_lines * line, self.document().size().height())))
