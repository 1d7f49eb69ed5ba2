"""analysis.h5: writing it, and opening it again without the model. Its format: docs/reference/analysis-file.md."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.filter.correction import Correction
from mpviewer.analysis.parameters import Parameters
from mpviewer.analysis.particles.measure import ParticleMeasures
from mpviewer.analysis.pixels import NO_CLASS, Pixels
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.review.marks import apply_marks
from mpviewer.analysis.review.record import Review
from mpviewer.errors import InputError
from mpviewer.files import replacing
from mpviewer.formats.arrays.variables import ANALYSIS_FORMAT
from mpviewer.formats.earlier_readings import as_analysed
from mpviewer.formats.registry import open_map
from mpviewer.formats.spectral_map import SIMULATED_TITLE
from mpviewer.materials import MATERIALS, Material
from mpviewer.store.map_identity import absent_map, check_same, checksum, nearest_place
from mpviewer.store.particle_table import read_table, unreviewed, write_table
from mpviewer.store.result_folder import MODEL
from mpviewer.store.summary import summary

FORMAT_VERSION = 4  # a further parameter, or key of a mark or a sample, needs a new one: readers refuse those
Contents = dict[str, Any]  # the datasets, with JSON parsed and tables as lists of particles
PIXEL_IMAGES = tuple(field.name for field in fields(Pixels) if field.type is np.ndarray)
# The values with which measuring and voting follow the rules that formats 1 and 2 were made by.
EARLIER_PARAMETERS = {
    "fibre_ratio": 3.0,
    "fewest_fibre_px": 0,
    "longest_crossing_ratio": 0.0,
    "plastic_vote_share": 1.0,
    "second_material_share": 1.0,
    "narrowest_map_px": 1,
}


class NewerFormatError(InputError):
    """Written by a later mpviewer, and so never to be replaced by this one."""


def _from_format_1(stored: Contents) -> Contents:
    """It had no table, no edits, no lab's own materials, no stage positions and no checksum."""
    stored["summary"]["model"]["adapted_from"] = ""
    stored["summary"]["map"]["separate_points"] = False
    title = SIMULATED_TITLE if stored["summary"]["map"]["simulated"] else ""
    return stored | {
        "found_id": stored["particle_id"],
        "particles": [],
        "measured": np.ones(stored["particle_id"].shape, bool),
        "materials": [asdict(MATERIALS[name]) for name in stored["class_names"]],
        "review": Review().to_json(),
        "source": {"title": title, "sha256": "", "relative": "", "related": {}},
    }


def _from_format_2(stored: Contents) -> Contents:
    """It had no adapted model, which `classify` wrote beside it, no parameters, and only the counted particles."""
    shape = stored["best_match"].shape
    materials = {each["name"]: Material(**each) for each in stored["materials"]}
    stored["summary"]["settings"] |= {"filter": "", "range_cm1": None, "parameters": EARLIER_PARAMETERS}
    stored["summary"] |= {"uncountable": [], "left_out_cm1": []}
    return stored | {
        "adapted_model": np.zeros(0, np.uint8),
        "model_particles": [unreviewed(each, materials) for each in stored["particles"] if each.reviewed_at],
        "mounting": np.zeros(shape, bool),
        "pooled_match": np.full(shape, NO_CLASS, np.uint8),
        "pooled_uncertainty": np.zeros(shape, np.float32),
        "second_match": np.full(shape, NO_CLASS, np.uint8),
        "carbonyl_index": np.full(shape, np.nan, np.float32),
        "filter_absorbance": np.zeros((0, 0), np.float32),
        "filter_subtraction": {},
    }


def _from_format_3(stored: Contents) -> Contents:
    """Its marks had no carbonyl index and no winding, and their defaults give the numbers that it was saved with."""
    return stored


MIGRATIONS = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3}  # each to the next format


