import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.report.statistics import Estimate, interquartile_mean, mean


def test_one_seed_has_no_interval():
    assert mean([0.5]) == Estimate(0.5, None)


def test_the_interval_of_a_coin_is_the_binomial_one():
    estimate = mean([0.0, 1.0] * 50)
    assert estimate.value == 0.5
    assert estimate.interval == pytest.approx((0.40, 0.60), abs=0.011)


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert interquartile_mean([[-100, 1, 2, 3], [6, 7, 500, 0]]).value == 3


def test_seeds_are_resampled_within_their_task():
    assert interquartile_mean([[0, 0], [1, 1]]) == Estimate(0.5, (0.5, 0.5))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-100, 100), min_size=2, max_size=8))
def test_an_interval_holds_the_mean_and_ignores_the_order_of_seeds(values):
    estimate = mean(values)
    assert min(values) <= estimate.interval[0] <= estimate.value <= estimate.interval[1] <= max(values)
    assert mean(values[::-1]) == estimate
