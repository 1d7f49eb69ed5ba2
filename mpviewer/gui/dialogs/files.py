"""Asks for files and folders."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from mpviewer.formats.registry import MAP_FORMATS, READERS, TABLE_SUFFIXES
from mpviewer.formats.spectra import SPECTRUM_SUFFIXES
from mpviewer.gui.dialogs.questions import ask, show_dialog
from mpviewer.gui.state import preferences
from mpviewer.gui.state.models import SUFFIX, Models

Kinds = Mapping[str, Iterable[str]]  # suffixes, by the title of their kind of file
TABLES: Kinds = {"Tables": (*TABLE_SUFFIXES, ".json", ".npz")}
LIBRARIES: Kinds = {"Libraries": (*TABLES["Tables"], *SPECTRUM_SUFFIXES)}
TITLES = {".h5": "Analyses", ".safetensors": "Models", ".xlsx": "Excel workbooks", ".hdr": "ENVI headers"}


def _filter(name: str, suffixes: Iterable[str]) -> str:
    """In both cases of letters, which Linux's dialogs tell apart."""
    patterns = dict.fromkeys(f"*{case}" for suffix in suffixes for case in (suffix, suffix.upper()))
    return f"{name} ({' '.join(patterns)})"


def _reading(parent: QWidget, title: str, start: Path | None, kinds: Kinds) -> QFileDialog:
    filters = [_filter(name, suffixes) for name, suffixes in kinds.items()]
    dialog = QFileDialog(parent, title, str(start or preferences.last_folder()), ";;".join([*filters, "All files (*)"]))
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    return dialog


def ask_source(
    parent: QWidget, title: str, kinds: Kinds | None, chosen: Callable[[Path], object], start: Path | None = None
) -> None:
    """For a file of these `kinds`, or with None for a folder. It opens in `start`, or in the folder used last."""
    dialog = _reading(parent, title, start, kinds or {})
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile if kinds else QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    show_dialog(dialog)


def ask_sources(
    parent: QWidget, title: str, kinds: Kinds, chosen: Callable[[list[Path]], object], start: Path | None = None
) -> None:
    """As `ask_source`, for one or more files."""
    dialog = _reading(parent, title, start, kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda names: chosen(list(map(Path, names))))
    show_dialog(dialog)


def ask_spectra(parent: QWidget, chosen: Callable[[list[Path]], object]) -> None:
    """For one or more files of single spectra."""
    ask_sources(parent, "Identify spectra", {"Spectra": SPECTRUM_SUFFIXES}, chosen)


def ask_map(parent: QWidget, chosen: Callable[[Path], object], maps_only: bool = False) -> None:
    """For a map, or unless `maps_only` for anything else that the window opens."""
    others = {} if maps_only else {"Saved analyses": (".h5",), "Single spectra": SPECTRUM_SUFFIXES}
    kinds = {"Maps": tuple(READERS)} | others
    if others:
        kinds = {"Maps, analyses and spectra": tuple(chain(*kinds.values()))} | kinds
    ask_source(parent, "Open a map" if maps_only else "Open", kinds | MAP_FORMATS, chosen)


def ask_target(
    parent: QWidget, title: str, suggestion: Path, chosen: Callable[[Path], object], also: Iterable[str] = ()
) -> None:
    """The name gets the suggestion's suffix, unless it has that one or one of `also`."""
    suffix = suggestion.suffix

    def complete(name: str) -> None:
        """Qt adds no suffix to a name with a dot in it, such as "river 2.5L"."""
        path = Path(name if Path(name).suffix.lower() in (suffix, *also) else name + suffix)
        if path != Path(name) and path.exists():
            ask(parent, title, f"{path.name} exists already. Replace it?", {}, lambda: chosen(path))
        else:
            chosen(path)

    kind = TITLES.get(suffix, f"{suffix[1:].upper()} files")
    dialog = QFileDialog(parent, title, str(suggestion), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix[1:])
    dialog.fileSelected.connect(complete)
    show_dialog(dialog)


def ask_model_target(parent: QWidget, models: Models, name: str, chosen: Callable[[Path], object]) -> None:
    """For where to save a model. `chosen` is called only if one may be written there."""
    ask_target(parent, "Save the model", models.folder() / (name + SUFFIX), partial(models.check_target, chosen))
