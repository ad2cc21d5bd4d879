"""The manual, read offline: README.md and whichever pages docs/ holds."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QImage, QKeySequence, QShortcut, QTextCursor, QTextDocument
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from gpstudio.resources import manual_folder
from gpstudio.ui import theme
from gpstudio.ui.widgets import action, column, row, tool_button

_FIRST_SIZE = QSize(1080, 720)
_LIST_WIDTH = 250
_PICTURE_WIDTH = 740
_STYLE_SHEET = Template("""
a { color: $accent; }
h2, h3 { margin-top: 20px; }
pre { background: $raised; white-space: pre-wrap; }
table { border-collapse: collapse; margin-top: 6px; margin-bottom: 6px; }
th, td { border: 1px solid $border; padding: 4px 8px; }
th { background: $raised; text-align: left; }
""")


@dataclass(frozen=True)
class Page:
    path: Path
    text: str

    @property
    def title(self) -> str:
        heading = re.search(r"^# (.+)", self.text, re.MULTILINE)
        return heading[1].replace("`", "") if heading else self.path.stem

    @property
    def url(self) -> QUrl:
        return QUrl.fromLocalFile(self.path)


def read_pages(folder: Path) -> list[Page]:
    """The README, then the pages in the order of the table that ends it, then any that it does not name."""
    paths = [folder / "README.md", *sorted(folder.glob("docs/*.md"))]
    readme, *pages = (Page(path, path.read_text(encoding="utf-8")) for path in paths)

    def place(page: Page) -> tuple[bool, int]:
        position = readme.text.rfind(f"(docs/{page.path.name})")
        return position < 0, position

    return [readme, *sorted(pages, key=place)]


def as_html(markdown: str) -> str:
    """Qt reads Markdown too, but takes no style sheet for it, and gives its headings no anchors."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(markdown)
    for position, token in enumerate(tokens):
        if token.type == "heading_open":  # named as GitHub names them
            token.attrSet("id", re.sub(r"[^\w -]", "", tokens[position + 1].content.lower()).replace(" ", "-"))
        elif token.type == "fence":
            token.content = token.content.rstrip()  # Qt would show the last line break as an empty line
        for part in token.children or []:
            if part.type == "image":
                part.attrSet("style", "max-width: 100%")
    return parser.renderer.render(tokens, parser.options, {})


class PageView(QTextBrowser):
    def __init__(self, pages: list[Page]) -> None:
        super().__init__(openLinks=False)
        self._texts = {page.path: page.text for page in pages}
        self.setAccessibleName("Page of the manual")
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self.follow)
        theme.current().changed.connect(self._restyle)
        self._restyle()

    def follow(self, link: QUrl) -> None:
        target = self.source().resolved(link)
        if not target.isLocalFile():
            QDesktopServices.openUrl(target)
        elif Path(target.toLocalFile()) in self._texts:
            self.setSource(target, QTextDocument.ResourceType.HtmlResource)

    def loadResource(self, kind: int, name: QUrl | str) -> str | QImage:
        path = Path(self.source().resolved(QUrl(name)).toLocalFile())
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return as_html(self._texts.get(path, ""))
        # Scaled here, since Qt would do it coarsely.
        picture, ratio = QImage(path), self.devicePixelRatio()
        if not picture.isNull():
            width = round(ratio * min(picture.width(), _PICTURE_WIDTH))
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
        return picture

    def _restyle(self) -> None:
        self.document().setDefaultStyleSheet(_STYLE_SHEET.substitute(vars(theme.colours())))
        self.reload()


class Manual(QWidget):
    def __init__(self, parent: QWidget | None, folder: Path) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("GP Studio manual")
        self.pages = read_pages(folder)
        self.view = PageView(self.pages)
        self.contents = QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setStyleSheet("QListView::item { padding: 4px; }")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.setWordWrap(True)
        self.contents.setFixedWidth(_LIST_WIDTH)
        self.contents.addItems([page.title for page in self.pages])
        self.words = QLineEdit(placeholderText="Find in the manual", clearButtonEnabled=True)
        self.words.setAccessibleName(self.words.placeholderText())

        keys = QKeySequence.StandardKey
        self.back = action(self, "Back", self.view.backward, "arrow-left", keys.Back)
        self.forward = action(self, "Forward", self.view.forward, "arrow-right", keys.Forward)
        QShortcut(keys.Find, self, self.words.setFocus)
        QShortcut(keys.Close, self, self.close)
        layout = row(column(row(tool_button(self.back), tool_button(self.forward), self.words), self.contents))
        layout.addWidget(self.view, 1)
        layout.setContentsMargins(8, 8, 8, 8)
        self.setLayout(layout)
        self.resize(self.screen().availableSize().boundedTo(_FIRST_SIZE))

        self.view.backwardAvailable.connect(self.back.setEnabled)
        self.view.forwardAvailable.connect(self.forward.setEnabled)
        self.view.sourceChanged.connect(self._mark_page)
        self.contents.currentRowChanged.connect(self._turn_to)
        self.words.textChanged.connect(self._list_matches)
        self.words.returnPressed.connect(self._find_next)
        self.contents.setCurrentRow(0)
        self.view.setFocus()

    def _turn_to(self, index: int) -> None:
        self.view.follow(self.pages[index].url)
        self.view.find(self.words.text())

    def _mark_page(self, url: QUrl) -> None:
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow([page.path for page in self.pages].index(Path(url.toLocalFile())))

    def _list_matches(self, words: str) -> None:
        for index, page in enumerate(self.pages):
            self.contents.setRowHidden(index, words.casefold() not in page.text.casefold())

    def _find_next(self) -> None:
        """On this page, or else on the next one that has the words."""
        listed = [index for index in range(len(self.pages)) if not self.contents.isRowHidden(index)]
        if self.words.text() and listed and not self.view.find(self.words.text()):
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self._turn_to(next((index for index in listed if index > self.contents.currentRow()), listed[0]))


def manual_action(window: QWidget) -> QAction:
    return action(window, "&Manual", partial(show_manual, window), "book-open-outline", "F1")


def show_manual(window: QWidget) -> Manual:
    manual = window.findChild(Manual) or Manual(window, manual_folder())
    manual.show()
    manual.raise_()
    manual.activateWindow()
    return manual
