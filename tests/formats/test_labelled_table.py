import numpy as np
import pytest

from mpviewer import InputError
from mpviewer.formats.labelled_table import read_labelled_table
from mpviewer.formats.units import Unit

AXIS = 700.5 + 8 * np.arange(25)
CLEAN = "\n".join(",".join(map(str, row)) for row in [["label", *AXIS], ["PE", *AXIS / 1000], ["wool", *AXIS / 500]])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "," + CLEAN.replace("\n", "\n,"),
        CLEAN.removeprefix("label"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Our library, 2026\n\n" + CLEAN.replace(",", "\t") + "\n\t\t\nend of export\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    table = read_labelled_table(tmp_path / "a.csv", Unit.ABSORBANCE)
    assert table.label.tolist() == ["PE", "wool"]
    np.testing.assert_allclose(table.wavenumber, AXIS)
    np.testing.assert_allclose(table.absorbance, [AXIS / 1000, AXIS / 500], rtol=1e-6)


def test_a_word_among_the_numbers_is_named_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN.replace("1.401", "oops"))
    with pytest.raises(InputError, match="line 3 has 'oops'"):
        read_labelled_table(tmp_path / "a.csv", Unit.ABSORBANCE)
