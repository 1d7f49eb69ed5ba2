import numpy as np
import pytest
from scipy.stats import binomtest, f, nbinom, poisson, qmc, t

from mpviewer.analysis.counts.blanks import ASSUMED_TAIL, blank_level, exact_limit


def law(mean, spread):
    return nbinom(spread**-2, 1 / (1 + mean * spread**2)) if spread else poisson(mean)


def share_above_limit(on_sample, mean, ratios, spread):
    """The blanks are drawn, and the sample's chance of exceeding their limit is worked out exactly."""
    points = qmc.Sobol(len(ratios), rng=0).random(128)
    drawn = law(mean * np.array(ratios), spread).ppf(points).astype(int).tolist()
    limits = [blank_level(tuple(counts), tuple(1 / ratio for ratio in ratios)).limit for counts in drawn]
    return law(on_sample, spread).sf(limits).mean()


@pytest.mark.parametrize(
    ("counts", "scales", "mean", "limit"),
    [
        ((0,), (1,), 0, 4),  # five of five on the sample has a chance of 1 in 32
        ((0,), (4,), 0, 13),  # 0.8 ** 14 is the first power under 0.05
        ((0,), (0.01,), 0, 0),
        ((0, 0), (1, 1), 0, 2),  # three of three has a chance of 1 in 27
        ((1, 0), (2, 2), 1, 6),  # seven or more of eight has a chance of 9 in 256
    ],
)
def test_nearly_empty_blanks_have_the_limits_worked_by_hand_for_the_exact_test(counts, scales, mean, limit):
    level = blank_level(counts, scales)
    assert (level.mean, level.limit) == (pytest.approx(mean), limit)


@pytest.mark.parametrize("scale", [0.1, 1, 3.7])
@pytest.mark.parametrize("on_blank", [0, 1, 7, 250])
def test_one_floor_is_the_last_count_that_the_exact_binomial_test_lets_pass(on_blank, scale):
    def chance(count):
        return binomtest(count, count + on_blank, scale / (1 + scale), "greater").pvalue if count else 1

    limit = exact_limit(on_blank, 1 / scale)
    assert chance(limit) > 0.05 >= chance(limit + 1)
    assert blank_level((on_blank,), (scale,)).limit >= limit


def test_one_large_blank_has_the_limit_of_the_ratio_of_two_gamma_variables_with_the_usual_spread():
    freedom = 2 / 0.3**2
    assert blank_level((100_000,), (1,)).limit == pytest.approx(1e5 * f.isf(ASSUMED_TAIL, freedom, freedom), rel=1e-3)


def test_many_blanks_that_differ_have_about_students_prediction_limit():
    counts = np.array([820, 880, 930, 960, 990, 1010, 1040, 1070, 1120, 1180] * 3)
    student = counts.mean() + t.isf(0.028, 29) * counts.std(ddof=1) * np.sqrt(1 + 1 / 30)
    assert blank_level(tuple(counts.tolist()), (1,) * 30).limit == pytest.approx(student, rel=0.03)


def test_blanks_of_unequal_area_are_pooled_and_judged_by_their_densities():
    even, uneven = (blank_level(counts, (2, 1, 0.5)) for counts in ((20, 40, 80), (80, 40, 20)))
    assert (even.mean, uneven.mean) == (40, 40)
    assert even.limit < 80 < 160 < uneven.limit


@pytest.mark.parametrize("spread", [0, 0.3])
@pytest.mark.parametrize("ratios", [(0.1,), (1,), (10,), (0.25, 0.25), (1, 1), (0.1, 1, 10), (4,) * 3, (0.1,) * 10])
def test_contamination_alone_is_above_the_limit_at_most_once_in_twenty(ratios, spread):
    assert max(share_above_limit(mean, mean, ratios, spread) for mean in (0.5, 5, 20, 100)) <= 0.05


@pytest.mark.parametrize(("blanks", "least"), [(1, 0.7), (2, 0.75), (3, 0.85), (10, 0.95)])
def test_four_times_the_contamination_is_mostly_detected(blanks, least):
    assert share_above_limit(20, 5, (1,) * blanks, 0) >= least
