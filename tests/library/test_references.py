import numpy as np
import pytest
from helpers import invented

from mpviewer import InputError
from mpviewer.library.labelled import library_of, on_axis
from mpviewer.library.references import references_of
from mpviewer.model import optics
from mpviewer.model.search.engine import search_all
from mpviewer.model.search.similarity import SearchOptions
from mpviewer.simulation.scenes import WAVENUMBER

SPECTRA = np.concatenate([invented(number, 1) for number in range(120)])
NAMES = np.array([f"m{number}" for number in range(120)])


def ready(spectra=SPECTRA, names=NAMES, wavenumber=WAVENUMBER):
    return references_of(library_of(wavenumber, spectra, names, names), "ours")


@pytest.fixture(scope="module")
def references():
    return ready()


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_another_measurement_of_a_reference_finds_it_first(references, derivative):
    hits = references.search(WAVENUMBER, 3 * invented(77, 1, seed=1)[0] - 1, None, SearchOptions(derivative=derivative))
    assert (hits[0].name, hits[0].library, len({hit.name for hit in hits})) == ("m77", "ours", 10)
    assert 1 >= hits[0].quality > 0.85 > hits[1].quality >= hits[-1].quality


def test_an_atr_reference_matches_the_reflection_from_its_material(references):
    k = np.nan_to_num(on_axis(WAVENUMBER, SPECTRA[5:6]) - np.median(SPECTRA[5])).clip(0) * 0.6
    seen = optics.absorbance(optics.front_surface(optics.refractive_index(k), k))[0]
    best = references.search(optics.AXIS, seen)[0]
    assert (best.name, best.form) == ("m5", "surface reflection")


def test_the_filter_s_share_is_taken_out(references):
    bare = invented(9, 1, seed=1)[0]
    particle = 0.3 * invented(40, 1, seed=1)[0] + bare
    assert references.search(WAVENUMBER, particle)[0].name == "m9"
    best = references.search(WAVENUMBER, particle, bare)[0]
    assert (best.name, best.quality > 0.85) == ("m40", True)


def test_only_the_chosen_range_counts(references):
    spliced = np.where(WAVENUMBER < 2300, SPECTRA[3], SPECTRA[4])
    for span, name in (((700, 1900), "m3"), ((2600, 3500), "m4")):
        assert references.search(WAVENUMBER, spliced, None, SearchOptions(range_cm1=span))[0].name == name


def test_a_reference_gains_nothing_by_a_short_range():
    short = np.where(WAVENUMBER > 1700, invented(3, 1, seed=1), np.nan)
    references = ready(np.concatenate([SPECTRA[:9], short]), np.append(NAMES[:9], "short"))
    assert references.search(WAVENUMBER, invented(3, 1, seed=1)[0])[0].name == "m3"


def blend(seed):
    """Material 3, with one band in the fingerprint region changed: wrong, but much alike."""
    return invented(3, 1, seed=seed) + 0.7 * np.ptp(SPECTRA[3]) * np.exp(-(((WAVENUMBER - 1350) / 15) ** 2))


@pytest.mark.parametrize("derivative", [0, 1])
@pytest.mark.parametrize("span", [(0, 1500), (1250, 3600)])
def test_the_right_reference_beats_a_similar_one_with_a_longer_range(span, derivative):
    short = np.where((span[0] < WAVENUMBER) & (span[1] > WAVENUMBER), SPECTRA[3:4], np.nan)
    references = ready(np.concatenate([SPECTRA[4:], blend(2), short]), np.append(NAMES[4:], ["similar", "right"]))
    spectrum = invented(3, 1, seed=1)[0]
    hits = references.search(WAVENUMBER, spectrum, None, SearchOptions(derivative=derivative))
    assert [hit.name for hit in hits[:2]] == ["right", "similar"]
    [named] = references.search(WAVENUMBER, spectrum, None, SearchOptions(derivative=derivative, name="right"))
    assert named.quality == pytest.approx(hits[0].quality, abs=1e-4)


def test_a_reference_is_found_in_a_range_that_most_of_its_library_lacks():
    spectra = np.where((WAVENUMBER < 1800) == (NAMES[:9, None] == "m3"), SPECTRA[:9], np.nan)
    best = ready(spectra, NAMES[:9]).search(WAVENUMBER, invented(3, 1, seed=1)[0])[0]
    assert (best.name, best.quality > 0.8) == ("m3", True)


def test_a_library_gains_nothing_on_another_by_a_short_range():
    spectrum = blend(1)[0]
    short = ready(np.where(WAVENUMBER > 1500, SPECTRA[3:4], np.nan), np.array(["short"]))
    whole = ready(SPECTRA[3:4], np.array(["whole"]))
    hits = search_all([short, whole], WAVENUMBER, spectrum, None, SearchOptions())
    assert [hit.name for hit in hits] == ["whole", "short"]


def test_a_library_with_a_short_range_is_searched_over_that():
    kept = WAVENUMBER > 1250
    best = ready(SPECTRA[:9, kept], NAMES[:9], WAVENUMBER[kept]).search(WAVENUMBER, SPECTRA[3])[0]
    assert (best.name, best.quality > 0.99) == ("m3", True)


def test_flat_and_empty_spectra_match_nothing_on_either_side(references):
    nothing = np.array([np.ones(len(WAVENUMBER)), np.full(len(WAVENUMBER), np.nan)], np.float32)
    assert [references.search(WAVENUMBER, row) for row in nothing] == [[], []]
    assert references.search(WAVENUMBER, SPECTRA[0], nothing[0])[0].name == "m0"
    hits = ready(np.concatenate([nothing, SPECTRA[:1]]), NAMES[:3]).search(WAVENUMBER, SPECTRA[0])
    assert [hit.name for hit in hits] == ["m2"]
    with pytest.raises(InputError, match="no spectrum between"):
        ready(wavenumber=WAVENUMBER + 4000)
