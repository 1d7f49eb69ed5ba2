"""Trains on a lab's labelled spectra: extends a model, or starts afresh."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np
import torch
from torch.nn import functional

from mpviewer.errors import InputError
from mpviewer.formats.survey import some_of
from mpviewer.library.labelled import Library, joined
from mpviewer.materials import BLANK, MATERIALS, OTHER, PAPER, UNKNOWN, with_user_materials
from mpviewer.model.classifier import Model
from mpviewer.model.execution import has_fast_bfloat16, single_threaded
from mpviewer.model.file import ModelFile
from mpviewer.model.network import SpectralTransformer
from mpviewer.simulation.simulator import SMALL_BANK, Batch, Simulator
from mpviewer.training.adaptation import guard
from mpviewer.training.fine_tuning.user_materials import (
    Kind,
    all_stated,
    check_names,
    class_names,
    kind_of,
    stated_kinds,
    user_materials,
    with_filter_classes,
)
from mpviewer.training.loop import LABEL_SMOOTHING, Progress, batches, fit
from mpviewer.training.replay import calibrate, seeded, simulator_of, with_soft_labels, with_weights
from mpviewer.training.templates import user_templates

FEWEST_SPECTRA = 3
EXTENDING_STEPS = 1000
EXTENDING_RATE = 1e-2
AFRESH_STEPS = 3000
AFRESH_RATE = 3e-3
AFRESH_SHARES = {PAPER: 0.1, BLANK: 0.1, OTHER: 0.4}  # of each batch
AFRESH_LIBRARY_SHARE = 1 - sum(AFRESH_SHARES.values())
AFRESH_INVENTED_SHARE = 0.3  # of `other`: what such a model will mostly meet are the base's materials
USER_SHARE = 0.06  # of each batch, for each class of the library
MAX_USER_SHARE = 0.4  # for all of them
ON_FILTER_SHARE = 0.2  # for the earlier classes, some of which are simulated on a new filter
MIXUP_SHARE = 0.35  # of the replayed spectra
MIXUP_RANGE = (0.1, 0.5)  # the weight of the lab's spectrum in such a blend
NEW_FEATURES = 128
NEW_OUTPUT_BIAS = -3  # log-odds beside `other`, as whose copy a new output starts
RARE_CLASS_SHARE = 0.02  # of the replayed spectra, for one of the base's rarer classes
CHECKED_ROWS = 16384
TrainingSet = tuple[Library, dict[str, Kind | None]]


@dataclass(frozen=True, eq=False)
class FineTuned:
    """The trained model, and how its training went."""

    model: Model
    report: tuple[str, ...]  # lines for the user


def _too_few(names: np.ndarray, is_usable: np.ndarray, learned: Collection[str]) -> dict[str, int]:
    """The count of usable spectra of each name that has too few. A class that is `learned` already needs only one."""
    counts = dict.fromkeys(names.tolist(), 0) | Counter(names[is_usable].tolist())
    return {name: count for name, count in counts.items() if count < (1 if name in learned else FEWEST_SPECTRA)}


def training_set_of(base: Model, library: Library, stated: Mapping[str, Kind], afresh: bool) -> TrainingSet:
    """The usable spectra under the names of their classes, on the simulator's axis, and the kind of each new class.

    A kind is None unless it is `stated`, or the library states it. The notes say which spectra were left out.
    """
    names = class_names(library, base.materials, grades=not afresh)
    kinds = stated_kinds(library, names, base.materials, stated)
    predicted = base.predict(library.wavenumber, library.absorbance)
    skipped = _too_few(names, predicted.valid, () if afresh else (*base.classes, OTHER))
    kept = predicted.valid & ~np.isin(names, list(skipped))
    listed = [f"{name} ({count})" for name, count in skipped.items()]
    if not kept.any():
        raise InputError(
            f"has too few usable spectra of each material, where it needs {FEWEST_SPECTRA}: {some_of(listed)}"
        )
    check_names(np.unique(names[kept]).tolist(), base.materials)
    notes = list(library.notes)
    if not predicted.valid.all():
        notes.append(f"Left out, as flat or too little measured: {(~predicted.valid).sum()} spectra.")
    if skipped:
        notes.append(f"Skipped, with fewer than {FEWEST_SPECTRA} usable spectra: {', '.join(listed)}.")
    usable = joined([replace(library, material=names, notes=tuple(notes))[kept]])
    usable = with_filter_classes(usable, predicted.material[kept], kinds)
    new = (name for name in dict.fromkeys(usable.material.tolist()) if name not in (*base.materials, OTHER))
    return usable, {name: kinds.get(name) for name in new}


def _widened(base: Model, classes: list[str], labels: list[str], seed: int) -> SpectralTransformer:
    """The base's network with more features and outputs. Only those features, and the outputs of `labels`, can learn.

    So every other class keeps exactly the logit that it had, on instruments that no replay could simulate too.
    """
    old_features = base.network.shape.features
    other = len(base.classes)  # the base's last output
    shape = replace(base.network.shape, outputs=len(classes) + 1, features=old_features + NEW_FEATURES)
    network = seeded(lambda: SpectralTransformer(shape), seed).requires_grad_(False)
    weights = base.network.state_dict()
    copied_from = torch.arange(shape.outputs).clamp(max=other)
    weights["head.weight"] = functional.pad(weights["head.weight"][copied_from], (0, NEW_FEATURES))
    weights["head.bias"] = weights["head.bias"][copied_from]
    weights["head.bias"][other:-1] += NEW_OUTPUT_BIAS
    for name in ("pool.weight", "pool.bias"):
        weights[name] = torch.cat([weights[name], network.state_dict()[name][old_features:]])
    network.load_state_dict(weights)
    _unfreeze(network.pool, torch.arange(shape.features) >= old_features)
    _unfreeze(network.head, torch.tensor(np.isin([*classes, OTHER], labels)))
    return network


def _unfreeze(layer: torch.nn.Linear, outputs: torch.Tensor) -> None:
    """Lets the flagged outputs learn, and masks the gradient of the rest."""
    layer.requires_grad_(True)
    layer.weight.register_hook(outputs[:, None].mul)
    layer.bias.register_hook(outputs.mul)


def _mixup(replayed: Batch, user: Batch, rng: torch.Generator) -> Batch:
    """`replayed`, with a lesser part of the lab's spectra blended into some of its rows, in place.

    The lab's spectra are the only ones from its instrument. Without the blends, the network would take the marks of
    that instrument for the material, and doubt everything else that the lab measures.
    """
    count = round(MIXUP_SHARE * len(replayed.label))
    rows = torch.randint(len(user.label), (count,), generator=rng)
    weight = torch.empty(count, 1).uniform_(*MIXUP_RANGE, generator=rng)
    replayed.measured[:count] *= user.measured[rows]
    blend = replayed.spectra[:count].lerp(user.spectra[rows], weight)
    replayed.spectra[:count] = blend * replayed.measured[:count] / torch.hypot(weight, 1 - weight)
    return replayed


def _concatenated(*parts: Batch) -> Batch:
    return Batch(*map(torch.cat, zip(*parts, strict=True)))


def _extend(base: Model, file: ModelFile, library: Library, seed: int, progress: Progress) -> ModelFile:
    """The library's classes are learned from their labels, and the rest by distillation from the base."""
    outputs = [*file.classes, OTHER]
    labels = np.unique(library.material).tolist()
    old = len(base.classes)
    simulator = Simulator(outputs, file.templates, library, base.settings, seed, measured_share=0.5, bank=SMALL_BANK)
    # The base must not answer for the lab's own spectra, which it may get wrong.
    old_templates = user_templates.without_duplicate_negatives(base.file.templates, file.templates, labels)
    replay = simulator_of(base, seed + 1, old_templates)
    share = min(MAX_USER_SHARE, USER_SHARE * len(labels))
    has_filter = any(material.filter and material.name in labels for material in file.user_materials)
    rng = torch.Generator().manual_seed(seed)
    network = _widened(base, file.classes, labels, seed)

    def draw(count: int) -> Batch:
        labelled = user = simulator.batch(round(share * count), labels)
        if has_filter:
            labelled = _concatenated(user, simulator.batch(round(ON_FILTER_SHARE * count), base.classes))
        replayed = with_soft_labels(base.network, _mixup(replay.batch(count - len(labelled.label)), user, rng))
        soft = torch.zeros(len(replayed.label), len(outputs))
        soft[:, [*range(old), -1]] = replayed.label  # the new classes lie between the base's and `other`
        hard = (1 - LABEL_SMOOTHING) * functional.one_hot(labelled.label, len(outputs)) + LABEL_SMOOTHING / len(outputs)
        both = _concatenated(labelled._replace(label=hard), replayed._replace(label=soft))
        order = torch.randperm(len(both.label), generator=rng)
        return Batch(*(part[order] for part in both))

    fit(network, batches(draw), EXTENDING_STEPS, EXTENDING_RATE, report=progress, muon=False, processor=base.processor)
    # Logit adjustment: a new class was drawn more often than one of the base's, and must not be likelier for that.
    network.requires_grad_(False).head.bias[old:-1] -= max(0, math.log(share / len(labels) / RARE_CLASS_SHARE))
    return with_weights(file, network)


