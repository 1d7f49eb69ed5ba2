import shutil
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication

from mpviewer.gui.widgets.theme import DARK
from mpviewer.gui.windows import manual as manual_window
from mpviewer.gui.windows.manual import PICTURE_WIDTH, ManualWindow

ROOT = Path(__file__).parents[3]


def test_help_opens_the_manual_whose_links_and_pictures_need_no_network(window):
    window.commands.actions["manual"].trigger()
    manual = window.findChild(ManualWindow)
    pages = manual.pages
    assert manual.isVisible() and pages.toPlainText().startswith("The mpviewer manual")
    pages.setSource(QUrl("first-analysis.md"))
    picture = pages.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/window.png"))
    assert picture.width() == PICTURE_WIDTH
    pages.setSource(QUrl("reference/command-line.md#compare"))
    assert pages.verticalScrollBar().value() > pages.verticalScrollBar().maximum() / 2
    manual.buttons["contents"].click()
    assert pages.toPlainText().startswith("The mpviewer manual")


def test_the_model_card_links_back_into_an_installed_manual(qtbot, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "manual")
    (tmp_path / "resources").mkdir()
    shutil.copy(ROOT / "resources/MODEL_CARD.md", tmp_path / "resources")
    monkeypatch.setattr(manual_window, "_folder", lambda: tmp_path / "manual")
    qtbot.addWidget(manual := ManualWindow(None))
    pages = manual.pages
    pages.setSource(QUrl("../resources/MODEL_CARD.md"))
    assert pages.toPlainText().startswith("Model card")
    pages.setSource(QUrl("../docs/benchmarks/search.md"))
    assert pages.toPlainText().startswith("Library search")
    pages.backward()
    assert pages.toPlainText().startswith("Model card")


def test_links_take_the_colour_of_a_new_theme(window):
    window.commands.actions["theme_light"].trigger()
    window.commands.actions["manual"].trigger()
    pages = window.findChild(ManualWindow).pages
    window.commands.actions["theme_dark"].trigger()
    QApplication.processEvents()
    colour = pages.document().find("a first analysis").charFormat().foreground().color()
    window.commands.actions["theme_system"].trigger()
    assert colour.name() == DARK.accent
