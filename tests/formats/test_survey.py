"""What a folder holds besides the files that are read from it."""

import shutil

import map_files as files
import numpy as np

from mpviewer.formats.registry import maps_in
from mpviewer.formats.spectra import spectrum_files
from mpviewer.formats.survey import passed_over
from mpviewer.reports.csv_tables import write_csv
from mpviewer.store.analysis_file import write_analysis

AXIS = np.linspace(700, 3900, 33)
CUBE = np.array([files.banded(AXIS, seed) for seed in range(6)]).reshape(2, 3, -1)
SPECTRUM = np.column_stack([AXIS, CUBE[0, 0]])


def named(folder, taken, subfolders=False):
    lines = passed_over(folder, taken, subfolders)
    return dict(line.removeprefix(f"Passed over in {folder}, as ").split(": ") for line in lines)


def test_maps_of_every_kind_are_found_and_their_other_files_are_not_named(tmp_path):
    writers = files.opus_image, files.pixel_workbook, files.hdf5, files.matlab, files.envi, files.pixel_table
    paths = [write(tmp_path, CUBE, AXIS) for write in writers]
    paths[-1].write_text(paths[-1].read_text("utf-8"), "utf-16")
    paths[-2].with_suffix(".parms").write_text("NPT=33")
    (tmp_path / "day 2").mkdir()
    paths.append(files.agilent_mosaic(tmp_path / "day 2", CUBE, AXIS))
    assert maps_in(tmp_path, subfolders=True) == sorted(paths)
    assert passed_over(tmp_path, paths, subfolders=True) == []


def test_every_other_measurement_is_named_with_its_reason(tmp_path):
    image = files.omnic(tmp_path, CUBE, AXIS)
    spectra = [files.opus_spectrum(tmp_path / "a.0", AXIS, CUBE[0, 0]), files.workbook(tmp_path / "b.xlsx", A=SPECTRUM)]
    (tmp_path / "c.wdf").write_bytes(bytes(100))
    (tmp_path / "d.h5").write_bytes(files.hdf5(tmp_path, CUBE, AXIS).read_bytes()[:1000])
    (tmp_path / "карта 1.H5").unlink()
    (tmp_path / "more").mkdir()
    others = {
        "of no kind that mpviewer reads, or without the files that belong to them": "c.wdf",
        "damaged, or not to be read": "d.h5",
        "folders that were not looked into": "more",
    }
    assert (maps_in(tmp_path), spectrum_files(tmp_path)) == ([image], spectra)
    assert named(tmp_path, [image]) == others | {"single spectra, which are for 'mpviewer identify'": "a.0, b.xlsx"}
    assert named(tmp_path, spectra) == others | {"maps, which are for 'mpviewer classify'": image.name}


def test_results_and_lists_of_samples_are_neither_read_nor_named(tmp_path, analysis):
    write_analysis(tmp_path / "river analysis.h5", analysis)
    particles = [[number, "PE", 25.5 * number**2 % 170, number % 7] for number in range(1, 40)]
    write_csv(tmp_path / "particles.csv", ["id", "material", "x_um", "y_um"], particles)
    files.workbook(tmp_path / "report.xlsx", Particles=[["id", "material", "x", "y"], *particles], Empty=[])
    (tmp_path / "samples.csv").write_text("map;volume (L);area (cm²)\n" + "a.map;2,5;4,9\n" * 8, "cp1252")
    for name in ("report.pdf", "~$report.xlsx", "README.txt", "summary.json"):
        (tmp_path / name).write_text("Some words.")
    (tmp_path / "river").mkdir()
    write_analysis(tmp_path / "river/analysis.h5", analysis)
    (tmp_path / "river/spectra.csv").write_text(files.table_text(SPECTRUM))
    assert (maps_in(tmp_path, subfolders=True), spectrum_files(tmp_path)) == ([], [])
    assert passed_over(tmp_path, [], subfolders=True) == []


def test_a_background_and_a_ptir_file_of_single_spectra_are_named_and_fail_no_folder(data, tmp_path):
    shutil.copytree(data / "more_files", tmp_path, dirs_exist_ok=True)
    assert [path.name for path in maps_in(tmp_path)] == ["map_test.xyz"]
    assert [path.name for path in spectrum_files(tmp_path)] == ["Nodax_Spectral_Array.ptir"]
    assert named(tmp_path, maps_in(tmp_path)) == {
        "single-beam backgrounds": "background_agg256.bsp",
        "single spectra, which are for 'mpviewer identify'": "Nodax_Spectral_Array.ptir",
    }


def test_a_workbook_of_spectra_without_wavenumbers_is_named(tmp_path):
    files.workbook(tmp_path / "lab.xlsx", Spectra=[["PE", *np.resize(CUBE[0, row], 400)] for row in range(3)])
    assert named(tmp_path, []) == {"tables in which no spectra were found": "lab.xlsx"}
