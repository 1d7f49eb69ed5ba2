"""All the files of a report, on one sample or on several."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mpviewer.analysis.counting import Census
from mpviewer.analysis.result import Analysis
from mpviewer.export.reporting.class_map import write_class_map
from mpviewer.export.reporting.gallery import MOST_PARTICLES
from mpviewer.export.reporting.open_specy import write_particle_spectra
from mpviewer.export.reporting.pdf import write_pdf, write_samples_pdf
from mpviewer.export.reporting.sources import census_of, read_with_spectra
from mpviewer.export.reporting.workbook import write_samples_workbook, write_workbook

PDF, WORKBOOK, CLASS_MAP, SPECTRA = REPORT_FILES = "report.pdf", "report.xlsx", "classes.hdr", "spectra.csv"
SAMPLES_PDF, SAMPLES_WORKBOOK = "samples.pdf", "samples.xlsx"


def write_report(folder: Path, analysis: Analysis, gallery: int = MOST_PARTICLES) -> Census:
    """Returns its numbers. The class map and the spectra are of this map alone, and the spectra need its file."""
    census = census_of(analysis, read_with_spectra)
    folder.mkdir(parents=True, exist_ok=True)
    write_pdf(folder / PDF, census, gallery)
    write_workbook(folder / WORKBOOK, census)
    write_class_map(folder / CLASS_MAP, analysis)
    if analysis.has_spectra:
        write_particle_spectra(folder / SPECTRA, analysis)
    return census


def write_comparison(folder: Path, censuses: Sequence[Census]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_samples_pdf(folder / SAMPLES_PDF, censuses)
    write_samples_workbook(folder / SAMPLES_WORKBOOK, censuses)


WRITERS: dict[str, Callable[[Path, Analysis], None]] = {  # of one file, by its suffix
    ".pdf": lambda path, analysis: write_pdf(path, census_of(analysis, read_with_spectra)),
    ".xlsx": lambda path, analysis: write_workbook(path, census_of(analysis)),
    ".hdr": write_class_map,
    ".csv": write_particle_spectra,
}
