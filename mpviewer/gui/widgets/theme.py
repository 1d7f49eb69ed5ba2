"""Light and dark, and the small drawn things that views share."""

import html
from dataclasses import dataclass
from functools import cache
from typing import TypeVar, cast

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QLabel, QProgressBar

Configurable = TypeVar("Configurable", bound=QObject)
THEMES = ("System", "Light", "Dark")
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
FOR, AGAINST = "#1fa187", "#e0524d"


@dataclass(frozen=True)
class Colours:
    """A theme's colours, by their use."""

    window: str
    base: str
    text: str
    faint: str
    line: str
    accent: str
    selected: str
    disabled: str
    menu: str
    note: str


LIGHT = Colours(
    "#f3f4f6", "#ffffff", "#1c2128", "#626b76", "#d3d8de", "#0b69c7", "#bcd9f7", "#9da4ad", "#ffffff", "#fff1c2"
)
DARK = Colours(
    "#22262c", "#16191d", "#e4e7eb", "#98a1ac", "#3a414a", "#4c9be8", "#35547a", "#7d8691", "#2d333b", "#463c1a"
)
# Fusion's bevels and frames go. Whatever is not named here keeps the style's own look, in the palette's colours.
FLAT = """
QToolBar {{ border: none; border-bottom: 1px solid {line}; padding: 3px 4px; spacing: 2px; background: {window}; }}
QToolBar::separator {{ background: {line}; width: 1px; margin: 5px 6px; }}
QToolBar QToolButton {{ border: none; border-radius: 4px; padding: 3px 6px; }}
QToolBar QToolButton:hover {{ background: {line}; }}
QToolBar QToolButton:checked {{ background: {selected}; }}
QToolButton#more::menu-indicator {{ image: none; width: 0; }}
QLabel#notes {{ background: {note}; padding: 4px 8px; border-radius: 3px; }}
QMenuBar {{ border: none; background: {window}; }}
QHeaderView {{ background: {base}; }}
QHeaderView::section {{
    background: {base}; color: {faint}; border: none; border-bottom: 1px solid {line}; padding: 3px 4px;
}}
QTreeView {{ border: none; }}
QAbstractScrollArea::corner {{ background: {base}; border: none; }}
QSplitter::handle {{ background: {window}; }}
QSplitter::handle:hover {{ background: {line}; }}
QScrollBar {{ background: {base}; border: none; }}
QScrollBar:vertical {{ width: 11px; }}
QScrollBar:horizontal {{ height: 11px; }}
QScrollBar::handle {{ background: {disabled}; border-radius: 3px; margin: 2px; min-width: 7px; min-height: 7px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QCheckBox::indicator:unchecked, QTreeView::indicator:unchecked {{ border: 1px solid {disabled}; background: {base}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
"""


def apply_theme(name: str) -> None:
    """Gives the whole application one of THEMES."""
    hints = QGuiApplication.styleHints()
    scheme = Qt.ColorScheme
    # Windows and macOS draw title bars, menus and file dialogs themselves, in this scheme.
    hints.setColorScheme({"Dark": scheme.Dark, "Light": scheme.Light}.get(name, scheme.Unknown))
    dark = name == "Dark" or (name != "Light" and hints.colorScheme() == scheme.Dark)
    colours = DARK if dark else LIGHT
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.window))
    for colour, roles in {
        colours.window: (role.AlternateBase, role.ToolTipBase),
        colours.base: (role.Base,),
        colours.text: (role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText),
        colours.faint: (role.PlaceholderText,),
        colours.line: (role.Mid,),
        colours.accent: (role.Accent, role.Link),
        colours.selected: (role.Highlight,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.disabled))
    application = cast(QApplication, QApplication.instance())
    application.setStyleSheet("")  # a styled widget keeps the palette that it had when it was styled
    QApplication.setPalette(palette)
    palette.setColor(role.Base, QColor(colours.menu))  # or a dark menu would have no edge against the map
    QApplication.setPalette(palette, "QMenu")  # type: ignore[arg-type]
    application.setStyleSheet(FLAT.format(**vars(colours)))


def configured(target: Configurable, **properties: object) -> Configurable:
    """Sets Qt properties by name. PySide's constructors do the same, but its type stubs list only some of them."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise AttributeError(f"{type(target).__name__} has no property '{name}'")
    return target


def plain_label(
    text: str = "", faint: bool = False, bold: bool = False, scale: float = 1, wrap: bool = False
) -> QLabel:
    """A label that never reads its text as markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    font = label.font()
    font.setBold(bold)
    font.setPointSizeF(font.pointSizeF() * scale)
    label.setFont(font)
    if faint:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def show_progress(bar: QProgressBar, done: int, total: int) -> None:
    """A `total` of 0 shows only that work goes on. Qt would paint at once, and with it the half-updated window."""
    bar.setUpdatesEnabled(False)
    bar.setRange(0, total)
    bar.setValue(done)
    bar.setUpdatesEnabled(True)


def plain_tip(text: str) -> str:
    """For `setToolTip`, which would otherwise take a name such as `<b>` for markup."""
    return f"<p style='white-space:pre'>{html.escape(text)}</p>"


@cache
def swatch(colour: str) -> QIcon:
    """A rounded square of this colour."""
    image = QPixmap(48, 48)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor("#808080"))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(5, 5, 38, 38, 8, 8)
    icon = QIcon(image)
    icon.addPixmap(image, QIcon.Mode.Selected)  # a colour must not change with the selection
    return icon