def relative_path(path: Path, start: Path) -> str:
    """With forward slashes; empty if there is none."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # on another drive
        return ""


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a share that cannot be reached)


def write_analysis(path: Path, analysis: Analysis) -> None:
    """In the newest format. A failure leaves the previous file."""
    spectral_map = analysis.map
    pixels = analysis.pixels
    correction = analysis.correction
    images = {
        "pixel_class": analysis.pixel_class,
        "particle_id": analysis.particle_id,
        "found_id": analysis.measures.found,
        **{name: getattr(pixels, name) for name in PIXEL_IMAGES},
        "measured": spectral_map.spectrum_number >= 0,
    } | ({} if spectral_map.stage_um is None else {"stage_um": spectral_map.stage_um})
    texts = {
        "summary": summary(analysis),
        "materials": [asdict(analysis.materials[name]) for name in analysis.class_names],
        "review": analysis.review.to_json(),
        "filter_subtraction": {"thickest_ratio": correction.thickest_ratio, "least_share": correction.least_share},
        "source": {
            "title": spectral_map.title,
            "sha256": checksum(spectral_map),
            "relative": relative_path(nearest_place(spectral_map), path.parent),
            "related": {each: relative_path(Path(each), path.parent) for each in analysis.sample.paths},
        },
    }
    as_counted = {particle.id for particle in analysis.particles} - analysis.review.marks.keys()
    by_model = analysis.measures.count(analysis.max_uncertainty)
    model_particles = [particle for number, particle in by_model.items() if number not in as_counted]
    # Built in memory, because HDF5 cannot close a file cleanly once the disk is full.
    with h5py.File.in_memory() as file:
        file.attrs.update(format=ANALYSIS_FORMAT, format_version=FORMAT_VERSION)
        file.create_dataset("class_names", data=analysis.class_names, dtype=h5py.string_dtype())
        file.create_dataset("adapted_model", data=np.frombuffer(analysis.adapted_model, np.uint8))
        for name, text in texts.items():
            file.create_dataset(name, data=json.dumps(text))
        for name, image in images.items():
            file.create_dataset(name, data=image, compression="gzip", compression_opts=1)
        file.create_dataset("filter_absorbance", data=correction.filter_absorbance)
        write_table(file.create_group("particles"), analysis.particles)
        if model_particles:
            write_table(file.create_group("model_particles"), model_particles)
        file.flush()
        with replacing(path) as temporary:
            temporary.write_bytes(file.id.get_file_image())


@contextmanager
def opened_analysis(path: Path) -> Iterator[h5py.File]:
    """Whatever goes wrong within is put down to the file."""
    with path.open("rb") as raw:
        try:
            with h5py.File(raw) as file:
                if file.attrs["format"] != ANALYSIS_FORMAT:
                    raise ValueError("another format")
                if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
                    cause = f"is an analysis in format {version}, from a newer mpviewer; update mpviewer to open it"
                    raise NewerFormatError(cause, path)
                yield file
        except NewerFormatError:
            raise
        except (OSError, LookupError, TypeError, ValueError, AttributeError, RuntimeError, OverflowError) as error:
            raise InputError("is not an mpviewer analysis, or is damaged", path) from error


def read_summary(path: Path) -> dict[str, Any]:
    """The analysis in brief, as in summary.json."""
    with opened_analysis(path) as file:
        return dict(json.loads(file["summary"][()]))


def _contents(file: h5py.File) -> Contents:
    items = list(file.items())
    stored = {name: item[()] for name, item in items if isinstance(item, h5py.Dataset)}
    stored = {name: json.loads(value) if isinstance(value, bytes) else value for name, value in stored.items()}
    stored |= {name: read_table(item) for name, item in items if isinstance(item, h5py.Group)}
    stored["class_names"] = tuple(name.decode() for name in stored["class_names"])
    for version in range(int(file.attrs["format_version"]), FORMAT_VERSION):
        stored = MIGRATIONS[version](stored)
    return stored


@lru_cache(256)
def _map_of(path: Path, modified_ns: int) -> object:
    """What tells an analysis's map from any other, wherever it lies. Every sample asks it of each of its blanks."""
    with opened_analysis(path) as file:
        stored = json.loads(file["summary"][()])["map"]
        sha256 = json.loads(file["source"][()])["sha256"] if "source" in file else ""  # format 1 has none
    return sha256 or (stored["file"], stored["bytes"]), stored.get("map_number", 1)


def stored_review(stored: Contents, folder: Path) -> Review:
    """The sample's blanks and other maps may have been moved, or copied, with the analysis."""

    def followed(path: str) -> str:
        places = Path(path), (folder / stored["source"]["related"][path]).resolve()
        with suppress(InputError, OSError):
            found = filter(_is_file, places) if places[1] != places[0].resolve() else ()
            if len({_map_of(place, place.stat().st_mtime_ns) for place in found}) == 1:
                return str(places[_is_file(places[1])])
        return path

    review = Review.from_json(stored["review"])
    return replace(review, sample=review.sample.with_paths(followed))


def _model_beside(model: dict[str, str], folder: Path) -> bytes:
    """The adapted model of an analysis of format 2, if it still lies in its folder."""
    if not (model["adapted_from"] and _is_file(folder / MODEL)):
        return b""
    contents = (folder / MODEL).read_bytes()
    return contents if hashlib.sha256(contents).hexdigest() == model["sha256"] else b""


