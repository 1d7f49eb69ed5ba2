"""Fits the templates to a library of measured spectra and to tabulated optical constants."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from mpviewer.library import inversion
from mpviewer.library.labelled import Library, on_axis, read_arrays, read_table
from mpviewer.materials import OTHER, PAINT, PAPER
from mpviewer.model.optics import AXIS
from mpviewer.model.templates import WEAK, Templates
from mpviewer.simulation import band_tables, weak_bands
from mpviewer.simulation.band_tables import bands
from mpviewer.training.templates import paints

TABULATED = {  # the end of a name in the table of optical constants, and its class
    "terephthalate": "PET",
    "polycarbonate": "PC",
    "polyvinyl chloride": "PVC",
    "siloxane": "silicone",
    "methacrylate)": "PMMA",
    "polystyrene": "PS",
} | dict.fromkeys(["Al2O3", "CaSO4", "SiO2", "illite", "kaolinite", "montmorillonite"], "mineral")
TABULATED_WEIGHT = 3  # they were measured with care, so they are drawn more often
VARIATIONS = 3
DIVERSE = (OTHER, PAINT)  # classes of many materials, which get more prototypes
MORE_PROTOTYPES = 4  # times as many
BACKBONES = ("PE", "PS", "PVC", "PMMA", "cellulose")  # on which blends are built
FILTER_MINERALS = (band_tables.GLASS, band_tables.ANODIC_ALUMINA)
PLASTICISERS = (  # bands, how many grades of PVC have them, and their largest peak k
    (band_tables.PHTHALATE, 28, 0.42),
    (band_tables.TEREPHTHALATE, 3, 0.2),
    (band_tables.ADIPATE, 3, 0.15),
)
CHALK_AND_ESTER = (876, 1400, 1728)  # cm⁻¹
UNFILLED_GRADES = 4
FILLER_MINERALS = (band_tables.CARBONATE, band_tables.TALC, band_tables.BARITE, band_tables.SILICA)


def _optical_constants(physics: Path) -> tuple[list[str], np.ndarray]:
    """The names of the tabulated materials, and their k(ν)."""
    names = [entry["material"] for entry in read_table(physics / "optical_constants.csv")]
    with np.load(physics / "optical_constants.npz") as data:
        return names, on_axis(data["wavenumber"], data["k"])


def _tabulated(materials: list[str], k: np.ndarray) -> dict[str, list[np.ndarray]]:
    """The tabulated k(ν) of each class that has any, without baselines."""
    found: dict[str, list[np.ndarray]] = {}
    for material, row in zip(materials, np.nan_to_num(inversion.without_baseline(k)).clip(0), strict=True):
        for ending, name in TABULATED.items():
            if material.endswith(ending):
                found.setdefault(name, []).extend([row] * (1 if name == "mineral" else TABULATED_WEIGHT))
    return found


def cluster_means(rows: np.ndarray, most: int, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Cluster means, and the main directions of what they leave. Square roots let weak bands count."""
    count = min(most, len({row.tobytes() for row in rows}))  # np.unique would hold the window up
    cluster = KMeans(count, n_init=2, random_state=0).fit_predict(np.sqrt(rows), sample_weight=weights)
    means = np.array([rows[cluster == number].mean(0) for number in range(count)])
    _, size, direction = np.linalg.svd(rows - means[cluster], full_matrices=False)
    variation = np.zeros((VARIATIONS, len(AXIS)), np.float32)
    variation[: len(size)] = (size[:, None] * direction)[:VARIATIONS] / np.sqrt(len(rows))
    return means, variation


def peak_one(rows: np.ndarray) -> np.ndarray:
    """(n, bands) each row, scaled to a largest magnitude of 1."""
    rows = np.atleast_2d(np.nan_to_num(rows))
    return (rows / np.abs(rows).max(1, keepdims=True)).astype(np.float32)


def _bridged(rows: np.ndarray, spans: list[tuple[float, float]]) -> np.ndarray:
    """The rows, with a straight line across each span."""
    keep = ~np.any([(low < AXIS) & (high > AXIS) for low, high in spans], 0)
    return np.array([np.interp(AXIS, AXIS[keep], row[keep]) for row in rows])


