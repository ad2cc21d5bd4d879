import itertools
import xml.etree.ElementTree as ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent

from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Call, Variable, walk_with_paths
from gpstudio.ui import pictures
from gpstudio.ui.tree.layout import centres
from gpstudio.ui.tree.view import TreeView

TREES = st.recursive(
    st.text("abc", min_size=1, max_size=9).map(Variable),
    lambda children: st.lists(children, min_size=1, max_size=3).map(lambda arguments: Call("f", tuple(arguments))),
    max_leaves=25,
)


@given(TREES)
@settings(max_examples=60, derandomize=True, database=None, deadline=None)
def test_layout_keeps_order_leaves_gaps_and_centres_parents(tree):
    nodes = dict(walk_with_paths(tree))
    widths = {path: 10.0 * len(getattr(node, "name", "f")) for path, node in nodes.items()}
    x = centres(tree, widths, gap=4)
    for _, level in itertools.groupby(sorted(nodes, key=lambda path: (len(path), path)), len):
        for left, right in itertools.pairwise(level):
            assert x[right] - x[left] >= (widths[left] + widths[right]) / 2 + 4 - 1e-9
    for path, node in nodes.items():
        if isinstance(node, Call):
            assert x[path] == pytest.approx((x[(*path, 0)] + x[(*path, len(node.arguments) - 1)]) / 2)


@pytest.fixture
def view(qtbot):
    view = TreeView()
    qtbot.addWidget(view)
    view.resize(400, 300)
    view.show()
    view.show_tree(parse_formula("2.5*exp(-k*t) + sin(w*t)"))
    return view


def shows_everything(view):
    return all(view.viewport().rect().contains(view.mapFromScene(box).boundingRect()) for box in view.boxes.values())


def test_it_fits_the_tree_then_zooms_and_pans(view, qtbot):
    assert shows_everything(view)
    middle = QPointF(200, 150)
    no_buttons = (Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    view.wheelEvent(QWheelEvent(middle, middle, QPoint(), QPoint(0, 600), *no_buttons))
    assert not shows_everything(view)
    before = view.mapFromScene(view.boxes[()].center())
    qtbot.mousePress(view.viewport(), Qt.LeftButton, pos=QPoint(5, 5))
    qtbot.mouseMove(view.viewport(), QPoint(45, 35))
    qtbot.mouseRelease(view.viewport(), Qt.LeftButton, pos=QPoint(45, 35))
    assert view.mapFromScene(view.boxes[()].center()) - before == QPoint(40, 30)
    qtbot.keyClick(view, Qt.Key_0)
    assert shows_everything(view)


def test_the_keyboard_walks_to_a_node_and_activates_it(view, qtbot):
    for key in (Qt.Key_Down, Qt.Key_Down, Qt.Key_Right, Qt.Key_Down):
        qtbot.keyClick(view, key)
    with qtbot.waitSignal(view.node_activated) as activation:
        qtbot.keyClick(view, Qt.Key_Return)
    assert view.nodes[tuple(activation.args[0])] == parse_formula("w*t")


def test_pictures_hold_the_whole_tree_whatever_the_zoom(view):
    view.zoom(4)
    words = "".join(ElementTree.fromstring(pictures.as_svg(view)).itertext()).split()
    assert {"2.5", "exp", "sin", "k", "w"} <= set(words)
    assert QImage.fromData(pictures.as_png(view)).width() > 3 * view.picture_size().width()


def test_a_picture_never_replaces_a_table(view, tmp_path, monkeypatch):
    (table := tmp_path / "data.csv").write_text("x,y\n1,2\n")
    monkeypatch.setattr(pictures, "ask_where_to_save", lambda *_: table)
    with pytest.raises(InputError, match="not a picture's name"):
        pictures.ask_and_save(view, view, "tree")
    assert table.read_text() == "x,y\n1,2\n"
