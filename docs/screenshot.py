"""Remakes the pictures in these pages: xvfb-run -s "-screen 0 1440x900x24" python docs/screenshot.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QTimer

from mpviewer.export.annotations import FigureOptions
from mpviewer.export.layers import Layer
from mpviewer.gui.application import running_window

IMAGES = Path(__file__).parent / "images"


def main() -> None:
    def when_idle() -> None:
        analysis = window.workspace.analysis
        if window.workspace.busy or not analysis:
            return
        if window.selection.pixel:
            timer.stop()
            window.grab().save(str(IMAGES / "window.png"))
            window.display.export_image(IMAGES / "export.png", Layer.VOTES, FigureOptions(dpi=120))
            window.close()
        else:
            largest = max((each for each in analysis.particles if each.material == "PP"), key=lambda each: each.pixels)
            window.selection.select((largest.row + 4, largest.column + 3))

    with running_window(None, "auto") as window:
        window.workspace.open_demo()
        timer = QTimer(window, interval=300, timeout=when_idle)
        timer.start()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        os.environ["XDG_CONFIG_HOME"] = settings
        main()
