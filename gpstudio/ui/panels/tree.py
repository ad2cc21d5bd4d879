"""The selected model as a tree."""

from gpstudio.expression.tree import Path
from gpstudio.ui.panels.panel import Panel
from gpstudio.ui.panels.simplified import SimplifiedForm
from gpstudio.ui.tree.view import TreeView
from gpstudio.ui.widgets import action
from gpstudio.ui.workspace import Workspace


class TreePanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Tree")
        self.view = TreeView()
        self.view.message = "The selected model's tree will appear here."
        zooms = [
            action(self, "Zoom in\t+", lambda: self.view.zoom(1.25), "magnify-plus-outline"),
            action(self, "Zoom out\t-", lambda: self.view.zoom(0.8), "magnify-minus-outline"),
        ]
        self.arrange(self.view, SimplifiedForm(workspace), controls=[self.picture_button(self.view, *zooms)])
        self.view.pointed.connect(self._point_at)
        self.observe(workspace.selection_changed)

    def refresh(self) -> None:
        model = self.workspace.selected
        self.view.show_tree(model.tree if model else None, model.digits if model else 0)

    def _point_at(self, path: Path | None) -> None:
        self.workspace.part_pointed.emit(None if path is None else self.view.nodes[tuple(path)])
