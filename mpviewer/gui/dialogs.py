"""The window's questions and messages. None blocks: each calls back when it is answered."""

import traceback
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from mpviewer.analysis.band_image import Band
from mpviewer.errors import InputError, describe
from mpviewer.export.annotations import FigureOptions
from mpviewer.export.layers import BACKDROPS, Layer
from mpviewer.formats.opening import MAP_FORMATS, READERS
from mpviewer.formats.spectra import SPECTRUM_SUFFIXES
from mpviewer.formats.units import Unit
from mpviewer.gui.display import Display
from mpviewer.gui.theme import configured, plain_label

IMAGE_FORMATS = ("png", "svg", "pdf")
FILE_KINDS = {"h5": "Analyses", "safetensors": "Models", "xlsx": "Excel workbooks", "hdr": "ENVI headers"}


def show_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def show_message(parent: QWidget, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon, log: str = "") -> None:
    if not any(box.isVisible() and box.text() == text for box in parent.findChildren(QMessageBox)):
        box = QMessageBox(icon, "mpviewer", text, QMessageBox.StandardButton.Ok, parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDetailedText(log)
        show_dialog(box)


def show_error(parent: QWidget, error: BaseException) -> None:
    if isinstance(error, InputError | OSError):
        show_message(parent, describe(error), QMessageBox.Icon.Warning)
    else:
        text = "Something went wrong inside mpviewer. The details hold a log that you can copy into a report."
        show_message(parent, text, QMessageBox.Icon.Critical, "".join(traceback.format_exception(error)))


def _filter(name: str, suffixes: Iterable[str]) -> str:
    """In both cases of letters, which Linux's dialogs tell apart."""
    patterns = dict.fromkeys(f"*{case}" for suffix in suffixes for case in (suffix, suffix.upper()))
    return f"{name} ({' '.join(patterns)})"


def ask_map(parent: QWidget, folder: str, chosen: Callable[[Path], object], maps_only: bool = False) -> None:
    others = {} if maps_only else {"Saved analyses": (".h5",), "Single spectra": SPECTRUM_SUFFIXES}
    kinds = {"Maps": tuple(READERS)} | others
    if others:
        kinds = {"Maps, analyses and spectra": tuple(chain(*kinds.values()))} | kinds
    filters = [_filter(name, suffixes) for name, suffixes in (kinds | MAP_FORMATS).items()]
    dialog = QFileDialog(parent, "Open a map" if maps_only else "Open", folder, ";;".join([*filters, "All files (*)"]))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    show_dialog(dialog)


def ask_target(parent: QWidget, title: str, suggestion: Path, chosen: Callable[[Path], object]) -> None:
    kind = suggestion.suffix[1:]
    name = FILE_KINDS.get(kind, f"{kind.upper()} files")
    dialog = QFileDialog(parent, title, str(suggestion), f"{name} (*.{kind})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(kind)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    show_dialog(dialog)


def ask(parent: QWidget, title: str, text: str, fields: dict[str, QWidget], accepted: Callable[[], object]) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    form, label = QFormLayout(dialog), plain_label(text)
    label.setWordWrap(True)
    form.addRow(label)
    for name, field in fields.items():
        form.addRow(caption := plain_label(name), field)
        caption.setBuddy(field)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    form.addRow(buttons)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.accepted.connect(accepted)
    show_dialog(dialog)


def show_page(parent: QWidget, title: str, content: QWidget) -> None:
    """Something to read, with nothing to answer."""
    layout = QVBoxLayout(dialog := QDialog(parent))
    dialog.setWindowTitle(title)
    layout.addWidget(configured(content, minimumWidth=620))
    layout.addWidget(buttons := QDialogButtonBox(QDialogButtonBox.StandardButton.Close))
    buttons.rejected.connect(dialog.reject)
    show_dialog(dialog)


def choice(options: dict[str, object], current: object) -> QComboBox:
    box = QComboBox()
    for text, value in options.items():
        box.addItem(text, value)
    box.setCurrentIndex(max(0, box.findData(current)))
    return box


def ask_unit(parent: QWidget, path: Path, chosen: Callable[[str], object]) -> None:
    units = choice({unit.axis_title: str(unit) for unit in Unit}, None)
    text = f"{path.name} does not say what its values are."
    ask(parent, "Unit", text, {"&Values": units}, lambda: chosen(units.currentData()))


def ask_pixel_size(
    parent: QWidget, size: tuple[float, float] | None, chosen: Callable[[tuple[float, float]], object]
) -> None:
    width, height = (QDoubleSpinBox(suffix=" µm", decimals=3, minimum=0.001, maximum=10000) for _ in range(2))
    for box, side in zip((width, height), size or (1, 1), strict=True):
        box.setValue(side)
    text = "The distance between neighbouring spectra. Every size follows from it."
    ask(
        parent,
        "Pixel size",
        text,
        {"&Width": width, "&Height": height},
        lambda: chosen((width.value(), height.value())),
    )


def ask_wavenumbers(parent: QWidget, title: str, now: Band, whole: Band, chosen: Callable[[Band], object]) -> None:
    high, low = (QDoubleSpinBox(suffix=" cm⁻¹", decimals=0, minimum=whole[0], maximum=whole[1]) for _ in range(2))
    low.setValue(now[0])
    high.setValue(now[1])

    def accepted() -> None:
        first, last = sorted((low.value(), high.value()))
        chosen((first, last))

    ask(parent, title, f"The map has {whole[1]:.0f} to {whole[0]:.0f} cm⁻¹.", {"&From": high, "&To": low}, accepted)


def ask_image_export(parent: QWidget, display: Display, stem: Path) -> None:
    available = [each for each in Layer if display.offers(each) and (display.workspace.analysis or each in BACKDROPS)]
    layer = choice({each.value: each.name for each in available}, display.layer.name)
    kind = choice({name.upper(): name for name in IMAGE_FORMATS}, None)
    dpi = choice({f"{dots} dpi": dots for dots in (150, 300, 600)}, FigureOptions.dpi)
    outlines, numbers = (
        configured(QCheckBox(), checked=display.outlines),
        configured(QCheckBox(), checked=display.numbers),
    )

    def accepted() -> None:
        chosen = Layer[layer.currentData()]
        options = FigureOptions(dpi.currentData(), outlines.isChecked(), numbers.isChecked(), display.hidden)
        name = f"{stem.name} {chosen.value.lower()}.{kind.currentData()}"
        ask_target(
            parent, "Export image", stem.with_name(name), lambda path: display.export_image(path, chosen, options)
        )

    fields = {"&Layer": layer, "&Format": kind, "&Resolution": dpi, "&Outlines": outlines, "&Numbers": numbers}
    ask(parent, "Export image", "The whole map, with its legend and scale bar.", fields, accepted)
