import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from mpviewer import InputError, load_model
from mpviewer.errors import CancelledError
from mpviewer.evaluation.scoring import score
from mpviewer.library.labelled import joined, read_set
from mpviewer.model.file import shipped_model_path, write_model_file
from mpviewer.simulation.simulator import Batch
from mpviewer.training.adaptation import adapt, guard
from mpviewer.training.adaptation.alignment import ALIGNMENTS, Dann, local_mmd
from mpviewer.training.adaptation.consensus import consensus
from mpviewer.training.adaptation.target import NO_PARTICLE, Target, target_of_maps, target_of_spectra
from mpviewer.training.replay import simulator_of, trainable, with_weights


def test_local_mmd_equals_a_value_worked_out_by_hand():
    # Class 0 lies at 0 in the source and at 2 in the target; class 1 at 0 in both. Six of the twelve ordered pairs are
    # 4 apart when squared, so the scale is 2. Class 0 gives 2·(5 - k) with k = Σ exp(-4 / (2·width)), and class 1 none.
    source, target = torch.tensor([[0.0], [0]]), torch.tensor([[2.0], [0]])
    k = sum(math.exp(-power) for power in (8, 4, 2, 1, 0.5))
    assert local_mmd(source, torch.tensor([0, 1]), target, torch.eye(2)).item() == pytest.approx(5 - k)
    assert local_mmd(source, torch.tensor([0, 0]), target, torch.eye(2)[[1, 1]]).item() == 0  # no class in common


def test_dann_equals_a_value_worked_out_by_hand_and_reverses_the_gradient():
    dann = Dann(1)
    dann.discriminator = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.ones_(dann.discriminator.weight)
    source, target = (torch.tensor([[value]], requires_grad=True) for value in (0.0, math.log(3)))
    loss = dann(source, None, target, None, 0.5)  # the discriminator gives the true domains chances of 1/2 and 3/4
    loss.backward()
    assert loss.item() == pytest.approx(math.log(2) + math.log(4 / 3))
    assert (source.grad.item(), target.grad.item()) == pytest.approx((-0.5 * 0.5, 0.5 * 0.25))
    assert dann.discriminator.weight.grad.item() == pytest.approx(-0.25 * math.log(3))


def agreed(spectra, probability, particle=None):
    particle = np.full(len(spectra), NO_PARTICLE) if particle is None else np.array(particle)
    target = Target(spectra, torch.ones_like(spectra), particle, np.zeros(len(spectra), bool))
    return consensus(target, torch.tensor(probability), np.array([0, 1])).argmax(1).tolist()


def test_a_doubtful_spectrum_follows_its_neighbours_and_a_sure_or_lone_one_does_not():
    wave = torch.sin(torch.arange(384.0) / torch.tensor([[5.0], [11]]))
    doubtful, rare, other = [0.2, 0.3, 0.5], [0.02, 0.97, 0.01], [0.01, 0.01, 0.98]
    predicted = agreed(wave[[0] * 23 + [1]], [[0.98, 0.01, 0.01]] * 20 + [doubtful, rare, other, doubtful])
    assert predicted[20:] == [0, 1, 2, 2]


def test_a_doubtful_pixel_follows_its_own_particle_only():
    spectra = torch.sin(torch.arange(384.0) / torch.arange(3.0, 9)[:, None])
    probability = [[0.98, 0.01, 0.01]] * 4 + [[0.2, 0.3, 0.5]] * 2
    assert agreed(spectra, probability, [1, 1, 1, 1, 1, 2])[4:] == [0, 2]


@pytest.fixture(scope="module")
def target(model, analysis):
    return target_of_maps(model, [analysis], 0)


@pytest.fixture(scope="module")
def simulated(model):
    return simulator_of(model, 0).batch(4096)


def test_a_map_gives_its_particles_and_its_filter(model, target):
    predicted = np.array(model.classes)[guard.answers(model, target.spectra, target.measured).best]
    assert [set(predicted[rows]) for rows in (target.particle == 1, target.particle == 2, target.bare)] == [
        {"PE"},
        {"PP"},
        {"cellulose"},
    ]


def spoiled(model, rows=(), bias=(), temperature=1):
    """With outputs that take the weights of others, or a higher bias."""
    network, outputs = trainable(model).requires_grad_(False), [*model.classes, "other"]
    for weight, original in zip(network.head.parameters(), model.network.head.parameters(), strict=True):
        for name, source in dict(rows).items():
            weight[outputs.index(name)] = original[outputs.index(source)]
    for name, change in dict(bias).items():
        network.head.bias[outputs.index(name)] += change
    calibration = replace(model.file.calibration, temperature=temperature * model.file.calibration.temperature)
    return model.sibling(with_weights(model.file, network, calibration=calibration))


