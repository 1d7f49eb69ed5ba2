"""Times the real window on one map, from a cold start of the program: xvfb-run python benchmarks/window.py MAP"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from common import table
from driving import Driver, Steps, drive, memory_mib


def process_age() -> float:
    """Seconds since this process began (Linux), so that the interpreter's own start counts."""
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")


def main(path: Path) -> None:
    from PySide6.QtWidgets import QApplication

    from mpviewer.figures.layers import Layer
    from mpviewer.gui.state.tools.figures import Request

    rows: list[tuple[str, str]] = []

    def note(name: str, value: float) -> None:
        rows.append((name, f"{1000 * value:,.0f}"))

    def painted(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        for _ in range(2):  # a graphics view asks for its repaint in one turn of the loop and gets it in the next
            QApplication.processEvents()
        return time.perf_counter() - start

    def steps(driver: Driver) -> Steps:
        window, workspace, idle, scratch = driver.window, driver.window.workspace, driver.idle, driver.scratch

        def stall(name: str) -> None:
            note(f"longest stall while {name}", driver.stall())

        yield lambda: window.windowHandle().isExposed()
        note("launch to a usable window", process_age())
        driver.stall()
        yield lambda: workspace.models.in_use and idle()
        stall("the model loads")
        start = time.perf_counter()
        workspace.opener.open(path)
        yield lambda: window.display.base
        note("open to first picture", time.perf_counter() - start + painted(lambda: None))
        yield lambda: workspace.current.analysis
        painted(lambda: None)
        note("open to particles", time.perf_counter() - start)
        yield idle
        stall("it opens and classifies")
        assert workspace.current.map
        height, width, _ = workspace.current.map.shape
        window.figures.export(scratch / "a.png", Request())
        start = time.perf_counter()
        yield idle
        note("first PNG export", time.perf_counter() - start)
        stall("it exports")
        for kind in ("svg", "pdf"):
            window.figures.export(scratch / f"a.{kind}", Request())
        yield idle
        stall("it exports SVG and PDF")
        window.views.spectrum_view.band.setRegion((1400, 1500))
        yield idle
        stall("it makes a band image")
        clicks, answers = [], []
        for step in range(1, 16):
            start = time.perf_counter()
            clicks.append(painted(lambda step=step: window.selection.select((height * step // 16, width * step // 16))))
            yield idle
            answers.append(time.perf_counter() - start)
        note("click to spectrum, median", median(clicks))
        note("click to evidence, median", median(answers))
        note(
            "change of layer, slowest", max(painted(lambda each=each: window.display.set_layer(each)) for each in Layer)
        )
        assert workspace.current.analysis
        window.selection.select_particle(workspace.current.analysis.particles[0])
        yield idle
        for name in ("probability", "carbonyl", "likeness"):
            start = time.perf_counter()
            window.commands.actions[f"layer_{name}"].trigger()
            yield idle
            note(f"layer of {name}, whole", time.perf_counter() - start)
        stall("it makes those layers")
        window.display.set_layer(Layer.VOTES)
        note(
            "strictness, median",
            median(painted(lambda v=v: window.analysis_menu.strictness.setValue(v)) for v in range(30, 40)),
        )
        note("next particle, median", median(painted(lambda: window.reviewer.queue.step(1)) for _ in range(9)))
        yield idle
        moves = []
        for _ in range(8):
            moves += [
                painted(lambda: window.views.map_view.zoom(1.5)),
                painted(lambda: window.views.map_view.box.translateBy((1, 1))),
            ]
        note("zoom or pan, slowest", max(moves))
        rows.append(("peak memory, MiB", f"{memory_mib('VmHWM'):.0f}"))
        driver.stall()
        workspace.opener.open_demo()
        yield idle
        stall("it simulates the demo")

    drive(steps)
    table(path.name, ["what", "ms"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