def _train_afresh(base: Model, file: ModelFile, library: Library, seed: int, progress: Progress) -> ModelFile:
    """The shipped weights of the classes would leave a small library a tenth of each batch, so it has its own."""
    labels = [name for name in np.unique(library.material).tolist() if name != OTHER]
    prior = {name: AFRESH_LIBRARY_SHARE / len(labels) for name in labels} | AFRESH_SHARES
    outputs = [*file.classes, OTHER]
    simulator = Simulator(outputs, file.templates, library, base.settings, seed, AFRESH_INVENTED_SHARE, prior=prior)
    network = seeded(lambda: SpectralTransformer(replace(base.network.shape, outputs=len(file.classes) + 1)), seed)
    muon = has_fast_bfloat16(torch.device("cpu"))
    fit(
        network,
        batches(simulator.batch),
        AFRESH_STEPS,
        AFRESH_RATE,
        report=progress,
        muon=muon,
        processor=base.processor,
    )
    return with_weights(file, network, calibration=calibrate(network, simulator.batch(CHECKED_ROWS)))


def _in_words(name: str) -> str:
    """A class's name within a sentence."""
    return MATERIALS[name].title.lower() if name in MATERIALS and "_" in name else name


def _forgetting_report(base: Model, model: Model) -> list[str]:
    """What the other classes lost, on spectra simulated from the base's templates."""
    simulated = simulator_of(base, seed=2**31).batch(CHECKED_ROWS, base.classes)
    label = simulated.label.numpy()
    before, after = (guard.answers(each, simulated.spectra, simulated.measured).best == label for each in (base, model))
    lines = [f"Simulated spectra of the earlier classes: {before.mean():.1%} right before, {after.mean():.1%} now."]
    for number, name in enumerate(base.classes):
        was = before[label == number].mean()
        now = after[label == number].mean()
        if was - now > guard.MOST_LOST:
            shown = _in_words(name)
            lines.append(f"{shown} falls from {was:.0%} to {now:.0%}. Is one of your materials a kind of {shown}?")
    return lines


