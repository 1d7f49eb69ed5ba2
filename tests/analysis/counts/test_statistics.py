import math

import pytest

from mpviewer.analysis.counts.statistics import difference, poisson, proportion


@pytest.mark.parametrize(
    ("count", "low", "high"),
    [(0, 0, 3.689), (1, 0.025, 5.572), (5, 1.623, 11.668), (10, 4.795, 18.390), (100, 81.364, 121.627)],
)
def test_poisson_limits_are_half_the_tabulated_points_of_chi_squared(count, low, high):
    assert (poisson(count).low, poisson(count).high) == pytest.approx((low, high), abs=6e-4)


@pytest.mark.parametrize("count", [1, 3, 17, 60])
def test_each_poisson_limit_leaves_a_tail_of_one_in_forty(count):
    def at_most(most, mean):
        return sum(math.exp(-mean) * mean**n / math.factorial(n) for n in range(most + 1))

    assert at_most(count, poisson(count).high) == pytest.approx(0.025)
    assert at_most(count - 1, poisson(count).low) == pytest.approx(0.975)


@pytest.mark.parametrize(
    ("found", "added", "low", "high"),
    [(0, 10, 0, 1 - 0.025**0.1), (10, 10, 0.025**0.1, 1), (5, 10, 0.1871, 0.8129), (10, 5, 4.795 / 5, 18.39 / 5)],
)
def test_a_recovery_has_exact_binomial_limits_unless_more_were_found_than_added(found, added, low, high):
    assert tuple(vars(proportion(found, added)).values()) == pytest.approx((found / added, low, high), abs=1e-4)


def test_a_difference_has_the_errors_of_both_and_is_never_negative():
    net = difference(poisson(10), poisson(5))
    expected = 5, 0, 5 + math.hypot(18.390 - 10, 5 - 1.623)
    assert tuple(vars(net).values()) == pytest.approx(expected, abs=1e-3)
    assert difference(poisson(1), poisson(5)).value == 0
