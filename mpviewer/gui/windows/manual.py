"""The manual that is installed with the program, so that it needs no network."""

from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QKeySequence,
    QPalette,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QTextBrowser, QVBoxLayout, QWidget

from mpviewer.gui.widgets.side_window import SideWindow

PICTURE_WIDTH = 820


def _anchor(heading: str) -> str:
    """The name by which a Markdown link leads to a heading."""
    return "".join(each for each in heading.lower().replace(" ", "-") if each.isalnum() or each in "-_")


def _style_table(table: QTextTable, palette: QPalette) -> None:
    form = table.format()
    form.setCellPadding(5)
    form.setTopMargin(6)
    form.setBottomMargin(10)
    form.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    form.setBorderBrush(palette.mid())
    table.setFormat(form)


def _style_block(block: QTextBlock, palette: QPalette) -> None:
    cursor = QTextCursor(block)
    form = block.blockFormat()
    if form.headingLevel():
        form.setTopMargin(22)
        form.setBottomMargin(8)
    elif form.hasProperty(QTextFormat.Property.BlockCodeLanguage):
        form.setBackground(palette.alternateBase())
    elif not cursor.currentTable():
        form.setTopMargin(10)
        form.setBottomMargin(10)
    cursor.setBlockFormat(form)


def _folder() -> Path:
    return Path(str(resources.files("mpviewer.manual")))


def _installed(page: Path) -> Path:
    """Where a page of the repository's docs/ lies here. The model card links to them by that name."""
    docs = _folder().with_name("docs")
    return _folder() / page.relative_to(docs) if page.is_relative_to(docs) else page


class Pages(QTextBrowser):
    """Qt's Markdown, with pictures that fit, room in the tables, and links to headings."""

    def __init__(self) -> None:
        super().__init__()
        self.setOpenExternalLinks(True)
        self.setAccessibleName("Manual")
        self.document().setDocumentMargin(20)
        self.sourceChanged.connect(self._set_page)

    def doSetSource(
        self, name: QUrl | str, kind: QTextDocument.ResourceType = QTextDocument.ResourceType.UnknownResource
    ) -> None:
        link = self.source().resolved(name)
        page = QUrl.fromLocalFile(str(_installed(Path(link.toLocalFile()))))
        if link.hasFragment():
            page.setFragment(link.fragment())
        super().doSetSource(page, kind)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        found = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or not found:
            return found
        image = QImage.fromData(found)
        width = min(image.width(), round(PICTURE_WIDTH * self.devicePixelRatio()))
        fitted = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(max(1, width / PICTURE_WIDTH))
        return fitted

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:  # the colours of links are fixed when a page is read
            place = self.verticalScrollBar().value()
            self.reload()
            self.verticalScrollBar().setValue(place)
        super().changeEvent(event)

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _set_page(self, source: QUrl) -> None:
        edit = QTextCursor(self.document())
        edit.beginEditBlock()  # so that the page is laid out once
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame, self.palette())
        for block in self._blocks():
            _style_block(block, self.palette())
        edit.endEditBlock()
        for block in self._blocks():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == source.fragment():
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
                break


class ManualWindow(SideWindow):
    """It opens at the table of contents."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "mpviewer manual", QSize(PICTURE_WIDTH + 100, 860))
        self.pages = Pages()
        self.pages.setSource(QUrl.fromLocalFile(str(_folder() / "README.md")))
        self.sought = QLineEdit(placeholderText="Find on this page")
        self.sought.setAccessibleName("Find")
        self.sought.returnPressed.connect(self._find)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.sought.setFocus)
        bar = QHBoxLayout()
        bar.addWidget(self.button("back", "&Back", self.pages.backward))
        bar.addWidget(self.button("contents", "&Contents", self.pages.home))
        bar.addWidget(self.sought)
        layout = QVBoxLayout(self)
        layout.addLayout(bar)
        layout.addWidget(self.pages)

    def _find(self) -> None:
        if not self.pages.find(self.sought.text()):
            self.pages.moveCursor(QTextCursor.MoveOperation.Start)
            self.pages.find(self.sought.text())