def _analysis(stored: Contents, folder: Path) -> Analysis:
    brief = stored["summary"]
    source = stored["source"]
    found = stored["found_id"]
    settings = brief["settings"]
    images = {name: stored[name] for name in PIXEL_IMAGES}
    shapes = {image.shape for image in (*images.values(), found, stored["measured"])}
    if shapes != {(brief["map"]["rows"], brief["map"]["columns"])}:
        raise ValueError("the pictures differ in size")
    materials = MATERIALS | {each["name"]: Material(**each) for each in stored["materials"]}
    pixels = Pixels(stored["class_names"], materials, **images)
    spectral_map = absent_map(brief["map"], source, folder, stored["measured"], stored.get("stage_um"))
    parameters = Parameters(**settings["parameters"])
    left_out = tuple(map(tuple, brief["left_out_cm1"]))
    analysis = Analysis(
        map=spectral_map,
        model_name=brief["model"]["name"],
        model_sha256=brief["model"]["sha256"],
        adapted_from=brief["model"]["adapted_from"],
        adapted_model=stored["adapted_model"].tobytes() or _model_beside(brief["model"], folder),
        made_by_version=brief["mpviewer"],
        set_by_analyst=brief.get("set_by_analyst", False),
        max_uncertainty=float(settings["max_uncertainty"]),
        bare_filter=tuple(map(tuple, settings["bare_filter"])),
        filter_materials=tuple(brief["filter"]),
        pixels=pixels,
        particle_id=found,
        measures=ParticleMeasures(pixels, found, spectral_map, tuple(brief["filter"]), parameters),
        chosen_filter=settings["filter"],
        chosen_range_cm1=settings["range_cm1"] and tuple(settings["range_cm1"]),
        correction=Correction(left_out, stored["filter_absorbance"], **stored["filter_subtraction"]),
        uncountable=tuple(brief["uncountable"]),
        notes=tuple(brief["notes"]),
    )
    review = stored_review(stored, folder)
    measures = analysis.measures.redrawn(apply_marks(found, review.marks))
    saved = [*stored["particles"], *stored.get("model_particles", [])]  # the model's word replaces the analyst's
    analysis = replace(analysis, measures=measures.with_saved(saved, analysis.max_uncertainty)).with_review(review)
    if not np.array_equal(analysis.particle_id, stored["particle_id"]):
        raise ValueError("the edits do not give the particles that were saved")
    return analysis


def read_analysis(path: str | Path) -> Analysis:
    """The results and edits alone. The map is not touched, and its spectra cannot be read."""
    with opened_analysis(Path(path)) as file:
        return _analysis(_contents(file), Path(path).parent)


def read_sample(path: Path) -> Sample:
    """The sample's details alone, which is much quicker than reading the particles."""
    with opened_analysis(path) as file:
        if "review" not in file:  # format 1
            return Sample()
        return stored_review({name: json.loads(file[name][()]) for name in ("review", "source")}, path.parent).sample


def with_map(analysis: Analysis, map_path: Path) -> Analysis:
    """With the spectra in `map_path`, read in the analysis's unit and pixel size. Another map is refused."""
    analysed = analysis.map
    opened, reading_notes = as_analysed(analysed, open_map(map_path, analysed.unit, map_number=analysed.map_number))
    spectral_map = replace(opened, pixel_size_um=analysed.pixel_size_um)
    notes = tuple(dict.fromkeys([*analysis.notes, *check_same(analysed, spectral_map), *reading_notes]))
    found = analysis.measures.found
    whole = replace(analysis, map=spectral_map, notes=notes)
    if analysed.stage_um is not None or spectral_map.stage_um is None:
        return whole
    # Format 1 kept no stage positions.
    parameters = analysis.measures.parameters
    measures = ParticleMeasures(analysis.pixels, found, spectral_map, analysis.filter_materials, parameters)
    return replace(whole, measures=measures).with_review(analysis.review)


def with_its_map(analysis: Analysis, path: Path) -> Analysis:
    """For what was read from `path`. The map is where it was, or has moved with the analysis, or lies beside it."""
    places = analysis.map.path, nearest_place(analysis.map), path.parent / analysis.map.path.name
    refusals: list[InputError | OSError] = []
    for place in dict.fromkeys(place.resolve() for place in places if _is_file(place)):
        try:
            return with_map(analysis, place)
        except (InputError, OSError) as error:
            refusals.append(error)
    raise refusals[0] if refusals else InputError(f"its map is no longer at {analysis.map.path}", path)


def open_analysis(path: str | Path, map_path: str | Path | None = None) -> Analysis:
    """A saved analysis with its map. Give `map_path` if that has moved."""
    analysis = read_analysis(path)
    return with_map(analysis, Path(map_path)) if map_path else with_its_map(analysis, Path(path))