def _weathering(library: Library) -> dict[str, np.ndarray]:
    """What lies on PE from the sea, which has the fewest bands of its own to bridge over."""
    sea = library[(library.material == "PE") & np.char.startswith(library.source, "microplastix")]
    film = _bridged(np.nan_to_num(inversion.cleaned(sea.absorbance, "PE")), [(690, 750), (1425, 1495), (2700, 3020)])
    film = film[film.max(1) > np.quantile(film.max(1), 0.7)]
    marine = library[library.source == "curtin_marine"].absorbance
    reflectance = 10 ** (np.nanmin(marine, 1, keepdims=True) - marine)
    depth = np.nan_to_num((1 - reflectance) ** 2 / (2 * reflectance) / AXIS)  # Kubelka-Munk, inverted
    depth = _bridged(depth, [(0, 745), (1350, 1490), (2700, 2990)])
    # Where the polymer's C-H bands are faintest, what is left looks like a cellulose ester membrane.
    polymer = marine[:, (AXIS > 2840) & (AXIS < 2970)].std(1)
    membrane = _bridged(np.nan_to_num(reflectance[polymer < np.quantile(polymer, 0.25)]), [(0, 720)])
    shapes = {"biofilm": (film, 12), "marine": (depth, 6), "membrane": (membrane, 8)}
    return {name: peak_one(cluster_means(peak_one(rows), count)[0]) for name, (rows, count) in shapes.items()}


def _methylene_chain(prototypes: dict[str, np.ndarray]) -> np.ndarray:
    """(bands,) k(ν) of clean PE: at each band, less than most of its prototypes have."""
    return np.quantile(prototypes["PE"], 0.35, axis=0)


def _paraffins(chain: np.ndarray) -> list[np.ndarray]:
    """Chains of about 40 to 20 carbon atoms, whose ends are all that tells them from PE."""
    return [chain + share * bands(band_tables.CHAIN_ENDS) for share in (0.05, 0.065, 0.08, 0.1)]


def _fatty(chain: np.ndarray, head: Sequence[band_tables.Band], peak_k: float) -> np.ndarray:
    """k(ν) of a fatty chain whose head group has that peak."""
    return 0.7 * chain + 0.04 * bands(band_tables.CHAIN_ENDS) + peak_k * bands(head)


def _cellulose_esters(acetate: np.ndarray) -> list[np.ndarray]:
    """Membrane filters of cellulose nitrate, alone and mixed with the acetate."""
    nitrate = bands(band_tables.CELLULOSE_NITRATE)
    return [0.5 * nitrate + share * acetate for share in (0, 0.1, 0.2, 0.35)]


def _polyether_foams() -> list[np.ndarray]:
    """k(ν) of the usual soft polyurethane foams, with less and more of the hard segment."""
    rng = np.random.default_rng(0)
    polyether = bands(band_tables.POLYETHER)
    urea = bands(band_tables.UREA)
    return [
        0.3 * (polyether + hard * (bands(band_tables.jittered(band_tables.AROMATIC_URETHANE, rng, 0.3)) + blown * urea))
        for hard in (0.25, 0.4, 0.7)
        for blown in (0, 0.3, 0.7)
    ]


def _unfilled(pvc: np.ndarray) -> np.ndarray:
    """The prototypes of PVC that hold no chalk and no plasticiser, or the least. Most measured PVC is filled."""
    foreign = pvc[:, np.searchsorted(AXIS, CHALK_AND_ESTER)].sum(1)
    return pvc[foreign.argsort()[:UNFILLED_GRADES]]


def _plasticised(pvc: np.ndarray) -> list[np.ndarray]:
    """k(ν) of soft PVC from its prototypes, with esters of shorter and longer chains, up to half of its weight."""
    rng = np.random.default_rng(0)
    backbones = [*_unfilled(pvc), np.median(pvc, 0)]
    chains = bands(band_tables.BRANCHED_ALKYL)
    return [
        backbone + share * (bands(band_tables.jittered(ester, rng)) + rng.uniform(0, 0.4) * chains)
        for ester, count, most_k in PLASTICISERS
        for share, backbone in zip(np.linspace(0.05, most_k, count), cycle(backbones))
    ]


