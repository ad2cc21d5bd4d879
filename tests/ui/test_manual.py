from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument

from gpstudio.resources import manual_folder
from gpstudio.ui import theme
from gpstudio.ui.manual import Manual

FILLER = "Filler.\n\n" * 200


@pytest.fixture
def manual(qtbot, tmp_path):
    folder = tmp_path / "Zoë Ü #1"
    (folder / "docs" / "images").mkdir(parents=True)
    picture = QImage(2000, 500, QImage.Format_RGB32)
    picture.fill(Qt.red)
    assert picture.save(str(folder / "docs" / "images" / "wide.png"))
    for name, text in {
        "README.md": "# Front\n\n[To the depths](docs/apples.md#deep-down)\n\n[Z](docs/zebras.md) [A](docs/apples.md)",
        "docs/apples.md": f"# Apples\n\n{FILLER}## Deep, `down`\n\n[Stripes](zebras.md) on a <b>tag</b>\n\n{FILLER}",
        "docs/zebras.md": "# Zebras\n\n![Wide](images/wide.png)\n\n[Home](../README.md) has stripes, stripes",
        "docs/added.md": "# Just added\n",
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    qtbot.addWidget(manual := Manual(None, folder))
    manual.show()
    return manual


def click_link(qtbot, manual, text):
    cursor = manual.view.document().find(text)
    cursor.setPosition(cursor.selectionStart() + 1)
    point = manual.view.cursorRect(cursor).center() + QPoint(1, 0)
    assert manual.view.viewport().rect().contains(point)
    qtbot.mouseClick(manual.view.viewport(), Qt.LeftButton, pos=point)


def shown(manual):
    title = manual.contents.currentItem().text()
    assert manual.view.toPlainText().startswith(title)
    return title


def listed(manual):
    return [page.title for index, page in enumerate(manual.pages) if not manual.contents.isRowHidden(index)]


def formats(manual):
    return [each.toCharFormat() for each in manual.view.document().allFormats() if each.isCharFormat()]


def test_f1_opens_one_manual_at_the_readme(qtbot, user):
    for _ in range(2):
        user.window.activateWindow()
        qtbot.waitUntil(user.window.isActiveWindow)
        qtbot.keyClick(user.window, Qt.Key_F1)
        (manual,) = user.window.findChildren(Manual)
        assert manual.isVisible()
        assert shown(manual) == "GP Studio"
        manual.close()


def test_pages_follow_the_readmes_table_and_new_ones_come_last(manual):
    assert listed(manual) == ["Front", "Zebras", "Apples", "Just added"]


def test_links_lead_to_pages_and_headings_and_back(qtbot, manual):
    click_link(qtbot, manual, "To the depths")
    assert shown(manual) == "Apples"
    assert "<b>tag</b>" in manual.view.toPlainText()
    click_link(qtbot, manual, "Stripes")  # in view only if the link scrolled to its heading
    assert shown(manual) == "Zebras"
    click_link(qtbot, manual, "Home")
    assert shown(manual) == "Front"
    manual.back.trigger()
    manual.back.trigger()
    assert shown(manual) == "Apples"
    manual.forward.trigger()
    assert shown(manual) == "Zebras"


@pytest.mark.parametrize("width", [600, 1080])
def test_a_wide_picture_is_drawn_and_fits(qtbot, manual, width):
    manual.resize(width, 600)
    manual.contents.setCurrentRow(1)
    assert manual.view.viewport().grab().toImage().pixelColor(100, 110) == Qt.red
    assert manual.view.horizontalScrollBar().maximum() == 0


def test_finding_lists_the_pages_and_steps_through_them(qtbot, manual):
    qtbot.keyClicks(manual.words, "STRIPES")
    assert listed(manual) == ["Zebras", "Apples"]
    visits = []
    for _ in range(4):
        qtbot.keyClick(manual.words, Qt.Key_Return)
        visits.append((shown(manual), manual.view.textCursor().selectedText()))
    assert visits == [("Zebras", "stripes"), ("Zebras", "stripes"), ("Apples", "Stripes"), ("Zebras", "stripes")]


def test_links_follow_the_theme(manual):
    try:
        theme.current().choose(Qt.ColorScheme.Dark)
        cursor = manual.view.document().find("To the depths")
        assert cursor.charFormat().foreground().color().name() == theme.DARK.accent
    finally:
        theme.current().choose(Qt.ColorScheme.Unknown)


def test_every_link_and_picture_of_the_real_manual_is_there(qtbot):
    qtbot.addWidget(manual := Manual(None, manual_folder()))
    anchors, links, pictures = set(), set(), 0
    for index, page in enumerate(manual.pages):
        manual.contents.setCurrentRow(index)
        anchors.add((page.path, ""))
        for each in formats(manual):
            anchors.update((page.path, name) for name in each.anchorNames())
            if each.anchorHref() and (target := page.url.resolved(QUrl(each.anchorHref()))).isLocalFile():
                links.add((Path(target.toLocalFile()), target.fragment()))
            if each.isImageFormat():
                name = QUrl(each.toImageFormat().name())
                assert not manual.view.document().resource(QTextDocument.ImageResource, name).isNull(), name
                pictures += 1
    assert pictures and links
    assert links - anchors == set()
