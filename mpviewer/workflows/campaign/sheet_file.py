"""A sample sheet as a file: read from CSV or xlsx as people type it, and written as CSV."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from mpviewer.analysis.counts import typed
from mpviewer.analysis.counts.sample import BLANK
from mpviewer.errors import InputError, naming
from mpviewer.formats.registry import READERS
from mpviewer.formats.storage import check_file
from mpviewer.formats.text.cells import Row, number, opened_tables
from mpviewer.reports.csv_tables import write_csv
from mpviewer.workflows.campaign import linking
from mpviewer.workflows.campaign.columns import COLUMNS, MAP_TITLES, with_cells
from mpviewer.workflows.campaign.sheet import Sheet

MAP = "map"
UNIT = "unit"
TITLES = {
    **dict.fromkeys(MAP_TITLES, MAP),
    **dict.fromkeys((UNIT, "units", "amount unit", "volume unit"), UNIT),
    **{title: name for name, column in COLUMNS.items() for title in (name, *column.other_titles)},
}
WITH_UNITS = "amount", "aliquot", "mapped"
OF_THE_FIRST_ROW = "site", "replicate", "date", "role", "amount"
NOTHING = {"-", "–", "—", "n/a", "na", "#n/a"}


@dataclass(frozen=True)
class Imported:
    """What a file makes of a campaign's sheet."""

    samples: linking.Samples  # the details to save, for every result
    unmatched: list[str]  # a sentence for each row that matches no map
    notes: list[str]


@dataclass(frozen=True)
class _Title:
    name: str  # one of TITLES' values; empty for a column that is not used
    unit: str = ""  # of its bare numbers


def _title(cell: str) -> _Title:
    """For such as "Volume (mL)", "amount_L" or "% mapped". Whatever stands in brackets is taken for the unit."""
    words = re.findall(r"%|[^\W_]+", typed.plain(cell))
    units = [word for word in words if word in ("%", "mm") or typed.unit_named(word)]
    for rest in (words, [word for word in words if word not in (*units, "in")]):
        if name := TITLES.get(" ".join(rest)):
            return _Title(name, units[0] if units else "mm" if "diameter" in words else "")
    before, _, bracketed = typed.plain(cell).partition("(")
    unit = "%" if re.search("%|per ?cent", bracketed) else bracketed.partition(")")[0]
    return _Title(TITLES.get(" ".join(re.findall(r"[^\W_]+", before)), ""), unit)


def _titles_in(row: Row) -> set[str]:
    return {_title(cell).name for cell in row.cells} - {""}


def _table(path: Path) -> tuple[Row, list[Row]]:
    """The header, which is the first row that has `map` and most other titles, and the rows beneath it."""
    check_file(path)
    with opened_tables(path, per_cent_signs=True) as tables:
        for text in tables:
            headers = [
                (len(_titles_in(row)), delimiter, row)
                for delimiter in text.known_delimiter or "\t;,|"
                for row in text.head(delimiter)
                if MAP in _titles_in(row)
            ]
            if headers:
                _, delimiter, header = max(headers, key=lambda found: found[0])
                return header, list(text.rows(delimiter, header.line))[1:]
    raise InputError("has no column 'map'; the row of titles needs one, with each map's name beneath it")


def _columns(header: Row) -> dict[str, tuple[int, str]]:
    """The place of each column that is used, and its unit. A column's own name goes before its other titles."""
    found = defaultdict(list)
    for place, title in enumerate(map(_title, header.cells)):
        if title.name:
            found[title.name].append((place, title.unit))
    for name, places in found.items():
        if len(places) > 1:
            places[:] = [each for each in places if typed.plain(header.cell(each[0])).startswith(name)] or places
        if len(places) > 1:
            one, other = (header.cell(place) for place, _ in places[:2])
            raise InputError(f"has two columns for the {name}, '{one}' and '{other}'; keep one")
    return {name: places[0] for name, places in found.items()}


def _cells(row: Row, columns: dict[str, tuple[int, str]]) -> dict[str, str]:
    cells = {name: re.sub(r"^'(?=[=+\-@])", "", row.cell(place)) for name, (place, _) in columns.items()}
    cells = {name: "" if text.casefold() in NOTHING and name != "site" else text for name, text in cells.items()}
    unit = cells.pop(UNIT, "")
    for name in cells.keys() & WITH_UNITS:
        if number(cells[name]) is not None:
            if name != "amount" and columns[name][1] not in ("", "%", "mm"):
                raise InputError(
                    f"line {row.line}, {name}: {cells[name]} is in '{columns[name][1]}'; "
                    "give a share, such as 25%, or for 'mapped' a diameter, such as 13 mm"
                )
            cells[name] += f" {unit if name == 'amount' and unit else columns[name][1]}"
    return cells