def _deacetylated(acetates: np.ndarray, cellulose: np.ndarray) -> list[np.ndarray]:
    """k(ν) of cellulose acetate that water has turned partly back into cellulose.

    Hydrogen bonds to the freed hydroxyls, and to water, lower the C=O stretch and raise the ester's C-O stretch.
    """
    fresh = np.median(acetates, 0)
    direction = np.interp(AXIS, [1130, 1190, 1290, 1340, 1620, 1680, 1800, 1860], [0, 1, 1, 0, 0, -1, -1, 0])
    return [
        (1 - lost) * np.interp(AXIS - shift * direction, AXIS, fresh) + lost * cellulose
        for lost in (0.05, 0.2, 0.35, 0.55)
        for shift in (2, 5, 8)  # cm⁻¹
    ]


def _weathered_eva(pe: np.ndarray) -> list[np.ndarray]:
    """k(ν) of EVA after long in the sun, where it oxidises far more than PE does, and loses much of its acetate."""
    rng = np.random.default_rng(0)
    acetate = bands(band_tables.ACETATE)
    return [
        pe + left * acetate + oxidised * bands(band_tables.jittered(band_tables.OXIDISED_EVA, rng, 0.3))
        for left in (0.015, 0.03, 0.05, 0.07)
        for oxidised in (0.08, 0.1, 0.13, 0.17, 0.22)
    ]


def _blends(prototypes: dict[str, np.ndarray]) -> dict[str, list[np.ndarray]]:
    """Copolymers, compounds and fats of which the library has few or none: a measured backbone plus tabulated bands."""
    pe, ps, pmma, cotton = (np.median(prototypes[name], 0) for name in ("PE", "PS", "PMMA", PAPER))
    chain = _methylene_chain(prototypes)
    acetate = bands(band_tables.ACETATE)
    nitrile = bands(band_tables.NITRILE)
    butadiene = bands(band_tables.BUTADIENE)
    fats = [_fatty(chain, head, peak_k) for head in band_tables.FATTY_HEADS for peak_k in (0.12, 0.25)]
    return {
        "CA": _deacetylated(prototypes["CA"], cotton) if "CA" in prototypes else [],
        "EVA": [*(pe + share * acetate for share in (0.06, 0.08, 0.1, 0.15, 0.2, 0.3)), *_weathered_eva(pe)],
        "ABS": [ps + a * nitrile + b * butadiene for a in (0.008, 0.012, 0.018) for b in (0.02, 0.04, 0.07)],
        "PS": [ps + share * butadiene for share in (0.015, 0.04)],  # high-impact grades
        "PVC": [*_unfilled(prototypes["PVC"]), *_plasticised(prototypes["PVC"])],
        "PMMA": [
            pmma + share * bands(band_tables.BUTYL_ACRYLATE) for share in (0.04, 0.08, 0.12, 0.16, 0.2)
        ],  # toughened grades
        "PU": _polyether_foams(),
        "wax_fat": fats + 2 * _paraffins(chain),
        "mineral": [bands(table) for table in (*FILLER_MINERALS, *FILTER_MINERALS)],
        OTHER: _cellulose_esters(0.5 * acetate),
    }


