"""Remakes all the guide's pictures: xvfb-run -a -s "-screen 0 1440x900x24" python benchmarks/screenshots.py

It needs `pdftoppm`, from poppler-utils.
"""

import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QWidget

from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.particles.particle import Particle
from mpviewer.figures.annotations import FigureOptions
from mpviewer.figures.layers import Layer
from mpviewer.gui.application import running_window
from mpviewer.gui.dialogs.adaptation import AdaptationView
from mpviewer.gui.state.tools.comparison import FOUND
from mpviewer.gui.state.tools.figures import MAP_WITH_SPECTRA, Request
from mpviewer.gui.window import Window
from mpviewer.model.classifier import load_model
from mpviewer.simulation.scenes import scattered, spectra, write_scene

IMAGES = Path(__file__).parents[1] / "docs/images"
SHEET = """map,sample,site,replicate,date,role,amount,mapped
weir 1,Weir A,Weir,1,2026-05-04,sample,2.5 L,25%
weir 2,Weir B,Weir,2,2026-05-04,sample,2.5 L,25%
harbour 1,Harbour A,Harbour,1,2026-05-06,sample,1 L,25%
harbour 2,Harbour B,Harbour,2,2026-05-06,sample,1 L,25%
blank 1,,,,,blank,,25%
blank 2,,,,,blank,,25%
blank 3,,,,,blank,,25%
"""
SMALL_MAP = (80, 80)


def shoot(widget: QWidget, name: str) -> None:
    widget.grab().save(str(IMAGES / f"{name}.png"))


def largest_of(window: Window, material: str) -> Particle:
    particles = window.workspace.current.analysis.particles
    return max((each for each in particles if each.material == material), key=lambda each: each.pixels)


def write_campaign(folder: Path) -> None:
    """A small simulated map for each row of SHEET, and the sheet beside them."""
    templates = load_model().file.templates
    rng = np.random.default_rng(0)
    folder.mkdir()
    for row in SHEET.splitlines()[1:]:
        name = row.split(",")[0]
        count = 1 if name.startswith("blank") else rng.integers(12, 20)
        scene = scattered(SMALL_MAP, rng.choice(["PE", "PP", "PS", "PET"], count).tolist(), rng)
        write_scene(folder / f"{name}.map", SMALL_MAP, spectra(scene, templates, rng))
    (folder / "sheet.csv").write_text(SHEET)


def tour(window: Window, scratch: Path) -> Iterator[object]:
    """Each `yield` waits until the window is idle."""
    workspace, actions = window.workspace, window.commands.actions
    QSettings().setValue("analyst", "analyst")
    yield workspace.opener.open_demo()
    yield window.selection.select_particle(largest_of(window, "PP"))
    shoot(window, "window")
    for material in ("PE", "PET"):
        yield actions["pin"].trigger()
        yield window.selection.select_particle(largest_of(window, material))
    figure = Request(MAP_WITH_SPECTRA, Layer.VOTES, FigureOptions(dpi=150, numbers=False))
    yield window.figures.export(IMAGES / "export.png", figure)
    yield actions["clear_pins"].trigger()
    yield actions["adapt"].trigger()
    shoot(view := window.findChild(AdaptationView), "adapting")
    view.accept()
    yield actions["revert"].trigger()
    yield actions["review"].trigger()
    shoot(window, "review")
    yield actions["review"].trigger()
    yield workspace.current.set_sample(Sample("Demo", amount=2.5, mapped_share=0.25))
    yield actions["counts"].trigger()
    shoot(window.report_menu.counts, "counts")
    yield window.report_menu.save_report(scratch)
    [report] = scratch.glob("* report/report.pdf")
    page = ["pdftoppm", "-png", "-singlefile", "-r", "75", report, IMAGES / "report"]
    subprocess.run(page, check=True)
    yield (comparison := window.model_menu.comparing.state).compare("pls-da", "baseline", FOUND)
    comparison.latest.export(IMAGES / "comparison.png")
    write_campaign(maps := scratch / "maps")
    yield actions["campaign"].trigger()
    campaign = window.report_menu.campaign
    yield campaign.state.run(maps, scratch / "results", None, None)
    yield campaign.state.import_file(maps / "sheet.csv")
    campaign.place.setText("results")  # in place of a temporary folder's path
    campaign.activity.clear()
    campaign.resize(1390, 440)
    yield
    shoot(campaign, "campaign")
    window.stop()


def give_up(kind: type, error: BaseException, trace: object) -> None:
    """The window's own hook would show the error in a box, and wait for ever."""
    traceback.print_exception(error)
    os._exit(1)


def main(scratch: Path) -> None:
    with running_window(None, "auto") as window:
        sys.excepthook = give_up
        steps = tour(window, scratch)
        QTimer(window, interval=500, timeout=lambda: window.workspace.jobs.busy or next(steps, None)).start()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        main(Path(folder))