def _names(sheet: Sheet, path: Path) -> Iterator[set[str]]:
    """What a row may call the map: its file with any of its folders, the same without extension, and its result."""
    stored = PureWindowsPath(sheet.briefs[path].summary["map"]["path"])  # it takes either slash
    ends = {typed.plain("/".join(stored.parts[-length:])) for length in range(1, len(stored.parts) + 1)}
    yield ends
    yield {end.removesuffix(typed.plain(stored.suffix)) for end in ends}
    yield {typed.plain(path.parent.name)}


class _Maps:
    """Finds the result that a row names."""

    def __init__(self, sheet: Sheet) -> None:
        self._by_name: list[dict[str, list[Path]]] = [defaultdict(list) for _ in range(3)]
        for path in sheet.briefs:
            for index, names in zip(self._by_name, _names(sheet, path), strict=True):
                for name in names:
                    index[name].append(path)

    def find(self, text: str) -> Path | None:
        """A name with its folders is tried without them too, as the maps may have moved."""
        if text.endswith("/") and (results := self._by_name[-1].get(typed.plain(text[:-1]))):
            return results[0]
        typed_path = PureWindowsPath(typed.plain(text))
        whole = "/".join(typed_path.parts)
        stem = typed_path.stem if typed_path.suffix in READERS else typed_path.name
        for name in (whole, typed_path.name, stem):
            for index in self._by_name:
                if len(found := index.get(name, [])) > 1:
                    choice = " or ".join(f"{path.parent.name}/" for path in found)
                    raise InputError(f"'{text}' fits several maps; give its folder too, or its result, as {choice}")
                if found:
                    return found[0]
        return None


def _row_by_row(sheet: Sheet, header: Row, rows: list[Row]) -> Imported:
    columns = _columns(header)
    maps = _Maps(sheet)
    edited: linking.Samples = {}
    lines: dict[Path, int] = {}
    firsts: dict[str, dict[str, str]] = {}
    unmatched = []
    for row in rows:
        cells = _cells(row, columns)
        name = cells.pop(MAP)
        if row.cells == header.cells:
            continue
        try:
            path = maps.find(name)
            if not path:
                said = name or " ".join(row.cells).strip()
                unmatched.append(f"line {row.line} of the sample sheet, '{said}', matches no map")
                continue
            if any(map(str.strip, row.cells[len(header.cells) :])):
                raise InputError("has more cells than there are titles; put a number with a comma in quotation marks")
            if path in lines:
                raise InputError(f"names the same map as line {lines[path]}")
            first = firsts.setdefault(cells.get("sample", ""), cells)
            if cells.get("sample") and not any(map(cells.get, OF_THE_FIRST_ROW)):
                cells |= {column: first[column] for column in first.keys() & OF_THE_FIRST_ROW}
            edited[path] = with_cells(sheet.rows[path], cells)
            lines[path] = row.line
        except InputError as error:
            raise InputError(f"line {row.line}, {error}") from None
    if not edited:
        raise InputError("names none of the maps in the results" + "".join(f"; {each}" for each in unmatched[:1]))
    used = {place for place, _ in columns.values()}
    lists = {
        "Columns that are not used": [cell for at, cell in enumerate(header.cells) if cell.strip() and at not in used],
        "Maps without a row, which keep their details": [
            each.parent.name for each in sheet.briefs if each not in lines
        ],
    }
    notes = [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]
    names_blanks = "role" in columns and any(sample.role == BLANK for sample in edited.values())
    return Imported(linking.linked(sheet.stored, edited, anew=names_blanks), unmatched, notes)


def import_sheet(path: Path, sheet: Sheet) -> Imported:
    """The details that the file gives. A column that it lacks stays as it is, and an empty cell clears its detail."""
    with naming(path):
        return _row_by_row(sheet, *_table(path))


def export_sheet(path: Path, sheet: Sheet) -> None:
    """Writes the sheet as CSV, which `import_sheet` reads back. A map whose name is shared goes by its result."""
    files = [brief.summary["map"]["file"].casefold() for brief in sheet.briefs.values()]
    rows = []
    for each, row in sheet.rows.items():
        file = sheet.briefs[each].summary["map"]["file"]
        name = file if files.count(file.casefold()) == 1 else f"{each.parent.name}/"
        rows.append([name, *(column.show(row) for column in COLUMNS.values())])
    write_csv(path, [MAP, *COLUMNS], rows)
