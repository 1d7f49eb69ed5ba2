"""Opens, edits, saves and reopens 50 composed maps of 241 × 244: xvfb-run python benchmarks/leaks.py [COUNT]

Every fifth visit opens the side windows too, and every twentieth adapts the model.
"""

import ctypes
import sys
import tempfile
from pathlib import Path

from common import DATA, composed, table
from driving import Driver, Steps, drive, memory_mib

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from visiting import census, visit

SCENES = ("standards", "dirty", "mirror")
FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class HeapInfo(ctypes.Structure):
    """glibc's `struct mallinfo2`, of which `hblkhd` and `uordblks` are the bytes in use."""

    _fields_ = tuple((name, ctypes.c_size_t) for name in FIELDS.split())


def memory() -> dict[str, str]:
    """A leak shows in what is allocated. What is resident includes freed blocks that the allocator keeps for reuse."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = HeapInfo
    heap = mallinfo()
    allocated = (heap.uordblks + heap.hblkhd) / 2**20
    return {"allocated, MiB": f"{allocated:.1f}", "resident, MiB": f"{memory_mib('RssAnon'):,.0f}"}


def main(count: int) -> None:
    rows: list[dict[str, object]] = []

    def steps(driver: Driver) -> Steps:
        scratch = driver.scratch
        (scratch / "temporary").mkdir()
        tempfile.tempdir = str(scratch / "temporary")
        (scratch / "spectrum.csv").symlink_to(DATA / "exports" / "PP.CSV")
        maps = [composed(scratch / f"{scene}.map", scene=scene) for scene in SCENES]
        for number in range(1, count + 1):
            (path := scratch / f"{number}.map").hardlink_to(maps[number % 10 % len(maps)])
            for _ in visit(driver.window, path, scratch, thorough=number % 5 == 0, adapt=number % 20 == 5):
                yield driver.idle
            if number % 10 == 0:
                rows.append({"visits": number, **census(driver.window), **memory()})

    drive(steps)
    table("What the window holds", list(rows[0]), (list(row.values()) for row in rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
