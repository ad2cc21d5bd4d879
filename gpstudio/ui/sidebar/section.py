"""A titled part of the sidebar that folds away."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy, QToolButton, QWidget

from gpstudio.ui import theme
from gpstudio.ui.widgets import column, holding


class Section(QFrame):
    def __init__(self, title: str, content: QWidget, opened: bool = True) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.header = QToolButton()
        self.header.setProperty("role", "section")
        self.header.setText(title)
        self.header.setAccessibleName(f"{title} section")
        self.header.setCheckable(True)
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.header.setChecked(opened)
        self.header.toggled.connect(self._fold)
        inset = column(content)
        inset.setContentsMargins(6, 0, 6, 6)
        self._body = holding(inset)
        layout = column(self.header, self._body, spacing=2)
        layout.setContentsMargins(4, 4, 4, 4)
        # Else the content is squeezed to nothing for a moment as it unfolds, until the sidebar has made room.
        layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self.setLayout(layout)
        self._fold(opened)

    def _fold(self, opened: bool) -> None:
        self.header.setIcon(theme.icon("chevron-down" if opened else "chevron-right", "muted"))
        self._body.setVisible(opened)
