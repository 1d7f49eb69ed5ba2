"""A report's paragraph on its statistics."""

from collections.abc import Sequence

from mpviewer.analysis.counts.blanks import USUAL_SPREAD
from mpviewer.analysis.counts.census import Census


def statistics(censuses: Sequence[Census]) -> str:
    """How the intervals, concentrations and limits of these samples were found."""
    sentences = ["Intervals of counts are exact 95% Poisson intervals, for counting error only."]
    if any(census.per_unit for census in censuses):
        sentences.append(
            "A concentration is the count divided by the share of the filter that was counted, by any aliquot and by "
            "the sample's amount, which assumes that particles lie evenly on the filter."
        )
    if not any(census.blanks for census in censuses):
        return " ".join([*sentences, "No blank was evaluated."])
    spread = "estimated from the blanks" if any(len(census.blanks) > 1 for census in censuses) else ""
    assumed = f"taken as {USUAL_SPREAD:.0%} for one blank" if any(len(each.blanks) == 1 for each in censuses) else ""
    sentences.append(
        "The detection limit is the largest count that contamination alone explains, allowing for the areas counted. "
        "It is the higher of two limits. One is from the exact one-sided test of the sample's count against the "
        "blanks' pooled count, at 5%. The other is a negative binomial prediction limit, in which contamination varies "
        f"from filter to filter with a relative SD that is {', or '.join(filter(None, [spread, assumed]))}. "
        f"Contamination alone exceeds the detection limit in at most 5% of samples if that SD is {USUAL_SPREAD:.0%} or "
        "less, and in more if it is larger."
    )
    if any(census.subtracted for census in censuses):
        sentences.append(
            "Where it is stated, the blanks' mean was subtracted from the concentrations, and their intervals include "
            "the blanks' counting error."
        )
    else:
        sentences.append("Blanks were not subtracted.")
    return " ".join(sentences)
