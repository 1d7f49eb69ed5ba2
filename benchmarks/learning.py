"""Times adapting and training, by command and in the window: xvfb-run python benchmarks/learning.py [WORD]

With WORD, only the cases that have it in their names. A command's time runs from the start of its process. The window's
runs from the first click, with the model loaded, until the open map is classified by the new model.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from common import DATA, composed, table
from driving import Driver, Steps, drive
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QTreeWidget

from mpviewer.library.labelled import read_folder
from mpviewer.materials import CLASSES
from mpviewer.reports.csv_tables import write_csv

REAL = DATA / "instruments" / "envi" / "CA small UF.hdr"


@dataclass(frozen=True)
class Case:
    name: str
    map: Path
    library: Path | None = None  # without one, it adapts to the map
    afresh: bool = False
    materials: tuple[str, ...] = ()  # of the library


def library(path: Path, count: int, materials: tuple[str, ...]) -> Path:
    """Measured spectra, repeated if there are too few, under names that are new to the model."""
    measured = read_folder(DATA / "train")
    rows = [np.flatnonzero(measured.material == name) for name in materials]
    chosen = np.concatenate([np.resize(each, count // len(materials)) for each in rows])
    lines = ([f"own {measured.material[row]}", *measured.absorbance[row]] for row in chosen)
    write_csv(path, ["label", *map(str, measured.wavenumber)], lines)
    return path


def cases(folder: Path, word: str) -> Iterator[Case]:
    def made(rows: int = 241, columns: int = 244) -> Path:
        return composed(folder / f"{rows}.map", rows, columns, "dirty")

    maps = {
        "a small real map": lambda: REAL,
        "241 × 244, composed": made,
        "762 × 772, composed": partial(made, 762, 772),
    }
    for title, path in maps.items():
        if word in (name := f"adapt to {title}"):
            yield Case(name, path())
    for count, materials in ((10, CLASSES[:2]), (2000, CLASSES[:5])):
        for way in ("extend", "afresh"):
            if word in (name := f"train on {count:,} spectra, {way}"):
                yield Case(name, made(), library(folder / f"{count}.csv", count, materials), way == "afresh", materials)


def by_command(case: Case, out: Path) -> str:
    words = ["train", case.library, "--unit", "absorbance"] if case.library else ["adapt", case.map]
    if case.library:
        words += [word for name in case.materials for word in ("--plastic", f"own {name}")]
    command = [sys.executable, "-m", "mpviewer", *words, "--out", out, "--force"]
    if case.afresh:
        command.append("--afresh")
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    took = f"{time.perf_counter() - start:.1f}"
    if done.returncode and "not written" not in done.stderr:
        sys.exit(done.stderr)
    return f"{took} (rejected by the guard)" if done.returncode else took


def in_window(chosen: list[Case], cells: list[tuple[str, str]], driver: Driver) -> Steps:
    window = driver.window
    workspace = driver.window.workspace

    def shown(kind: type[QDialog] = QDialog) -> QDialog:
        return next(each for each in window.findChildren(kind) if each.isVisible())

    for case in chosen:
        workspace.models.choose(None)
        yield driver.idle
        workspace.opener.open(case.map)
        yield driver.idle
        driver.stall()
        start = time.perf_counter()
        if case.library:
            window.model_menu.training.read(case.library, "absorbance")
            yield driver.idle
            materials = shown().findChild(QTreeWidget)
            [way] = (box for box in shown().findChildren(QComboBox) if not materials.isAncestorOf(box))
            way.setCurrentIndex(case.afresh)
            for row in range(materials.topLevelItemCount()):
                materials.itemWidget(materials.topLevelItem(row), 2).setCurrentText("plastic")
            shown().accept()
            shown(QFileDialog).fileSelected.emit(str(driver.scratch / "own.safetensors"))
            shown(QFileDialog).close()
        else:
            window.commands.actions["adapt"].trigger()
        yield driver.idle
        took = time.perf_counter() - start
        yield lambda: shown().windowHandle().isExposed()  # the result's first painting counts as a stall
        yield lambda: True
        cells.append((f"{took:.1f}", f"{1000 * driver.stall():,.0f}"))
        shown().close()


def main(folder: Path, word: str) -> None:
    chosen = list(cases(folder, word))
    cells = list[tuple[str, str]]()
    commands = [by_command(case, folder / "own.safetensors") for case in chosen]
    drive(partial(in_window, chosen, cells))
    rows = ([case.name, command, *rest] for case, command, rest in zip(chosen, commands, cells, strict=True))
    table("Adapting and training", ["what", "command, s", "window, s", "window's longest stall, ms"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), "".join(sys.argv[1:]))
