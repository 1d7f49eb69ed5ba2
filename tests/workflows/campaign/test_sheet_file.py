import datetime
from pathlib import Path

import openpyxl
import pytest
from report_helpers import saved, squares

from mpviewer.errors import InputError
from mpviewer.workflows.campaign.sheet import read_sheet
from mpviewer.workflows.campaign.sheet_file import export_sheet, import_sheet


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    return read_sheet(Path(saved(folder, name, squares(PE=1))) for name in ("North 1", "south.v2", "rinse"))


@pytest.fixture
def read(sheet, tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
        return import_sheet(tmp_path / "sheet.csv", sheet)

    return read


def by_name(imported):
    return {path.parent.name: sample for path, sample in imported.samples.items()}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "map,site,role,amount,mapped\nNorth 1.hdr,Mühle,sample,2.5L,25%\nrinse.hdr,,blank,,\n",
        "Survey, spring 2027\n\nMAP;Site;Role;Amount;Mapped\r\n"
        "north 1;Mühle;Sample;2,5 l;25 %\r\n;;;;\r\nRINSE;;Blank\r\n",
        "File name\tLocation\tType\tVolume (L)\t% mapped\n"
        "C:\\maps\\North 1.dat\tMühle\t\t2,5\t25\nrinse\t\tField blank\t-\tn/a",
        'No.,map,site,role,volume,unit,share mapped\n1,North 1, Mühle ,,"2,5",litres,1/4\n2,rinse,,BLANK,,,\n',
    ],
)
def test_a_sheet_is_read_as_people_type_it(read, text, encoding):
    samples = by_name(read(text, encoding))
    north = samples["North 1"]
    assert (north.site, north.amount, north.amount_unit, north.mapped_share) == ("Mühle", 2.5, "L", 0.25)
    assert [Path(path).parent.name for path in north.blanks] == ["rinse"] and samples["rinse"].role == "blank"


def test_a_workbook_is_read_from_the_sheet_that_has_the_table_with_its_dates_and_percentages(sheet, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet()
    for row in (["Survey"], [], ["Map", "Replicate", "Date", "Amount [mL]", "Mapped (%)", "Aliquot"]):
        page.append(row)
    page.append(["south.v2", 2, datetime.datetime(2027, 3, 1), 500, 0.25, 1])
    page["E4"].number_format = page["F4"].number_format = "0%"
    book.save(tmp_path / "sheet.xlsx")
    south = by_name(import_sheet(tmp_path / "sheet.xlsx", sheet))["south.v2"]
    assert (south.replicate, south.date, south.amount, south.amount_unit) == ("2", "2027-03-01", 500, "mL")
    assert (south.mapped_share, south.aliquot) == (0.25, 1)


def test_names_that_differ_only_as_programs_write_them_are_the_same(read):
    north = by_name(read("map,site,replicate\nNorth 1,Mill\xa0 weir,1.0\n"))["North 1"]
    assert (north.site, north.replicate) == ("Mill weir", "1")


def test_rows_without_a_map_maps_without_a_row_and_unused_columns_are_named(read):
    imported = read("map,weather\nNorth 1,rain\nnorht 2,sun\n")
    assert imported.unmatched == ["line 3 of the sample sheet, 'norht 2', matches no map"]
    assert "weather" in imported.notes[0] and "south.v2, rinse" in imported.notes[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample,site\na,b\n", "no column 'map'"),
        ("map,amount\nrinse,2.5\n", "line 2, amount: '2.5' is no amount"),
        ("map;amount\nrinse;1,000 L\n", "write 1,000 as 1000 or as 1.000"),
        ("map,mapped\nrinse,0.5\n", "fraction or a percentage"),
        ("map,mapped\nrinse,150%\n", "at most 100%"),
        ("map,Area mapped (mm²)\nrinse,50\n", "line 2, mapped: 50 is in 'mm2'"),
        ("map,Aliquot (µL)\nrinse,50\n", "line 2, aliquot: 50 is in"),
        ("map,role\nrinse,blnak\n", "is no role"),
        ("map,site,amount\nrinse,a,2,5 L\n", "more cells than there are titles"),
        ("map,site\nrinse,a\nRinse.hdr,b\n", "line 3, names the same map as line 2"),
        ("map,volume,mass\nrinse,1 L,2 g\n", "two columns for the amount"),
        ("map,site\nelsewhere,a\n", "names none of the maps"),
        ("map,sample,amount\nNorth 1,A,1 L\nsouth.v2,A,2 L\n", "give each a replicate"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_an_exported_sheet_is_read_back_the_same(read, sheet, tmp_path):
    samples = read("map,sample,amount,mapped,notes\nNorth 1,=A,1 m3,13 mm,-5 °C\nsouth.v2,B,40 g,12.5%,\n").samples
    filled = read_sheet(sheet.briefs)
    filled.__dict__["stored"] = samples
    export_sheet(tmp_path / "out.csv", filled)
    assert "'=A" in (tmp_path / "out.csv").read_text("utf-8")
    assert import_sheet(tmp_path / "out.csv", sheet).samples == samples


@pytest.mark.parametrize(
    ("title", "share", "diameter_mm"),
    [("Filter diameter", None, 13), ("Mapped (per cent)", 0.13, None), ("Mapped (% of filter)", 0.13, None)],
)
def test_a_bare_number_is_what_its_title_says(read, title, share, diameter_mm):
    north = by_name(read(f"map,{title}\nNorth 1,13\n"))["North 1"]
    assert (north.mapped_share, north.filter_diameter_mm) == (share, diameter_mm)
