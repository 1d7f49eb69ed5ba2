"""The licences of everything that the application carries."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
QT_NOTE = """Qt and PySide6 are used under the GNU LGPL version 3, whose text follows with that of the GPL, on which it
builds. They are separate libraries in this application's folder, and may be replaced. Their source is at
https://download.qt.io/official_releases/, and the licences of the code within Qt are at
https://doc.qt.io/qt-6/licenses-used-in-qt.html."""


def dependencies() -> list[Distribution]:
    """All that installing mpviewer installs, without its extras."""
    found: dict[str, Distribution] = {}
    waiting = [Requirement("mpviewer")]
    while waiting:
        wanted = waiting.pop()
        each = distribution(wanted.name)
        if each.name not in found or wanted.extras:
            found[each.name] = each
            for needed in map(Requirement, each.requires or ()):
                if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *wanted.extras)):
                    waiting.append(needed)
    return [found[name] for name in sorted(found, key=str.lower) if name != "mpviewer"]


def _texts(paths: Iterable[Path]) -> str:
    return "\n\n".join(dict.fromkeys(path.read_text("utf-8", "replace") for path in paths if path.is_file()))


def _of_package(each: Distribution) -> tuple[str, str]:
    files = [file for file in each.files or () if LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")]
    declared = each.metadata.get("License-Expression") or each.metadata.get("License") or ""
    return f"{each.name} {each.version}", f"{declared}\n\n{_texts(Path(str(file.locate())) for file in files)}"


def _of_system(libraries: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Those that PyInstaller copied from a Debian or Ubuntu machine."""
    if shutil.which("dpkg-query"):
        places = [
            f"*/{path.resolve().name}"
            for path in libraries
            if path.is_relative_to("/lib") or path.is_relative_to("/usr/lib")
        ]
        owners = subprocess.run(["dpkg-query", "--search", *places], capture_output=True, text=True).stdout
        for package in sorted(set(re.findall(r"^([a-z0-9.+-]+):", owners, re.MULTILINE))):
            yield package, _texts([Path("/usr/share/doc", package, "copyright")])
        yield "Licences to which those packages refer", _texts(sorted(Path("/usr/share/common-licenses").iterdir()))


def write_notices(path: Path, libraries: Iterable[Path]) -> None:
    python = _texts(Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix))
    sections = [
        (f"Python {sys.version.split()[0]}", python),
        ("Qt", f"{QT_NOTE}\n\n{_texts(sorted((Path(__file__).parent / 'licences').iterdir(), reverse=True))}"),
        *map(_of_package, [*dependencies(), distribution("pyinstaller")]),
        *_of_system(libraries),
    ]
    heading = "mpviewer carries the software below. Its own licence is in LICENSE, and its model's in MODEL_CARD.md.\n"
    body = "".join(f"\n\n{'=' * 100}\n{title}\n{'=' * 100}\n\n{text.strip()}\n" for title, text in sections)
    path.write_text(heading + body, "utf-8")
