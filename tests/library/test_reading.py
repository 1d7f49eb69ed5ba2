import numpy as np
import pytest
from helpers import invented, write_table
from map_files import jcamp

from mpviewer import InputError
from mpviewer.library.labelled import joined, library_of
from mpviewer.library.reading import read_library
from mpviewer.materials import MATERIALS
from mpviewer.model.preprocessing import NO_LIGHT
from mpviewer.simulation.scenes import WAVENUMBER


def test_a_folder_of_classes_gives_what_a_table_gives(tmp_path):
    spectra, labels = invented(1, 3), ["a", "a", "b 树脂"]
    write_table(tmp_path / "table.csv", labels, spectra)
    for number, (label, spectrum) in enumerate(zip(labels, spectra, strict=True)):
        (tmp_path / "folder" / label).mkdir(parents=True, exist_ok=True)
        rows = np.column_stack([WAVENUMBER, spectrum])
        np.savetxt(
            tmp_path / "folder" / label / f"{number}.CSV", rows, delimiter=",", header="cm-1,Absorbance", comments=""
        )
    table, folder = (read_library(tmp_path / name, "absorbance") for name in ("table.csv", "folder"))
    assert table.material.tolist() == folder.material.tolist() == labels
    assert len(set(folder.specimen)) == 3
    assert np.interp(WAVENUMBER, folder.wavenumber, folder.absorbance[2])[9:-9] == pytest.approx(
        spectra[2, 9:-9], abs=0.05
    )
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="name each file, or a subfolder of files, after its material"):
        read_library(tmp_path / "empty")


def test_files_in_a_flat_folder_are_labelled_by_their_names_and_what_is_left_out_is_named(tmp_path):
    spectrum = np.column_stack([WAVENUMBER, invented(1, 1)[0]])
    np.savetxt(tmp_path / "Nylon 6.6.csv", spectrum, delimiter=",", header="cm-1,Intensity", comments="")
    write_table(tmp_path / "table.csv", ["PE", "PP"], invented(2, 2))
    (tmp_path / "raman.wdf").write_bytes(bytes(9))
    library = read_library(tmp_path, "absorbance")
    assert (library.material.tolist(), len(set(library.specimen))) == (["Nylon 6.6", "PE", "PP"], 3)
    assert library.notes[-1].endswith(": raman.wdf")
    (tmp_path / "PA").mkdir()
    (tmp_path / "Nylon 6.6.csv").rename(tmp_path / "PA/1.csv")
    library = read_library(tmp_path, "absorbance")
    assert library.material.tolist() == ["PA"]
    assert library.notes[-1] == "Left out, as in no material's subfolder: table.csv."


def test_an_instruments_file_of_one_spectrum_is_labelled_by_its_name(tmp_path):
    path = jcamp(tmp_path / "PEEK.jdx", WAVENUMBER, invented(1, 1)[0])
    assert read_library(path).material.tolist() == ["PEEK"]


def test_a_tables_notes_survive_indexing_naming_and_joining(tmp_path):
    write_table(tmp_path / "table.csv", ["pe", "pe", "mean"], invented(1, 3))
    library = read_library(tmp_path / "table.csv", "absorbance")
    (note,) = library.notes
    assert "mean" in note
    assert "left out" in note
    assert joined([library[np.array([0])].named(MATERIALS), library]).notes == (note,)


def test_a_folder_gives_each_note_once_with_the_files_that_it_is_about(tmp_path):
    def write(name, title):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows = np.column_stack([WAVENUMBER, 100 * 10 ** -invented(1, 1)[0]])
        np.savetxt(tmp_path / name, rows, delimiter=",", header=f"cm-1,{title}", comments="")

    note = "The file does not state its unit in full; its values were read as %T."
    write("a/1.csv", "%T")
    assert read_library(tmp_path).notes == ()
    write("a/2.csv", "Transmittance")
    assert read_library(tmp_path).notes == (f"a/2.csv: {note}",)
    for number in range(3):
        write(f"b/{number}.csv", "Transmittance")
    assert read_library(tmp_path).notes == (f"a/2.csv and 3 other files: {note}",)


def test_an_instruments_mark_for_no_light_is_a_gap_on_the_simulators_axis():
    spectra = np.where(WAVENUMBER < 800, NO_LIGHT, 0.5)[None]
    library = joined([library_of(WAVENUMBER, spectra, np.array(["a"]), np.array(["1"]))])
    assert np.isnan(library.absorbance[0, library.wavenumber < 795]).all()
    assert np.nanmax(library.absorbance) == pytest.approx(0.5)


def test_a_label_typed_in_full_width_or_with_a_full_stop_is_the_same_material():
    labels = np.array(["PE", "pe.", "\uff30\uff25", "PA 6.6", "PA 66"])
    library = library_of(np.arange(3.0), np.ones((5, 3)), labels, labels)
    assert library.named({"PE": MATERIALS["PE"]}).material.tolist() == ["PE", "PE", "PE", "PA 6.6", "PA 66"]