def _layers(prototypes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Shapes of what covers natural matter, and of the filters that no class describes."""
    rng = np.random.default_rng(0)
    chain = _methylene_chain(prototypes)
    esters = (band_tables.TRIGLYCERIDE, band_tables.WAX_ESTER)
    shapes = {
        "fat": [_fatty(chain, head, peak_k) for head in esters for peak_k in (0.06, 0.12, 0.25)],
        "paraffin": _paraffins(chain),
        "leaf wax": [chain + share * bands(band_tables.CHAIN_ENDS) for share in (0, 0.02, 0.04, 0.06)],
        "cutin": [bands(band_tables.jittered(band_tables.CUTIN, rng, 0.3)) for _ in range(12)],
        "phytolith": [bands(band_tables.SILICA), bands(band_tables.CALCIUM_OXALATE)],
        "oxidation": [bands(band_tables.OXIDATION)],
        "filter": [*_cellulose_esters(0.5 * bands(band_tables.ACETATE)), *map(bands, FILTER_MINERALS)],
    }
    layers = {name: peak_one(np.array(rows)) for name, rows in shapes.items()}
    return layers | {WEAK + name: weak_bands.weak_bands(name, rng) for name in weak_bands.TABLES if name in prototypes}


def _least_soiled(shapes: np.ndarray, source: np.ndarray) -> np.ndarray:
    """A mask that keeps the driest third of each large set. The simulator adds dirt, but cannot take it away."""
    hydroxyl = shapes[:, AXIS > 3150].mean(1)
    keep = np.ones(len(shapes), bool)
    for name in np.unique(source):
        rows = source == name
        if rows.sum() > 100:
            keep[rows] = hydroxyl[rows] < np.quantile(hydroxyl[rows], 1 / 3)
    return keep


def _most(material: str, usual: int) -> int:
    return usual * MORE_PROTOTYPES if material in DIVERSE else usual


def fit_prototypes(library: Library, most: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """At most `most` prototypes of each material (more of a diverse one), and their variation."""
    prototypes = {}
    variation = {}
    direct = library[library.mode != "reflectance"]  # reflectance of a rough solid cannot be inverted
    for name in np.unique(direct.material).tolist():
        rows = direct[direct.material == name]
        shapes = inversion.completed(inversion.cleaned(rows.absorbance, name))
        keep = _least_soiled(shapes, rows.source)
        rows = rows[keep]
        shapes = shapes[keep]
        k = inversion.absorption_index(shapes, rows.mode == "ATR", name)
        _, source, count = np.unique(rows.source, return_inverse=True, return_counts=True)
        prototypes[name], variation[name] = cluster_means(k, _most(name, most), 1 / count[source])
    return prototypes, variation


def fit_templates(library: Library, data: Path, most: int) -> Templates:
    """The library's prototypes, tabulated and blended ones, and the residues. `data` holds train/ and physics/."""
    physics = data / "physics"
    materials, k = _optical_constants(physics)
    prototypes, variation = fit_prototypes(library, most)
    layers = _layers(prototypes)
    for extra in (_tabulated(materials, k), _blends(prototypes)):
        for name in extra.keys() & prototypes.keys():
            prototypes[name] = np.concatenate([prototypes[name], extra[name]]).astype(np.float32)
    prototypes[PAINT] = paints.formulations(paints.read_resins(data / "train"), prototypes)
    variation[PAINT] = np.zeros((VARIATIONS, len(AXIS)), np.float32)  # the formulations hold it all
    atmosphere = peak_one(on_axis(*read_arrays(physics / "atmosphere.npz")))
    is_co2 = np.array([row["label"] == "CO2" for row in read_table(physics / "atmosphere.csv")])
    tabulated = {"water": peak_one(k[materials.index("H2O")]), "vapour": atmosphere[~is_co2], "co2": atmosphere[is_co2]}
    return Templates(prototypes, variation, _weathering(library) | layers | tabulated)


def compacted(templates: Templates, most: int) -> Templates:
    """Small enough to ship. Every shape is a mean of several, so none is one measured spectrum in another form."""
    prototypes = {}
    for name, k in templates.prototypes.items():
        centres, _ = cluster_means(k, min(_most(name, most), (len(k) + 1) // 2))
        nearest = np.linalg.norm(centres[:, None] - k, axis=2).argsort(1)[:, :2]
        prototypes[name] = 0.7 * centres + 0.3 * k[nearest].mean(1)
    air = {name: peak_one(templates.residues[name].mean(0)) for name in ("vapour", "co2")}
    return Templates(prototypes, templates.variation, templates.residues | air)