@pytest.mark.parametrize(
    ("change", "rejection_reason"),
    [
        ({}, ""),
        ({"rows": {"PE": "PP", "PP": "PE"}}, "it swaps PE and PP"),
        ({"bias": {"PE": 30}}, "it collapses PP into PE"),
        ({"bias": {"other": 30}}, "it no longer names PE"),
        ({"rows": {"PS": "PVC", "PVC": "PS"}}, "it forgets other materials"),
        ({"bias": {"other": -30}}, "it names unknown materials"),
    ],
)
def test_the_guard_names_what_went_wrong(model, target, simulated, change, rejection_reason):
    simulated = Batch(*(part[:2048] for part in simulated))
    assert guard.rejection_reason(model, spoiled(model, **change), target, simulated) == rejection_reason


def test_the_guard_sees_a_class_made_from_doubtful_spectra(model, simulated):
    doubtful = guard.answers(model, simulated.spectra, simulated.measured).confidence < 0.5
    count = doubtful.sum()
    target = Target(
        simulated.spectra[doubtful], simulated.measured[doubtful], np.full(count, NO_PARTICLE), np.zeros(count, bool)
    )
    assert guard.rejection_reason(model, spoiled(model, bias={"PSU": 6}), target, simulated) == "it invents PSU"


def test_the_guard_sees_a_loss_among_spectra_that_were_named_but_not_sure(model, simulated):
    said = guard.answers(model, simulated.spectra, simulated.measured)
    rows = (said.best == model.classes.index("PP")) & (said.confidence > 0.65) & (said.confidence < 0.85)
    count = rows.sum()
    target = Target(
        simulated.spectra[rows], simulated.measured[rows], np.full(count, NO_PARTICLE), np.zeros(count, bool)
    )
    reason = guard.rejection_reason(model, spoiled(model, bias={"PP": -1}), target, simulated)
    assert reason.endswith("fewer spectra get the name that their neighbours support")


@pytest.mark.parametrize("method", ["dsan", "dann"])
def test_aligning_with_thin_particles_on_paper_loses_none_of_them(model, data, method):
    standards = read_set(data / "evaluate/curtin_standards.npz")
    result = adapt.adapt_to(model, target_of_spectra(model, standards.wavenumber, standards.absorbance), method)
    assert result.accepted
    assert (result.model.predict(standards.wavenumber, standards.absorbance).best_match == standards.material).all()


@pytest.mark.parametrize("method", [adapt.DEFAULT_METHOD, *ALIGNMENTS])
def test_each_method_gives_a_new_model_and_leaves_the_original(model, small_map, method, monkeypatch, tmp_path):
    monkeypatch.setattr(adapt, "STEPS", 20)
    monkeypatch.setattr(adapt, "CHECKED_ROWS", 2048)
    result = adapt.adapt(model, [small_map], method=method)
    assert result.accepted
    assert result.after[0].particle_counts() == {"PE": 1, "PP": 1}
    assert not torch.equal(result.model.network.pool.weight, model.network.pool.weight)
    assert torch.equal(model.network.pool.weight, load_model(shipped_model_path(), "cpu").network.pool.weight)
    write_model_file(result.model.file, tmp_path / "adapted")
    assert load_model(tmp_path / "adapted").file.sha256 == result.after[0].model_sha256 != model.file.sha256


def test_training_that_goes_wrong_is_rejected(model, target, monkeypatch):
    monkeypatch.setattr(adapt, "STEPS", 10)
    monkeypatch.setattr(adapt, "RATE", 0.5)
    monkeypatch.setattr(adapt, "CHECKED_ROWS", 2048)
    result = adapt.adapt_to(model, target)
    assert result.model is model
    assert result.verdict.startswith("The adaptation was rejected, because it ")


def test_adapting_can_be_cancelled_and_needs_spectra(model, target):
    def cancel(share):
        raise CancelledError

    with pytest.raises(CancelledError):
        adapt.adapt_to(model, target, progress=cancel)
    with pytest.raises(InputError, match="there are 2"):
        adapt.adapt_to(model, Target(*(part[:2] for part in vars(target).values())))


def test_another_labs_spectra_gain_and_unknowns_among_them_stay_unknown(model, data):
    brandt, unknown = (read_set(data / f"evaluate/{name}.npz") for name in ("brandt_microftir", "unknown_polymers"))
    both = joined([brandt, unknown])
    adapted = adapt.adapt_to(model, target_of_spectra(model, both.wavenumber, both.absorbance)).model
    scored = score(adapted.predict(brandt.wavenumber, brandt.absorbance), brandt.material)
    assert scored.best_match_accuracy >= 0.96
    assert scored.mean_recall >= 0.95
    before, after = (each.predict(unknown.wavenumber, unknown.absorbance).material for each in (model, adapted))
    coating_resin = before == "paint"
    assert coating_resin.sum() <= 1
    assert set(after[~coating_resin]) == {"unknown"}
