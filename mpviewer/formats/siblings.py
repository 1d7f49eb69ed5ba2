"""Finds the other files of a map that is stored in several."""

from pathlib import Path

from mpviewer.errors import InputError


def namesakes(path: Path, stem: str) -> list[Path]:
    """The files beside `path` whose names begin with `stem`, in any letter case: files often come from Windows."""
    return [entry for entry in path.parent.iterdir() if entry.name.lower().startswith(stem.lower()) and entry.is_file()]


def sibling(path: Path, names: list[str]) -> Path | None:
    """The first of `names` that lies beside `path`. The first name's stem begins every other."""
    beside = namesakes(path, Path(names[0]).stem)
    for name in names:
        if found := [entry for entry in beside if entry.name.lower() == name.lower()]:
            return min(found, key=lambda entry: entry.stem != Path(name).stem)
    return None


def needed_sibling(path: Path, names: list[str], what: str) -> Path:
    if found := sibling(path, names):
        return found
    raise InputError(f"has no {what} beside it (looked for {names[0]})")
