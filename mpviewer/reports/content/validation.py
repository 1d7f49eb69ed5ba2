"""What a validation says: how the model's own particles compare with reviewed ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mpviewer.analysis.counts.size_classes import SizeClasses
from mpviewer.analysis.counts.statistics import Estimate, mean_of, proportion
from mpviewer.analysis.counts.validation import Match, ValidatedMap
from mpviewer.analysis.particles.particle import FIBRE, Particle
from mpviewer.figures.layers import class_title
from mpviewer.reports.content.methods import program, strictness
from mpviewer.reports.content.table import NOTHING, Line, Table, interval, number
from mpviewer.reports.content.words import SIMULATED
from mpviewer.wording import plural

BINOMIAL = "Brackets hold exact 95% binomial intervals."
METHODS = (
    "The model's own result, without any edit, was compared with the reviewed analysis of the same map, within any "
    "region that was drawn there. Two particles are the same if they share at least half the pixels of the smaller. "
    "Each is matched once, the best overlap first, so of a particle that was found in pieces one piece is found and "
    "the others are false.",
    "A plastic is found if the model has a plastic of any polymer there, and else missed. A plastic of the model's is "
    "false if the reference has no plastic there. Recall is the share of the reference's plastics that were found, "
    "and precision the share of the model's plastics that are not false. Intervals of shares are Clopper and "
    "Pearson's; they take the particles to be independent. Intervals of size errors are Student's.",
    "The reference is the analyst's judgement of the same spectra. A particle that neither the model nor the analyst "
    "saw is in no figure, nor are losses in sampling and preparation.",
)


def _per_cent(part: int, whole: int) -> Estimate | None:
    return proportion(part, whole).times(100) if whole else None


@dataclass(frozen=True)
class Detection:
    """How the plastics among some matches fared."""

    found: int
    named_rightly: int
    missed: int
    false: int

    @classmethod
    def of(cls, matches: Sequence[Match]) -> "Detection":
        """Counts them."""
        found = [each for each in matches if each.is_plastic and each.is_called_plastic]
        return cls(
            found=len(found),
            named_rightly=sum(each.is_named_rightly for each in found),
            missed=sum(each.is_plastic for each in matches) - len(found),
            false=sum(each.is_called_plastic for each in matches) - len(found),
        )

    @property
    def recall(self) -> Estimate | None:
        """In per cent."""
        return _per_cent(self.found, self.found + self.missed)

    @property
    def precision(self) -> Estimate | None:
        """In per cent."""
        return _per_cent(self.found, self.found + self.false)


@dataclass(frozen=True, eq=False)
class Validation:
    """One or more maps, pooled."""

    maps: Sequence[ValidatedMap]

    @cached_property
    def matches(self) -> list[Match]:
        """Of all the maps."""
        return [match for each in self.maps for match in each.matches]

    @cached_property
    def detection(self) -> Detection:
        """Of all the plastics."""
        return Detection.of(self.matches)

    @property
    def title(self) -> str:
        """The map's name, or the number of maps."""
        return self.maps[0].truth.map.name if len(self.maps) == 1 else plural(len(self.maps), "reviewed map")

    @property
    def details(self) -> dict[str, str]:
        """What was validated and by whom, by their headings."""
        results = [each.result for each in self.maps]
        references = [each.truth for each in self.maps]
        facts = {
            "Laboratory": [each.sample.laboratory for each in references],
            "Program": [program(results)],
            "Model": [each.model_name for each in results],
            "Its SHA-256": [each.model_sha256 for each in results],
            "Unknown below": [strictness(each) for each in results],
            "Reviewed by": [entry.who for each in references for entry in each.review.history if entry.particles],
        }
        return {name: "; ".join(dict.fromkeys(filter(None, each))) for name, each in facts.items() if any(each)}

    @property
    def headline(self) -> list[tuple[str, str, str]]:
        """The main figures, each as its number, what it is, and a line more."""
        plastics = self.detection
        shares = {
            "recall": plastics.recall,
            "precision": plastics.precision,
            "right polymer": _per_cent(plastics.named_rightly, plastics.found),
        }
        figures = [
            (number(plastics.found), "plastics found", f"of {number(plastics.found + plastics.missed)}"),
            (number(plastics.missed), "missed", ""),
            (number(plastics.false), "false", ""),
        ]
        for name, share in shares.items():
            figures.append((f"{number(share.value)}%", name, f"{interval(share)}%") if share else (NOTHING, name, ""))
        return figures

    def _by_map(self) -> Table:
        def line(name: str, matches: Sequence[Match], total: bool = False) -> Line:
            each = Detection.of(matches)
            counts = each.found + each.missed, each.found, each.named_rightly, each.missed, each.false
            return Line((name, *counts, each.recall, each.precision), total=total)

        lines = [line(each.truth.map.name, each.matches) for each in self.maps]
        if len(lines) > 1:
            lines.append(line("All maps", self.matches, total=True))
        header = "Map", "In the reference", "Found", "Right polymer", "Missed", "False", "Recall, %", "Precision, %"
        return Table("Plastic particles", header, lines, [BINOMIAL])

    @cached_property
    def confusion(self) -> Counter[tuple[str, str]]:
        """The particles by their material in the reference and by the model's; empty for no particle."""
        return Counter(
            (each.truth.material if each.truth else "", each.found.material if each.found else "")
            for each in self.matches
        )

    def _materials(self) -> dict[str, tuple[str, bool]]:
        """The colour of each material that occurs, and whether it is a plastic; plastics first."""
        occurring = {name for pair in self.confusion for name in pair}
        known = {name: each for one in self.maps for name, each in (one.result.materials | one.truth.materials).items()}
        found = sorted((known[name] for name in known if name in occurring), key=lambda each: not each.plastic)
        return {each.name: (each.colour, each.plastic) for each in found}

    def _by_material(self) -> Table:
        lines = []
        for name, (colour, _) in self._materials().items():
            expected = sum(count for (truth, _), count in self.confusion.items() if truth == name)
            said = sum(count for (_, found), count in self.confusion.items() if found == name)
            right = self.confusion[name, name]
            shares = _per_cent(right, expected), _per_cent(right, said)
            lines.append(Line((class_title(name), expected, said, right, *shares), colour))
        header = "Material", "In the reference", "By the model", "Both", "Recall, %", "Precision, %"
        return Table("By material", header, lines, ["Here a particle counts only under its right name.", BINOMIAL])

    def _confusion(self) -> Table:
        materials = self._materials()
        rows = [name for name in materials if any(truth == name for truth, _ in self.confusion)]
        columns = [name for name in materials if any(found == name for _, found in self.confusion)]
        lines = [
            Line((class_title(row), *(self.confusion[row, each] for each in (*columns, ""))), materials[row][0])
            for row in rows
        ]
        lines.append(Line(("No particle", *(self.confusion["", each] for each in columns), None)))
        header = "Reference", *map(class_title, columns), "Not seen"
        return Table("Confusion matrix", header, lines, ["Rows are the reference, and columns the model's answer."])

    def _by_size(self) -> Iterator[Table]:
        """By the first map's classes. Maps without a pixel size are apart from those with one."""
        by_unit: dict[bool, list[ValidatedMap]] = defaultdict(list)
        for each in self.maps:
            if not each.truth.map.separate_points:
                by_unit[bool(each.truth.map.pixel_size_um)].append(each)
        for maps in by_unit.values():
            sizes = SizeClasses.of(maps[0].truth.sample, maps[0].truth.map.pixel_size_um)
            for fibres in (False, True):
                classed = defaultdict(list)
                for match in (match for each in maps for match in each.matches):
                    particle = match.truth if match.is_plastic else match.found
                    if particle and particle.plastic and (particle.shape == FIBRE) == fibres:
                        classed[sizes.number(particle)].append(match)
                if classed:
                    yield _size_table(sizes, fibres, classed)

    @cached_property
    def tables(self) -> list[Table]:
        """By map, by size, by material, and the confusion matrix."""
        made = [self._by_map(), *self._by_size(), self._by_material(), self._confusion()]
        return [table for table in made if table.lines]

    @property
    def remarks(self) -> list[str]:
        """Sentences on how far the figures can be trusted."""
        remarks = []
        particles = sum(len(each.truth.particles) for each in self.maps)
        if unreviewed := sum(each.unreviewed for each in self.maps):
            remarks.append(
                f"The reference is not fully reviewed: {number(unreviewed)} of its {number(particles)} particles have "
                "only a model's word. The figures may therefore be too good."
            )
        if any(each.truth.map.simulated for each in self.maps):
            remarks.append(SIMULATED)
        outlined = sum(each.outlined for each in self.maps)
        remarks.append(
            f"The analyst drew, merged or split {number(outlined)} of the reference's {number(particles)} particles. "
            "The others have a model's outline, so their size error is no check against the true size."
        )
        return remarks


