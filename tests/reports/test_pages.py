from report_helpers import pdf_text

from mpviewer.reports.content.heading import Heading
from mpviewer.reports.content.table import Line, Table
from mpviewer.reports.pdf import pages


def test_a_matrix_of_twenty_materials_is_one_table_on_one_page(tmp_path):
    names = [f"Material{number:02}" for number in range(20)]
    lines = [Line((row, *(25 * (row == column) for column in names))) for row in names]
    table = Table("Confusion matrix", ("Reference", *names), lines)
    pages.write_pages(tmp_path / "matrix.pdf", pages.set_table(table), "Matrix", Heading())
    text = pdf_text(tmp_path / "matrix.pdf")
    assert "Page 1 of 1" in text
    assert text.count("Reference") == 1
    assert [text.count(name) for name in names] == [2] * 20
