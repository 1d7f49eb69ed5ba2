"""Messages, and questions with a few fields."""

import math
import traceback
from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QMessageBox,
    QPushButton,
    QWidget,
)

from mpviewer.analysis.spectra.band_image import Band
from mpviewer.errors import InputError, describe
from mpviewer.formats.units import Unit
from mpviewer.gui.widgets.layouts import FLUSH, column, row
from mpviewer.gui.widgets.theme import configured, plain_label

UNITS: dict[str, object] = {unit.axis_title: str(unit) for unit in Unit}


def show_dialog(dialog: QDialog) -> None:
    """Opens it without waiting. It is deleted when it closes."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def show_message(parent: QWidget, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon, log: str = "") -> None:
    """Plain text, unless the same is on show already. `log` is behind a button."""
    if not any(box.isVisible() and box.text() == text for box in parent.findChildren(QMessageBox)):
        box = QMessageBox(icon, "mpviewer", text, QMessageBox.StandardButton.Ok, parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDetailedText(log)
        show_dialog(box)


def show_error(parent: QWidget, error: BaseException) -> None:
    """Bad input gets its cause, and anything else a log to copy."""
    if isinstance(error, InputError | OSError):
        show_message(parent, describe(error), QMessageBox.Icon.Warning)
    else:
        text = "Something went wrong inside mpviewer. The details hold a log that you can copy into a report."
        show_message(parent, text, QMessageBox.Icon.Critical, "".join(traceback.format_exception(error)))


def ok_or_cancel(dialog: QDialog) -> QDialogButtonBox:
    """The buttons that accept and reject the dialog."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def ask(
    parent: QWidget, title: str, text: str, fields: Mapping[str, QWidget], accepted: Callable[[], object]
) -> QPushButton:
    """A form with a field under each label. `accepted` is called on OK, and that button is returned."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    form = QFormLayout(dialog)
    form.addRow(plain_label(text, wrap=True))
    for name, field in fields.items():
        form.addRow(caption := plain_label(name), field)
        caption.setBuddy(field)
    buttons = ok_or_cancel(dialog)
    form.addRow(buttons)
    dialog.accepted.connect(accepted)
    show_dialog(dialog)
    return buttons.button(QDialogButtonBox.StandardButton.Ok)


def show_page(parent: QWidget, title: str, content: QWidget) -> None:
    """Something to read, with nothing to answer."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    dialog.setLayout(column(configured(content, minimumWidth=620), buttons))
    buttons.rejected.connect(dialog.reject)
    show_dialog(dialog)


def choice(options: Mapping[str, object], current: object) -> QComboBox:
    """A list of values by their captions, with `current` chosen if it is among them."""
    box = QComboBox()
    for text, value in options.items():
        box.addItem(text, value)
    box.setCurrentIndex(max(0, box.findData(current)))
    return box


def open_choice(options: Mapping[str, object], current: object) -> QComboBox:
    """As `choice`, but with nothing chosen unless `current` is among the values."""
    box = choice(options, current)
    box.setPlaceholderText("Choose…")
    box.setCurrentIndex(box.findData(current))
    return box


def ask_unit(parent: QWidget, doubt: str, chosen: Callable[[str], object]) -> None:
    """Asks what the values in a file are, after saying why they are in `doubt`."""
    units = choice(UNITS, None)
    text = f"{doubt}\n\nTo go on all the same, say what the values are."
    ask(parent, "Unit", text, {"&Values": units}, lambda: chosen(units.currentData()))


def ask_pixel_size(
    parent: QWidget, size: tuple[float, float] | None, chosen: Callable[[tuple[float, float]], object]
) -> None:
    """Asks for a pixel's width and height in µm. A square pixel stays square until its height is changed."""
    width, height = (QDoubleSpinBox(suffix=" µm", decimals=3, minimum=0.001, maximum=10000) for _ in range(2))
    for box, side in zip((width, height), size or (1, 1), strict=True):
        box.setValue(side)
    last_width = width.value()

    def follow(new_width: float) -> None:
        nonlocal last_width
        if height.value() == last_width:
            height.setValue(new_width)
        last_width = new_width

    width.valueChanged.connect(follow)
    text = "The distance between neighbouring spectra. Every size follows from it."
    fields = {"&Width": width, "&Height": height}
    ask(parent, "Pixel size", text, fields, lambda: chosen((width.value(), height.value())))
    width.selectAll()


class SpanField(QWidget):
    """Two boxes for a range of wavenumbers within `whole`, the higher first."""

    def __init__(self, now: Band, whole: Band) -> None:
        super().__init__()
        self._whole = math.floor(whole[0]), math.ceil(whole[1])
        self._ends = [QDoubleSpinBox(suffix=" cm⁻¹", decimals=0, singleStep=10) for _ in range(2)]
        for box, end, name in zip(self._ends, (math.ceil(now[1]), math.floor(now[0])), ("From", "To"), strict=True):
            box.setRange(*self._whole)
            configured(box, value=end, accessibleName=name)
        self.setFocusProxy(self._ends[0])
        self.setLayout(row(self._ends[0], plain_label("to"), self._ends[1], None, margins=FLUSH))

    @property
    def value(self) -> Band:
        """The lower and the upper end, in cm⁻¹."""
        low, high = sorted(box.value() for box in self._ends)
        return low, high

    @property
    def is_whole(self) -> bool:
        """Whether nothing is cut off."""
        return self.value == self._whole


def ask_wavenumbers(parent: QWidget, title: str, now: Band, whole: Band, chosen: Callable[[Band], object]) -> None:
    """Asks for a range within `whole`. `chosen` gets its lower and its upper end, in cm⁻¹."""
    span = SpanField(now, whole)
    ask(
        parent,
        title,
        f"The map has {whole[1]:.0f} to {whole[0]:.0f} cm⁻¹.",
        {"&Range": span},
        lambda: chosen(span.value),
    )


def ask_two_bands(
    parent: QWidget, now: tuple[Band, Band], whole: Band, chosen: Callable[[tuple[Band, Band]], object]
) -> None:
    """Asks for the two bands of a ratio, within `whole`."""
    above, below = (SpanField(band, whole) for band in now)
    text = "The area of one band over that of another, each above the line between its ends."
    ask(parent, "Band ratio", text, {"&Band": above, "O&ver": below}, lambda: chosen((above.value, below.value)))
