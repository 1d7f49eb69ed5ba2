"""The shipped model on spectra, measured and simulated, that it did not learn from (docs/benchmarks/model.md)."""

import numpy as np
import pytest

from mpviewer.evaluation import hard_cases
from mpviewer.evaluation.scoring import score
from mpviewer.library.curation import curated
from mpviewer.library.labelled import read_folder, read_set
from mpviewer.materials import PLASTICS
from mpviewer.model import optics
from mpviewer.simulation import band_tables
from mpviewer.simulation.specimens import Specimens
from mpviewer.training.recipe import held_out_templates, split

FLOORS = {  # by `best_match`, and by `material`
    "curtin_standards": (0.99, 0.98),
    "curtin_marine_test": (0.97, 0.97),
    "brandt_microftir": (0.95, 0.93),
    "kedzierski_tara": (0.925, 0.91),
    "flopp": (0.945, 0.94),
    "muehlethaler_paints": (0.95, 0.95),
}


def scored(model, data, name):
    library = read_set(data / f"evaluate/{name}.npz")
    return score(model.predict(library.wavenumber, library.absorbance), library.material)


def named(model, absorbance):
    return model.predict(optics.AXIS, absorbance).material


@pytest.fixture(scope="module")
def templates(model, data):
    return held_out_templates(split(curated(read_folder(data / "train")))[1], model.file.templates)


@pytest.fixture
def held_out(templates):
    return Specimens(templates, np.random.default_rng(0), bank=64)


@pytest.mark.parametrize("name", FLOORS)
def test_other_labs_spectra_are_named(model, data, name):
    result = scored(model, data, name)
    assert result.best_match_accuracy >= FLOORS[name][0]
    assert result.known_accuracy >= FLOORS[name][1]


def test_no_polymer_of_the_noisy_set_is_sacrificed(model, data):
    assert scored(model, data, "brandt_microftir").mean_recall >= 0.9


def test_unknown_polymers_are_declined_though_a_coating_resin_may_be_paint(model, data):
    result = scored(model, data, "unknown_polymers")
    assert np.isin(result.predicted, ["unknown", "paint"]).sum() >= 11
    assert result.unknown_accuracy >= 10 / 12


@pytest.mark.parametrize("name", ["ecostress_leaves", "usgs_organics"])
def test_leaves_and_other_organic_matter_are_no_plastic(model, data, name):
    assert scored(model, data, name).false_plastic <= 0.02


@pytest.mark.parametrize("polymer", hard_cases.THICK_POLYMERS)
def test_thick_pieces_are_named(model, held_out, polymer):
    assert np.mean(named(model, hard_cases.thick_pieces(held_out, polymer, 300, (150, 2000))) == polymer) >= 0.9


@pytest.mark.parametrize("carbonyl", [0, 0.1])
def test_black_and_weathered_pe_is_not_taken_for_a_leaf(model, held_out, carbonyl):
    assert np.mean(named(model, hard_cases.black_pe(held_out, 300, carbonyl)) == "PE") >= 0.9


@pytest.mark.parametrize(("polymer", "cover"), [("PE", "biofilm"), ("PP", "protein"), ("PET", "cellulose")])
def test_a_plastic_is_named_under_as_much_natural_matter(model, held_out, polymer, cover):
    assert np.mean(named(model, hard_cases.mixtures(held_out, polymer, cover, 1, 300)) == polymer) >= 0.85


@pytest.mark.parametrize("cover", ["paraffin", "fat"])
def test_wax_or_fat_on_tissue_is_no_plastic(model, held_out, cover):
    assert np.isin(named(model, hard_cases.mixtures(held_out, "protein", cover, 3, 300)), PLASTICS).mean() <= 0.02


@pytest.mark.parametrize("material", ["cellulose", "plant", "protein", "chitin"])
def test_natural_matter_in_diffuse_reflection_is_not_taken_for_dirt_on_a_plastic(model, material):
    k = model.file.templates.prototypes[material]
    body = 0.1 * optics.diffusely_reflected(optics.optical_depth(k, 8) + 0.02)
    light = 0.3 * optics.front_surface(optics.refractive_index(k), k) + body
    assert not np.isin(named(model, optics.absorbance(light)), PLASTICS).any()


def test_soaps_slip_agents_and_fats_alone_are_wax_or_fat(model, held_out):
    chain = np.median(held_out.templates.prototypes["PE"], 0)
    chain = chain / chain.max() + 0.15 * band_tables.bands(band_tables.CHAIN_ENDS)  # about twenty carbon atoms
    k = np.array([chain + 0.6 * band_tables.bands(head) for head in band_tables.FATTY_HEADS])
    assert set(named(model, optics.optical_depth(k, 1.0))) == {"wax_fat"}


@pytest.mark.parametrize("polymer", ["PMMA", "EVA"])
def test_unfilled_binder_polymers_keep_their_names(model, data, polymer):
    library = read_set(data / "train/primpke_raw.npz")
    assert set(model.predict(library.wavenumber, library.absorbance[library.material == polymer]).material) == {polymer}
