"""Uses the window of an installed `mpviewer` by its screen and keys, and exits with the reason if it does not work."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import ImageColor, ImageGrab
from trial import DEMO_PLASTICS, MAP, surroundings

from mpviewer.materials import MATERIALS

LEAST_OUTLINE = 100  # screen pixels of each plastic's colour that have a dark one to their right
LEAST_INK = 0.02  # the share of a page of text that is not its background
WINDOW_SECONDS = 180


def _screen(screenshot: Path) -> np.ndarray:
    """(rows, columns, 3), which is also saved."""
    screen = ImageGrab.grab().convert("RGB")
    screen.save(screenshot, compress_level=1)
    return np.asarray(screen)


def _wait_until(holds: Callable[[], object], window: subprocess.Popen, failure: str) -> None:
    deadline = time.monotonic() + WINDOW_SECONDS
    while not holds():
        if window.poll() is not None or time.monotonic() > deadline:
            sys.exit(f"The window {failure}")
        time.sleep(1)


def _shows_particles(screen: np.ndarray) -> bool:
    """By their outlines, which come only when the analysis has finished. macOS shifts colours a little."""
    before_dark = screen[:, :-1][screen[:, 1:].max(2) < 50].astype(int)
    colours = (ImageColor.getrgb(MATERIALS[name].colour) for name in DEMO_PLASTICS)
    return all((np.abs(before_dark - colour) < 25).all(1).sum() >= LEAST_OUTLINE for colour in colours)


def _xdotool(title: str, *action: str) -> str:
    """What it prints for the action on the window whose title matches; empty if there is no such window."""
    command = ["xdotool", "search", "--onlyvisible", "--name", title, *action]
    return subprocess.run(command, capture_output=True, text=True).stdout


def _press(keys: str, title: str, window: subprocess.Popen) -> None:
    _wait_until(lambda: _xdotool(title), window, f"showed nothing with the title {title}")
    time.sleep(2)  # until it takes keys
    _xdotool(title, "windowfocus", "sleep", "1")
    subprocess.check_call(["xdotool", "key", keys])


def _shows_manual(screen: np.ndarray) -> bool:
    lines = _xdotool("mpviewer manual", "getwindowgeometry", "--shell").split()
    if not lines:
        return False
    place = {name: int(value) for name, value in (line.split("=") for line in lines)}
    top = place["Y"] + place["HEIGHT"] // 8
    left = place["X"] + place["WIDTH"] // 8
    page = screen[top : top + place["HEIGHT"] // 2, left : left + place["WIDTH"] // 2, 1]
    return LEAST_INK < (page != np.median(page)).mean() < 0.5


def _try_keys(window: subprocess.Popen, folder: Path, screenshot: Path) -> None:
    """Exports the particles, and opens the manual."""
    exported = folder / f"{Path(MAP).stem} particles.csv"
    _press("ctrl+shift+e", r"\.map", window)
    _press("Return", "Export particles", window)
    _wait_until(exported.exists, window, f"did not write {exported}")
    if not all(f",{name}," in exported.read_text("utf-8-sig") for name in DEMO_PLASTICS):
        sys.exit(f"{exported} lacks the demo's plastics")
    _press("shift+F1", r"\.map", window)
    picture = screenshot.with_stem(f"{screenshot.stem} manual")
    _wait_until(lambda: _shows_manual(_screen(picture)), window, f"did not show the manual; see {picture}")


def try_window(command: Path, folder: Path, screenshot: Path, killed: bool = os.name == "nt") -> None:
    """On `try_commands`' map. `killed` says that terminating kills the program, so that its status means nothing."""
    with subprocess.Popen([command, MAP], cwd=folder, env=surroundings(folder)) as window:
        try:
            failure = f"did not show the demo's particles; see {screenshot}"
            _wait_until(lambda: _shows_particles(_screen(screenshot)), window, failure)
            if shutil.which("xdotool"):
                _try_keys(window, folder, screenshot)
            else:
                print("Not tried, for want of xdotool: exporting from the window, and the manual.")
        finally:
            window.terminate()
    if window.returncode and not killed:
        sys.exit(f"The window closed with status {window.returncode}")
