import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mazebench.experiments.statistics import (
    apply_holm_correction,
    estimate_mean,
    run_mann_whitney_test,
    run_welch_test,
)

NAN = np.nan
samples = st.lists(st.integers(-9, 9).map(float) | st.just(NAN), min_size=7, max_size=7)


def drop_nans(sample):
    return [value for value in sample if not np.isnan(value)]


@given(st.lists(st.tuples(samples, samples), min_size=1, max_size=5))
def test_vectorized_comparisons_match_scipy(pairs):
    first, second = np.array(pairs).transpose(1, 0, 2)
    actual = estimate_mean(first)
    tests = zip(
        run_welch_test(actual, estimate_mean(second)),
        run_mann_whitney_test(first, second)[0],
        strict=True,
    )
    for index, (by_welch, by_ranks) in enumerate(tests):
        one, other = drop_nans(first[index]), drop_nans(second[index])
        if min(len(one), len(other)) < 2:
            assert np.isnan([by_welch, by_ranks]).all()
        elif np.ptp(one) and np.ptp(other):
            test = stats.ttest_ind(one, other, equal_var=False)
            assert by_welch == pytest.approx(test.pvalue)
            assert by_ranks == pytest.approx(stats.mannwhitneyu(one, other).pvalue)
            interval = stats.ttest_1samp(one, 0).confidence_interval()
            assert (actual.low[index], actual.high[index]) == pytest.approx(interval)
            assert actual.sd[index] == pytest.approx(np.std(one, ddof=1))


def test_equal_runs_have_no_spread_and_no_difference():
    same, other = np.full((1, 10), 0.1), np.full((1, 10), 0.956)
    assert [field.item() for field in estimate_mean(same)] == [10, 0.1, 0, 0.1, 0.1]
    assert (
        run_welch_test(estimate_mean(same), estimate_mean(same))
        == run_mann_whitney_test(same, same)[0]
        == 1
    )
    assert np.isnan(run_welch_test(estimate_mean(same), estimate_mean(other)))
    assert run_mann_whitney_test(same, other)[0] < 0.001


@pytest.mark.parametrize("ones", [0, 3, 20])
def test_proportion_has_wilson_interval(ones):
    actual = estimate_mean(np.array([np.arange(20) < ones], float), is_binary=True)
    expected = stats.binomtest(ones, 20).proportion_ci(method="wilson")
    assert (actual.low.item(), actual.high.item()) == pytest.approx(expected)


def test_holm_correction_matches_worked_example():
    corrected = apply_holm_correction(np.array([0.01, 0.04, NAN, 0.03, 0.005, 0.9]))
    assert corrected == pytest.approx([0.04, 0.09, NAN, 0.09, 0.025, 0.9], nan_ok=True)
