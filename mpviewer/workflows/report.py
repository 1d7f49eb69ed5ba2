"""Reports on saved samples: each in a folder of its own, and the campaign's beside those."""

import multiprocessing
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError, describe
from mpviewer.reports import revisions
from mpviewer.reports.kept_results import KeptResults
from mpviewer.reports.report import MOST_PARTICLES, issue_comparison, issue_report, shown_with_spectra
from mpviewer.reports.revisions import Issued
from mpviewer.runtime import collect_garbage_seldom
from mpviewer.store.analysis_file import read_analysis
from mpviewer.store.map_identity import checksum
from mpviewer.store.result_folder import ANALYSIS
from mpviewer.store.saved_analyses import AnalysisCache, census_of
from mpviewer.wording import plural
from mpviewer.workflows.map_results import Outcome
from mpviewer.workflows.samples import Results

MOST_WORKERS = 8
SAMPLES_FOR_A_WORKER = 10  # fewer do not repay its start


@dataclass(frozen=True)
class Wanted:
    """Which reports to issue, and where."""

    out: Path | None = None  # None for beside the results
    gallery: int | None = None  # the most particles that are shown with their spectra
    each_sample: bool = True
    campaign: bool = True


@dataclass(frozen=True)
class _SampleJob:
    path: Path  # of the saved analysis
    folder: Path
    gallery: int


def _folders(paths: Iterable[Path], out: Path | None) -> dict[Path, Path]:
    beside = {path: path.parent if path.name == ANALYSIS else path.with_name(f"{path.stem} report") for path in paths}
    folders = {path: out / folder.name if out else folder for path, folder in beside.items()}
    if len({str(folder).casefold() for folder in folders.values()}) < len(folders):
        raise InputError("would get two reports of the same name; leave out --out, or report them one by one", out)
    return folders


def told(issued: Issued) -> str:
    """Such as "revision 2 -> results/river/revisions/2"."""
    state = "" if issued.is_new else ", unchanged"
    text = f"revision {issued.record.revision}{state} -> {issued.folder}"
    if issued.record.not_copied:
        text += f" (your own {', '.join(issued.record.not_copied)} was left as it is)"
    return text


def report_one(folder: Path, analysis: Analysis) -> Issued:
    """Issues the report on an analysis as it stands, saved or not."""
    census = census_of(analysis)
    return issue_report(folder, census, shown_with_spectra(census, folder), MOST_PARTICLES, KeptResults())


def folder_for(analysis: Analysis, parent: Path) -> Path:
    """The folder in `parent` that holds the earlier reports on this map, or else a new one."""

    def fits(folder: Path) -> bool:
        record = revisions.newest(folder)
        return record.map_sha256 == checksum(analysis.map) if record else not folder.exists()

    which = f" map {analysis.map.map_number}" if analysis.map.map_number > 1 else ""
    name = f"{analysis.map.path.stem}{which} report"
    return next(filter(fits, (parent / (f"{name} {number}" if number > 1 else name) for number in count(1))))


def _report_on(census: Census, job: _SampleJob, kept: KeptResults) -> tuple[Outcome, Issued | None]:
    try:
        shown = shown_with_spectra(census, job.path.parent)
        issued = issue_report(job.folder, census, shown, job.gallery, kept)
    except (InputError, OSError) as error:
        return Outcome(job.folder, describe(error, job.path), failed=True), None
    has_spectra = all(each.has_spectra for each in shown.filter.given)
    lacking = "" if has_spectra else ", without spectra: the map has moved or changed"
    return Outcome(job.folder, f"{census.filter.name}: {told(issued)}{lacking}"), issued


@cache
def _shared_by_jobs() -> tuple[AnalysisCache, KeptResults]:
    """In a worker process, so that it reads and writes each blank once."""
    return AnalysisCache(), KeptResults()


def _report_on_saved(job: _SampleJob) -> tuple[Outcome, Issued | None]:
    read, kept = _shared_by_jobs()
    try:
        census = census_of(read_analysis(job.path), read)
    except (InputError, OSError) as error:
        return Outcome(job.folder, describe(error, job.path), failed=True), None
    return _report_on(census, job, kept)


def _sample_reports(
    jobs: list[_SampleJob], results: Results, kept: KeptResults
) -> Generator[tuple[Outcome, Issued | None], None, None]:
    """In the jobs' order. Setting pages is plain Python, so many saved samples are shared among processes."""
    workers = min(os.cpu_count() or 1, MOST_WORKERS, len(jobs) // SAMPLES_FOR_A_WORKER)
    done = 0
    if workers > 1 and results.is_as_saved:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), collect_garbage_seldom)
        try:
            with suppress(BrokenProcessPool):  # as from a lack of memory; the rest is then done here
                for reported in pool.map(_report_on_saved, jobs):
                    done += 1
                    yield reported
        finally:
            pool.shutdown(cancel_futures=True)
    for job in jobs[done:]:
        yield _report_on(results.censuses[job.path], job, kept)


def write_reports(
    results: Results, wanted: Wanted, progress: Callable[[str, float], object] = lambda doing, share: None
) -> Iterator[Outcome]:
    """How each went, for `results` that are counted. A report that is up to date gets no new revision."""
    folders = _folders(results.samples, wanted.out)
    gallery = MOST_PARTICLES if wanted.gallery is None else max(0, wanted.gallery)
    jobs = [_SampleJob(path, folders[path], gallery) for path in results.censuses if wanted.each_sample]
    kept = KeptResults()
    annexes = {}
    with closing(_sample_reports(jobs, results, kept)) as reports:
        for number, job in enumerate(jobs):
            census = results.censuses[job.path]
            progress(f"Reporting on {census.filter.name}…", number / len(jobs))
            outcome, issued = next(reports)
            if issued:
                annexes[census] = kept.issued(issued)
            yield outcome
    if wanted.campaign and results.censuses:
        progress("Reporting on the campaign…", 1 if wanted.each_sample else 0)
        parent = next(iter(folders.values())).parent
        try:
            issued = issue_comparison(parent, results.comparison, annexes, kept)
        except (InputError, OSError) as error:
            yield Outcome(parent, describe(error, parent), failed=True)
        else:
            yield Outcome(parent, f"The campaign of {plural(len(results.censuses), 'sample')}: {told(issued)}")
