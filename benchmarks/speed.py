"""Times the Python API and the command line beside today's methods. Run it on an idle Linux machine."""

import argparse
import ast
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from common import DATA, composed, composed_field, seconds, table, tool
from threadpoolctl import threadpool_info

import mpviewer
from mpviewer.analysis.spectra.inspection import inspect
from mpviewer.model.classifier import Model

AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
# These would slow the other methods, or every start, in a way that users do not see.
HANDICAPS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")
COMMAND = """
import atexit, sys
from mpviewer.cli.main import main
peak = lambda: next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
atexit.register(lambda: print(peak(), flush=True))
sys.exit(main())
"""
IMPORT_TORCH = "import os, torch; os._exit(0)"  # without taking torch apart again, as a command ends


def to_particles(path: Path, model: Model, repeats: int = 5) -> float:
    return seconds(lambda: mpviewer.analyse(mpviewer.open_map(path), model).particles, repeats)


def python(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def command(*arguments: object, repeats: int = 1) -> tuple[float, float]:
    """The best seconds, and the peak memory in MiB, of the command line."""
    outputs = []
    took = seconds(lambda: outputs.append(python("-c", COMMAND, *arguments)), repeats)
    return took, int(outputs[-1].split()[-1]) / 1024


def token_a_band(bands: int, sample: int = 32) -> float:
    """Seconds a spectrum for the paper's layout: 2 layers and 4 heads. Its width is not published, so ours is used."""
    layer = torch.nn.TransformerEncoderLayer(64, 4, 256, batch_first=True)
    network = torch.nn.Sequential(torch.nn.Linear(1, 64), torch.nn.TransformerEncoder(layer, 2)).eval()
    with torch.inference_mode():
        return seconds(lambda: network(torch.rand(sample, bands, 1)), 3) / sample


def reordered(header: Path, interleave: str) -> Path:
    target = header.with_stem(interleave)
    target.write_text(header.read_text().replace("= bip", f"= {interleave}"))
    cube = np.fromfile(header.with_suffix(".dat"), "<f4").reshape(mpviewer.open_map(header).shape)
    np.ascontiguousarray(cube.transpose((0, 2, 1) if interleave == "bil" else (2, 0, 1))).tofile(
        target.with_suffix(".dat")
    )
    return target


def instructions() -> str:
    """What each library has really chosen."""
    blas = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    in_numpy = np.lib.introspect.opt_func_info("add", "float32")["add"].popitem()[1]["current"]
    return f"torch {torch.backends.cpu.get_cpu_capability()}, numpy {in_numpy}, OpenBLAS {' '.join(blas)}"


def beside_others(folder: Path, model: Model) -> None:
    maps = {
        "`standards`, 241 × 244": composed(folder / "standards.hdr", seed=20),
        "`loaded`, 242 × 242": composed_field(folder / "loaded.hdr", 242),
    }

    def row(name: str) -> list[str]:
        others = ast.literal_eval(tool("baselines.py", maps[name]))
        ours = to_particles(maps[name], model)
        return [name, f"{ours:.2f}", *(f"{took:.2f} ({took / ours:.1f}×)" for took in others.values())]

    table(f"Seconds with {instructions()}", ["map", "mpviewer", "library search", "forest"], map(row, maps))


def by_size(folder: Path, model: Model, maps: dict[str, Path]) -> None:
    torch_s = seconds(lambda: python("-c", IMPORT_TORCH), 3)

    def row(name: str) -> list[str]:
        path = maps[name]
        pixels = mpviewer.open_map(path).spectrum_number.size
        small = pixels < 100_000
        analyse_s = to_particles(path, model, 3 if small else 2)
        classify_s, peak = command("classify", path, "--out", folder / "out", "--force", repeats=3 if small else 1)
        times = f"{classify_s:.2f}", f"{classify_s - torch_s:.2f}", f"{classify_s / analyse_s:.1f}"
        return [name, f"{analyse_s:.2f}", f"{pixels / analyse_s:,.0f}", *times, f"{peak:.0f}"]

    header = ["map", "`analyse`, s", "spectra/s", "`classify`, s", "less torch", "times `analyse`", "its peak, MiB"]
    table(f"By size; importing torch takes {torch_s:.2f} s", header, map(row, maps))


def command_rows(folder: Path, usual: Path, largest: Path) -> Iterator[list[str]]:
    many = folder / "many"
    shutil.rmtree(many, ignore_errors=True)
    shutil.rmtree(folder / "out")
    many.mkdir()
    for number in range(10):
        (many / f"{number}.map").hardlink_to(usual)
    commands = {
        "`--help`": ["--help"],
        "`info`, the largest map": ["info", largest],
        "`demo --write`": ["demo", "--write", folder / "demo.map"],
        "`classify`, ten maps of 241 × 244": ["classify", many, "--out", folder / "out"],
        "the same again, all done already": ["classify", many, "--out", folder / "out"],
    }
    for name, line in commands.items():
        took, peak = command(*line)
        yield [name, f"{took:.2f}", f"{peak:.0f}"]


def call_rows(folder: Path, model: Model, usual: Path) -> Iterator[list[str]]:
    spectral_map = mpviewer.open_map(usual)
    axis = spectral_map.wavenumber
    spectra = spectral_map.read(np.arange(10000))
    envi = folder / "standards.hdr"
    bil = reordered(envi, "bil")
    bsq = reordered(envi, "bsq")
    whole = Model(model.file, "cpu", early_exit=False)
    calls = {
        "`load_model`, torch imported": mpviewer.load_model,
        "`predict`, 1 spectrum": lambda: model.predict(axis, spectra[0]),
        "`predict`, 10,000 spectra": lambda: model.predict(axis, spectra),
        "evidence and templates for a pixel": lambda: inspect(model, spectral_map, spectra[0], None),
        "`standards` as ENVI BIL": lambda: to_particles(bil, model, 1),
        "`standards` as ENVI BSQ": lambda: to_particles(bsq, model, 1),
        "`standards` without the early exit": lambda: to_particles(envi, whole, 1),
    }
    for name, call in calls.items():
        yield [name, f"{1000 * seconds(call, 3):,.1f}"]
    sampled = token_a_band(len(axis)) * spectral_map.spectrum_number.size
    yield ["`standards` with a token a band, from a sample", f"{1000 * sampled:,.0f}"]


def measure(args: argparse.Namespace) -> None:
    """With the instructions that the environment allows. Beyond AVX2, only the first table."""
    folder = args.folder
    model = mpviewer.load_model(device="cpu")
    beside_others(folder, model)
    if args.limited_to != "avx2":
        return
    usual = composed(folder / "usual.map", seed=20)
    maps = {"241 × 244": usual}
    if args.all:
        maps = {"CA small UF, 13 × 16": DATA / "instruments/envi/CA small UF.hdr", **maps}
        maps["762 × 772, 2 GB"] = composed(folder / "tenfold.map", 762, 772, seed=21)
    if args.large:
        maps["1,500 × 1,500, 7.7 GB"] = composed(folder / "large.map", 1500, 1500, seed=22)
    by_size(folder, model, maps)
    largest = [*maps.values()][-1]
    if args.all:
        table("Commands", ["command", "seconds", "peak, MiB"], command_rows(folder, usual, largest))
        table("Python", ["call", "ms"], call_rows(folder, model, usual))
    if args.large:
        screen = ["xvfb-run", "-a", "-s", "-screen 0 1440x900x24"]
        subprocess.run([*screen, sys.executable, Path(__file__).with_name("window.py"), largest], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the composed maps: 0.6 GB, and 3 GB more with --all")
    parser.add_argument("--large", action="store_true", help="also a map of 7.7 GB, and the window with it")
    parser.add_argument("--all", action="store_true", help="also other sizes, commands and calls")
    parser.add_argument("--limited-to", choices=["avx2", "nothing"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.limited_to:
        measure(args)
        return
    args.folder.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    usual = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    # Libraries choose their instructions as they load, so each choice needs a process of its own.
    for name, limits in {"avx2": AVX2, "nothing": {}}.items():
        subprocess.run([sys.executable, *sys.argv, "--limited-to", name], env=usual | limits, check=True)
    print(f"\nMeasured in {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