def _recognition_report(base: Model, model: Model, library: Library) -> list[str]:
    before, after = (each.predict(library.wavenumber, library.absorbance).material for each in (base, model))
    lines = []
    for name in np.unique(library.material).tolist():
        rows = library.material == name
        kind = "none of the classes" if name == OTHER else kind_of(model.materials[name])
        right = (after[rows] == (UNKNOWN if name == OTHER else name)).sum()
        usual = _in_words(mode(before[rows].tolist()))
        if rows.sum() == 1:
            outcome = f"its spectrum is {'' if right else 'not '}recognised; before, it was {usual}"
        else:
            outcome = f"{right} of its {rows.sum()} spectra are recognised; before, most were {usual}"
        lines.append(f"{_in_words(name)} ({kind}): {outcome}.")
    return [*lines, "Those spectra were learned from, so this is no test: evaluate the model on others."]


def fine_tune(
    base: Model,
    library: Library,
    name: str,
    kinds: Mapping[str, Kind] | None = None,
    afresh: bool = False,
    seed: int = 0,
    progress: Progress = lambda share: None,
) -> FineTuned:
    """A new model that knows the library's materials, and a report that begins with the library's notes.

    By default the base is frozen and widened, and keeps its classes by replay. `afresh` takes no weights from it, and
    no class but paper and blank. `kinds` says what new materials are, where the library does not; each needs one.
    """
    library, new_kinds = training_set_of(base, library, kinds or {}, afresh)
    report = list(library.notes)
    labels = [label for label in dict.fromkeys(library.material.tolist()) if label != OTHER]
    classes = list(dict.fromkeys([*labels, PAPER, BLANK] if afresh else [*base.classes, *labels]))
    materials = user_materials(all_stated(new_kinds), base.file.user_materials)
    filters = [material.name for material in with_user_materials(materials).values() if material.filter]
    with single_threaded():
        templates = user_templates.restricted_to(base.file.templates, classes) if afresh else base.file.templates
        file = replace(
            base.file,
            name=name,
            classes=classes,
            user_materials=tuple(material for material in materials if material.name in classes),
            templates=user_templates.extended(templates, library, filters),
            recipe={"afresh" if afresh else "extends": base.name, "seed": seed, "spectra": len(library)},
        )
        train = _train_afresh if afresh else _extend
        model = base.sibling(train(base, file, library, seed, progress))
        report += _recognition_report(base, model, library)
        if not afresh:
            report += _forgetting_report(base, model)
    return FineTuned(model, tuple(report))
