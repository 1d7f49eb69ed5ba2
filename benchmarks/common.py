"""What the benchmarks share. Each prints Markdown tables for the docs."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
KNOWN_SETS = ("curtin_standards", "curtin_marine_test", "brandt_microftir", "kedzierski_tara", "flopp")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def per_cent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def tool(name: str, *arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-B", SHARED / "tools" / name, *map(str, arguments)], text=True)


def composed(path: Path, rows: int = 241, columns: int = 244, scene: str = "standards", seed: int = 0) -> Path:
    if not path.with_suffix(".truth.npz").exists() or not path.exists():
        tool("compose_map.py", path, "--scene", scene, "--rows", rows, "--columns", columns, "--seed", seed)
    return path


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