def _size_error(sizes: SizeClasses, truth: Particle, found: Particle) -> float:
    """In per cent, by the measure of the reference's shape."""
    return 100 * (sizes.size(found, as_shape=truth.shape) / sizes.size(truth) - 1)


def _size_table(sizes: SizeClasses, fibres: bool, classed: dict[int, list[Match]]) -> Table:
    def line(name: str, matches: list[Match], total: bool = False) -> Line:
        each = Detection.of(matches)
        pairs = [(match.truth, match.found) for match in matches if match.is_plastic and match.is_called_plastic]
        errors = [_size_error(sizes, truth, found) for truth, found in pairs if truth and found]
        error = mean_of(errors) if len(errors) > 1 else next(iter(errors), None)
        return Line(
            (name, each.found + each.missed, each.found, each.missed, each.false, each.recall, error), total=total
        )

    lines = [line(sizes.classes[index].label, classed[index]) for index in sorted(classed)]
    lines.append(line("All", [match for matches in classed.values() for match in matches], total=True))
    first = f"Length ({sizes.unit})" if fibres else sizes.title
    header = first, "In the reference", "Found", "Missed", "False", "Recall, %", "Mean size error, %"
    notes = ["A false particle goes by its own size, and any other by the reference's. Brackets hold 95% intervals."]
    shown = {sizes.classes[index].resolution.value for index in classed}
    notes += [note for note in sizes.footnotes() if note[0] in shown]
    title = "Fibres by length" if fibres else "Fragments by size"
    return Table(title if sizes.pixel_size_um else f"{title}, in pixels", header, lines, notes)
