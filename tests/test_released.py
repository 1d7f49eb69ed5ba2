"""What users stored with a released version. These files are never made again."""

import csv
import json
import shutil
from pathlib import Path

import h5py
import pytest

import mpviewer
from mpviewer.model.classifier import Model
from mpviewer.model.file import read_model_file
from mpviewer.reports.content.methods import methods
from mpviewer.reports.csv_tables import write_particles
from mpviewer.store.analysis_file import FORMAT_VERSION, write_analysis
from mpviewer.store.saved_analyses import census_of

RELEASED = Path(__file__).parent / "released"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def opened_and_saved_again(name, folder):
    opened = mpviewer.read_analysis(RELEASED / f"{name}.h5")
    write_analysis(folder / "again.h5", opened)
    return opened, mpviewer.read_analysis(folder / "again.h5")


def assert_as_released(particles, name, folder):
    then = rows_of(RELEASED / f"{name}.csv")
    write_particles(folder / "particles.csv", particles)
    assert [{column: row[column] for column in then[0]} for row in rows_of(folder / "particles.csv")] == then


def test_an_adapted_and_reviewed_analysis_of_format_2_keeps_every_number_when_opened_and_saved_again(tmp_path):
    for analysis in opened_and_saved_again("analysis-2-adapted", tmp_path):
        assert_as_released(analysis.particles, "analysis-2-adapted", tmp_path)
        assert analysis.model_sha256 == read_model_file(RELEASED / "model-2.safetensors").sha256
        assert analysis.adapted_from.startswith("33120f99")
        assert (analysis.sample.amount, analysis.counted_pixels, len(analysis.excluded)) == (2.5, 34 * 48, 1)


def test_a_reviewed_analysis_of_format_3_and_its_blank_keep_every_number_when_opened_and_saved_again(tmp_path):
    for analysis in opened_and_saved_again("analysis-3-reviewed", tmp_path):
        assert_as_released(analysis.all_particles, "analysis-3-reviewed", tmp_path)
        assert [mark.attachment.name for mark in analysis.review.marks.values() if mark.attachment] == ["atr.csv"]
        plastics = census_of(analysis).plastics
        assert (plastics.count, plastics.fibres, plastics.blank.counts) == (11, 1, (2,))
        assert plastics.concentration.value == pytest.approx(11 / (2.5 * 0.25 * 0.5))


def test_what_is_written_has_only_the_keys_that_readers_of_its_format_know(tmp_path):
    """An earlier mpviewer takes a file with any other key for a damaged one, which it may write over."""

    def keys(path):
        with h5py.File(path) as file:
            review = json.loads(file["review"][()])
            parameters = json.loads(file["summary"][()])["settings"]["parameters"]
        return set(parameters), set(review["marks"][0]), set(review["sample"])

    newest = RELEASED / f"analysis-{FORMAT_VERSION}.h5"
    write_analysis(tmp_path / "again.h5", mpviewer.read_analysis(newest))
    assert keys(tmp_path / "again.h5") == keys(newest)


def test_an_adapted_model_of_format_2_gives_the_answers_that_it_gave_then():
    model = Model(read_model_file(RELEASED / "model-2.safetensors"), "cpu", False)
    spectral_map = mpviewer.open_map(RELEASED / "simulated.hdr")
    spectra = [spectral_map.spectrum(row, column) for row, column in [(3, 4), (7, 11), (0, 0)]]
    prediction = model.predict(spectral_map.wavenumber, spectra)
    assert model.name == "mpviewer-general, adapted (8bb40fe4)"
    assert prediction.material.tolist() == ["PE", "PP", "cellulose"]
    assert prediction.uncertainty == pytest.approx([0.0154, 0.0228, 0.041], abs=2e-4)


def test_an_analysis_of_format_2_takes_in_the_adapted_model_that_lies_beside_it(tmp_path):
    path = shutil.copy(RELEASED / "analysis-2-adapted.h5", tmp_path)
    shutil.copy(RELEASED / "model-1.safetensors", tmp_path / "model.safetensors")
    assert mpviewer.read_analysis(path).adapted_model == b""
    shutil.copy(RELEASED / "model-2.safetensors", tmp_path / "model.safetensors")
    assert mpviewer.read_analysis(path).adapted_model == (RELEASED / "model-2.safetensors").read_bytes()


def test_an_earlier_analysis_is_reported_under_the_version_that_made_it_however_often_it_is_saved(tmp_path):
    write_analysis(tmp_path / "again.h5", mpviewer.read_analysis(RELEASED / "analysis-2-adapted.h5"))
    census = census_of(mpviewer.read_analysis(tmp_path / "again.h5"))
    assert methods(census)[0].startswith("Micro-FTIR maps were analysed with mpviewer 0.2.0.")
