"""All that a report on several samples shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mpviewer.analysis.counts.campaign import in_common_units, sites_of
from mpviewer.analysis.counts.census import Census
from mpviewer.reports.content import across_samples, concentrations, eu_preset, sites
from mpviewer.reports.content.charts import Chart
from mpviewer.reports.content.methods import program
from mpviewer.reports.content.table import Table, number
from mpviewer.wording import plural


@dataclass(frozen=True, eq=False)
class Comparison:
    """Samples, and the campaign's controls, each as the census of a sample that it serves."""

    given: Sequence[Census]
    controls: Sequence[Census] = ()
    lacking: Sequence[str] = ()  # why results or rows of the sample sheet are left out

    @cached_property
    def censuses(self) -> list[Census]:
        """The samples, with their results in common units."""
        return in_common_units(self.given)

    @property
    def title(self) -> str:
        """Such as "6 samples from 2 sites"."""
        samples = plural(len(self.given), "sample")
        places = {site.name.casefold() for site in sites_of(self.censuses)}
        return f"{samples} from {plural(len(places), 'site')}" if places else samples

    def shared(self, detail: str) -> str:
        """The values that the samples have for one of their details in words, each once."""
        return "; ".join(dict.fromkeys(filter(None, (getattr(each.sample, detail) for each in self.given))))

    @property
    def details(self) -> dict[str, str]:
        """Whom it is for and from, by their headings."""
        facts = {detail.capitalize(): self.shared(detail) for detail in ("client", "laboratory", "analyst")}
        return {name: fact for name, fact in facts.items() if fact}

    @property
    def measurement(self) -> str:
        """A paragraph on the program, the models and the review."""
        maps = [analysis for each in self.given for analysis in each.filter.maps]
        models = "; ".join(dict.fromkeys(each.model_name for each in maps))
        particles = [particle for each in maps for particle in each.particles + each.excluded]
        reviewed = sum(particle.reviewed for particle in particles)
        return (
            f"Micro-FTIR maps were analysed with {program(maps)} and the model {models}. An analyst "
            f"reviewed {number(reviewed)} of the samples' {number(len(particles))} particles. Fibres are classed by "
            "length. Each sample's own report gives its methods in full."
        )

    @cached_property
    def site_tables(self) -> list[Table]:
        """Empty if no sample with a concentration has a site."""
        return list(sites.tables(self.censuses))

    @cached_property
    def sample_tables(self) -> list[Table]:
        """The totals come first."""
        totals, *others = across_samples.tables(self.censuses, self.controls)
        return [totals, *eu_preset.across_samples(self.censuses), *others]

    @property
    def tables(self) -> list[Table]:
        """The samples' totals, the sites, and then the rest."""
        return [self.sample_tables[0], *self.site_tables, *self.sample_tables[1:]]

    @cached_property
    def site_charts(self) -> list[Chart]:
        """One for each unit."""
        return list(sites.charts(self.censuses))

    @cached_property
    def sample_charts(self) -> list[Chart]:
        """One for each unit."""
        return across_samples.charts(self.censuses)

    @cached_property
    def long_table(self) -> list[list[object]]:
        """The rows under `concentrations.COLUMNS`."""
        return list(concentrations.rows(self.censuses))

    @cached_property
    def remarks(self) -> list[str]:
        """Sentences on what to know before signing the report."""
        remarks = [f"Left out: {cause}" for cause in self.lacking]
        remarks += across_samples.remarks(self.censuses)
        if any(each.sample.site and not each.per_unit for each in self.censuses):
            remarks.append("A sample without a concentration is left out of its site's mean.")
        return remarks
