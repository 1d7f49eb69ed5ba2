"""The analyses behind an issued report: what tells whether they have changed, and their copies in its revision."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path, PurePath

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.particles.particle import PARTICLE_COLUMNS
from mpviewer.analysis.result import Analysis
from mpviewer.reports.revisions import Issued
from mpviewer.store.analysis_file import write_analysis
from mpviewer.store.map_identity import checksum
from mpviewer.store.result_folder import ANALYSIS, RESULTS

LONGEST_STEM = 24  # a revision lies deep, and Windows limits the length of a path


def _sha256(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


class KeptResults:
    """For the reports of one run. What several draw on, such as a blank, is written once and then linked."""

    def __init__(self) -> None:
        self._digests: dict[Analysis, str] = {}
        self._written: dict[str, Path] = {}  # in revisions, by the names of their folders

    def _digest(self, analysis: Analysis) -> str:
        """Of all that a report shows of it. That leaves out where its files lie."""
        if analysis not in self._digests:
            sample = analysis.sample.with_paths(lambda path: PurePath(path).parent.name)
            source = analysis.map.name, checksum(analysis.map), analysis.map.pixel_size_um, analysis.notes
            model = analysis.made_by_version, analysis.model_sha256, analysis.max_uncertainty, analysis.counted_pixels
            particles = json.dumps(list(map(attrgetter(*PARTICLE_COLUMNS), analysis.all_particles)), default=float)
            self._digests[analysis] = _sha256(source, model, particles, sample.to_json(), analysis.review.history)
        return self._digests[analysis]

    def fingerprint(self, analyses: Iterable[Analysis], *more: object) -> str:
        """The same for as long as the analyses, the version of mpviewer and `more` are."""
        return _sha256(version("mpviewer"), [self._digest(each) for each in analyses], more)

    def keep_analysis(self, draft: Path, analysis: Analysis, sample: Sample | None = None) -> str:
        """Writes the analysis into a revision, with other details if they are given, and returns its path."""
        name = f"{analysis.map.path.stem[:LONGEST_STEM]}-{self._digest(analysis)[:8]}"
        path = draft / RESULTS / name / ANALYSIS
        if not path.exists():
            path.parent.mkdir(parents=True)
            if name in self._written:
                _link(self._written[name], path)
            else:
                review = replace(analysis.review, sample=sample or _alone(analysis.sample))
                write_analysis(path, replace(analysis, review=review))
        return str(path.absolute())

    def _keep_filter(self, draft: Path, mapped: FilterMaps, blanks: tuple[str, ...] = (), control: str = "") -> str:
        first, *others = mapped.given
        other_maps = tuple(self.keep_analysis(draft, each) for each in others)
        sample = replace(first.sample, other_maps=other_maps, blanks=blanks, control=control)
        return self.keep_analysis(draft, first, sample)

    def keep(self, draft: Path, census: Census) -> None:
        """Writes all the census's analyses into a revision. They name only each other, so they give its numbers."""
        blanks = tuple(self._keep_filter(draft, blank) for blank in census.blanks)
        control = self._keep_filter(draft, census.control) if census.control else ""
        self._keep_filter(draft, census.filter, blanks, control)

    def issued(self, revision: Issued) -> Issued:
        """Notes which analyses the revision holds, and returns it."""
        self._written |= {path.parent.name: path for path in revision.folder.glob(f"{RESULTS}/*/{ANALYSIS}")}
        return revision


def _alone(sample: Sample) -> Sample:
    return replace(sample, other_maps=(), blanks=(), control="")


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # many shares and memory sticks have no links
        shutil.copyfile(source, target)
