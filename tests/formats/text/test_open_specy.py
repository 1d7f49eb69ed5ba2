"""Libraries in the layouts of Open Specy's write_spec(), and of its older downloads."""

import json

import numpy as np
import pytest
from map_files import banded, table_text

from mpviewer import InputError
from mpviewer.formats.registry import is_map
from mpviewer.formats.text.labelled_table import read_labelled_table

AXIS = np.arange(102, 3900, 6)
INFRARED = AXIS > 650
VALUES = np.array([banded(AXIS, seed) for seed in range(3)], float)
CELLS = [[*np.where(INFRARED, values.astype(object), "NA")] for values in VALUES[:2]] + [list(VALUES[2])]
METADATA = {
    "x": [1, 2, 1],
    "y": [1, 1, 2],
    "sample_name": ["a1", "b2", "c3"],
    "spectrum_identity": ["polyethylene", "NA", "pet"],
    "material_class": ["polyolefins", "cellulose", "polyesters"],
    "spectrum_type": ["ftir", "ftir", "raman"],
    "raman_laser": ["NA", "NA", "785 nm"],
}
DESCRIBED = list(zip(*METADATA.values(), strict=True))


def as_csv(folder):
    rows = [[*values, *words] for values, words in zip(CELLS, DESCRIBED, strict=True)]
    (folder / "a.csv").write_text(table_text([[*AXIS, *METADATA], *rows]))
    return folder / "a.csv"


def as_json(folder):
    spectra = dict(zip(METADATA["sample_name"], CELLS, strict=True))
    (folder / "a.json").write_text(json.dumps({"wavenumber": AXIS.tolist(), "spectra": spectra, "metadata": METADATA}))
    return folder / "a.json"


def as_json_in_another_order(folder):
    content = json.loads(as_json(folder).read_text())
    content["spectra"] = {name: content["spectra"][name] for name in ("a1", "c3", "b2")}
    (folder / "a.json").write_text(json.dumps(content))
    return folder / "a.json"


def as_long_table(folder):
    named = zip(METADATA["sample_name"], CELLS, strict=True)
    rows = [[x, y, name] for name, values in named for x, y in zip(AXIS, values, strict=True) if y != "NA"]
    (folder / "ftir_library.csv").write_text(
        table_text([["wavenumber", "intensity", "sample_name"], ["cm-1", "-"], *rows])
    )
    (folder / "ftir_metadata.csv").write_text(table_text([METADATA, *DESCRIBED[::-1]]))
    return folder / "ftir_library.csv"


@pytest.mark.parametrize("write", [as_csv, as_json, as_json_in_another_order, as_long_table])
def test_a_library_gives_its_infrared_spectra_under_their_names(tmp_path, write):
    path = write(tmp_path)
    table = read_labelled_table(path)
    assert (table.label.tolist(), is_map(path)) == (["polyethylene", "cellulose"], False)
    assert table.notes[0] == "Left out, as Raman: 1 of its spectra."
    np.testing.assert_allclose(table.wavenumber, AXIS[INFRARED])
    np.testing.assert_allclose(table.absorbance, VALUES[:2, INFRARED], atol=1e-6)


def test_rs_own_format_is_refused_with_the_way_to_export(tmp_path):
    (tmp_path / "a.rds").write_bytes(b"\x1f\x8b")
    with pytest.raises(InputError, match=r"write_spec\(\) as \.csv or \.json"):
        read_labelled_table(tmp_path / "a.rds")
