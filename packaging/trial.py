"""Uses the commands of an installed `mpviewer` from outside, and exits with the reason if it does not work."""

import csv
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import product
from pathlib import Path

import numpy as np
import psutil
from run import ROOT

from mpviewer.workflows.report import SAMPLES_FOR_A_WORKER

sys.path.append(str(ROOT / "tests"))
import helpers
import map_files

from mpviewer import load_model
from mpviewer.simulation.scenes import WAVENUMBER

MAP = "проба 1.map"  # a name that no single-byte Western code page holds
DEMO_PLASTICS = ("PE", "PP")
BANDS = {"first": (2916, 2848, 1466), "second": (2240, 1600, 900)}  # of two made-up materials


def surroundings(folder: Path) -> dict[str, str]:
    """Nothing of this Python, and on Linux nothing of this user's settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "QT_", "VIRTUAL_ENV"))}
    return kept | {f"XDG_{kind}_HOME": str(folder / "home") for kind in ("CONFIG", "DATA", "CACHE")}


def _run(command: Path, folder: Path, *arguments: str) -> str:
    done = subprocess.run(
        [command, *arguments], cwd=folder, env=surroundings(folder), capture_output=True, errors="replace"
    )
    if done.returncode or "Traceback" in done.stdout + done.stderr:  # Wine gives both as one
        sys.exit(f"mpviewer {' '.join(arguments)} failed with status {done.returncode}:\n{done.stderr or done.stdout}")
    return done.stdout


def _write_spectrum(path: Path, bands: tuple[int, ...], width: float = 12) -> None:
    wavenumber = np.arange(700.0, 3800, 4)
    absorbance = sum(1 / (1 + ((wavenumber - at) / width) ** 2) for at in bands)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.c_[wavenumber, absorbance], delimiter=",", header="wavenumber,absorbance", comments="")


def try_commands(command: Path, folder: Path) -> None:
    folder.mkdir()
    for name in re.findall(r"^    (\w+)", _run(command, folder, "--help"), re.MULTILINE) or sys.exit("No commands"):
        _run(command, folder, name, "--help")  # each is imported by name
    _run(command, folder, "demo", "--write", MAP)
    _run(command, folder, "classify", MAP, "--out", "results", "--report")
    results = folder / "results" / Path(MAP).stem
    with (results / "particles.csv").open(encoding="utf-8-sig") as table:
        lacking = set(DEMO_PLASTICS) - {row["material"] for row in csv.DictReader(table)}
    lacking |= {".png", ".h5", ".json", ".pdf", ".xlsx"} - {path.suffix for path in results.rglob("*")}
    if lacking:
        sys.exit(f"The results of the demo lack {', '.join(sorted(lacking))}")
    _write_spectrum(folder / "spectrum.csv", BANDS["first"])
    if "spectrum.csv" not in _run(command, folder, "identify", "spectrum.csv"):
        sys.exit("identify did not list the spectrum")


def try_readers(command: Path, folder: Path) -> None:
    """Each of these needs a library that is imported late, or one with data or compiled code of its own."""
    files = folder / "formats"
    files.mkdir()
    cube = np.array([map_files.banded(WAVENUMBER, seed) for seed in range(6)]).reshape(2, 3, -1)
    for write in (map_files.opus_image, map_files.envi, map_files.matlab, map_files.hdf5):
        path = write(files, cube, WAVENUMBER).relative_to(folder)
        if not re.search(rf"\b{len(WAVENUMBER)}\b", _run(command, folder, "info", str(path))):
            sys.exit(f"info did not give the bands of {path}")
    rows = [["Wellenzahl (cm-1)", "Körnchen", "Faser"], *zip(WAVENUMBER, *cube[0, :2], strict=True)]
    for encoding in ("cp1252", "utf-16"):
        (files / f"{encoding}.txt").write_text(map_files.table_text(rows, "\t"), encoding)
    map_files.workbook(files / "book.xlsx", spectra=rows)
    map_files.jcamp(files / "one.jdx", WAVENUMBER, cube[0, 0])
    names = [f"formats/{name}" for name in ("cp1252.txt", "utf-16.txt", "book.xlsx", "one.jdx")]
    _run(command, folder, "identify", *names, "--out", "identified.csv")
    if (folder / "identified.csv").read_text("utf-8-sig").count("Körnchen") != 3:
        sys.exit("identify did not give the spectra's names as they were written")


def _has_worker(folder: Path) -> bool:
    """Under Wine it is no child of the command, so it is known by where it runs."""
    running = (process.info for process in psutil.process_iter(["cmdline", "cwd"]))
    return any(each["cwd"] == str(folder) and "--multiprocessing-fork" in (each["cmdline"] or ()) for each in running)


def try_campaign(command: Path, folder: Path) -> None:
    """Enough samples for the reports to be shared among processes, each of which is the application started anew."""
    count = 2 * SAMPLES_FOR_A_WORKER
    shape = (16, 16)
    model = load_model(device="cpu")
    (folder / "maps").mkdir()
    for number in range(count):
        scene = helpers.scene_of(shape, ("PE", helpers.disc(shape, 5 + number // 5, 5 + number % 5, 3)))
        helpers.write_envi(folder / "maps" / f"sample {number}.hdr", helpers.cube_of(scene, model))
    _run(command, folder, "classify", "maps", "--out", "campaign")
    had_worker = False
    with ThreadPoolExecutor(1) as pool:
        reporting = pool.submit(_run, command, folder, "report", "campaign", "--gallery", "0")
        while not had_worker and wait([reporting], timeout=0.5).not_done:
            had_worker = _has_worker(folder)
        reporting.result()
    if not had_worker:
        sys.exit("report started no worker process")
    if len(list(folder.glob("campaign/sample */*.pdf"))) < count:
        sys.exit("report left some samples without a PDF")


def try_learning(command: Path, folder: Path) -> None:
    """These load parts of torch and scikit-learn that classifying does not. They need `try_commands`' map."""
    for (name, bands), width in product(BANDS.items(), range(10, 16)):
        _write_spectrum(folder / "library" / name / f"{width}.csv", bands, width)
    _run(command, folder, "adapt", MAP, "--out", "adapted.safetensors")
    _run(
        command,
        folder,
        "train",
        "library",
        "--plastic",
        "first",
        "--not-plastic",
        "second",
        "--out",
        "taught.safetensors",
    )
    _run(command, folder, "search", "spectrum.csv", "--library", "library")
    _run(command, folder, "compare", "library", "--folds", "2", "--effort", "0.01", "--out", "comparison")


def try_frozen(command: Path, folder: Path) -> None:
    """All of the trials, since freezing can lose whatever is not plainly imported."""
    for trial in (try_commands, try_readers, try_campaign, try_learning):
        trial(command, folder)
        print(f"Passed: {trial.__name__}", flush=True)
