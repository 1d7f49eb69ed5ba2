from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument

from mpviewer.gui.windows.manual import PICTURE_WIDTH, ManualWindow


def test_help_opens_the_manual_whose_links_and_pictures_need_no_network(window):
    window.commands.actions["manual"].trigger()
    manual = window.findChild(ManualWindow)
    pages = manual.pages
    assert manual.isVisible() and pages.toPlainText().startswith("The mpviewer manual")
    pages.setSource(QUrl("first-analysis.md"))
    picture = pages.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/window.png"))
    assert picture.width() == PICTURE_WIDTH
    pages.setSource(QUrl("reference/command-line.md#python"))
    assert pages.verticalScrollBar().value() > pages.verticalScrollBar().maximum() / 2
    manual.buttons["contents"].click()
    assert pages.toPlainText().startswith("The mpviewer manual")
