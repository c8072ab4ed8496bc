"""Means, confidence intervals and tests. Each row is a sample, with NaN for missing values."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri, stdtrit
lazy from scipy.stats import mannwhitneyu, ttest_ind_from_stats

from mazebench.core.values import AnyArray

CONFIDENCE_LEVEL = 0.95
SIGNIFICANCE_LEVEL = 0.05


class Estimate(NamedTuple):
    run_count: AnyArray
    mean: AnyArray
    sd: AnyArray  # sample standard deviation, with n − 1
    low: AnyArray
    high: AnyArray


def estimate_mean(samples: AnyArray, is_binary: bool = False) -> Estimate:
    """Return the mean of each row of `samples`, with Student's t interval.

    With `is_binary`, use Wilson's (1927) interval, which remains valid at 0 and 1.
    """
    is_valid, upper_quantile = ~np.isnan(samples), (1 + CONFIDENCE_LEVEL) / 2
    count, minimum = is_valid.sum(-1), np.fmin.reduce(samples, -1)
    # Subtracting the minimum gives equal values an exact mean and an SD of exactly 0.
    offsets = np.where(is_valid, samples - minimum[..., None], 0)
    with np.errstate(all="ignore"):
        mean_offset = offsets.sum(-1) / count
        sum_of_squares = (np.square(offsets - mean_offset[..., None]) * is_valid).sum(-1)
        mean, sd = minimum + mean_offset, np.sqrt(sum_of_squares / (count - 1))
        centre, half_width = mean, stdtrit(count - 1, upper_quantile) * sd / np.sqrt(count)
        if is_binary:
            z_squared_over_n = ndtri(upper_quantile) ** 2 / count
            centre = (mean + z_squared_over_n / 2) / (1 + z_squared_over_n)
            half_width = np.sqrt(z_squared_over_n * mean * (1 - mean) + z_squared_over_n**2 / 4) / (
                1 + z_squared_over_n
            )
            return Estimate(
                count, mean, sd, *np.round([centre - half_width, centre + half_width], 12) + 0.0
            )
    return Estimate(count, mean, sd, centre - half_width, centre + half_width)


def run_welch_test(first: Estimate, second: Estimate) -> AnyArray:
    """Return the two-sided p of Welch's t-test between `first` and `second`.

    Where both have zero variance, p is 1 if the means are equal and NaN otherwise.
    """
    with np.errstate(all="ignore"):
        p = ttest_ind_from_stats(
            *(first.mean, first.sd, first.run_count, second.mean, second.sd, second.run_count),
            equal_var=False,
        ).pvalue
    is_constant = (first.sd == 0) & (second.sd == 0)
    return np.where(is_constant, np.where(first.mean == second.mean, 1, np.nan), p)


def run_mann_whitney_test(first: AnyArray, second: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Return, per row, the two-sided p and P(`first` > `second`), counting ties as one half."""
    p, probability_higher = np.full((2, len(first)), np.nan)
    first, second = np.sort(first), np.sort(second)
    pooled = np.sort(np.hstack([first, second]))
    # scipy picks one method per call, so rows are grouped by sample sizes and presence of ties.
    signatures = np.column_stack(
        [(~np.isnan(first)).sum(1), (~np.isnan(second)).sum(1), (np.diff(pooled) == 0).any(1)]
    )
    for signature in np.unique(signatures[signatures[:, :2].min(1) > 1], axis=0):
        rows = (signatures == signature).all(1)
        with np.errstate(all="ignore"):
            test = mannwhitneyu(first[rows, : signature[0]], second[rows, : signature[1]], axis=1)
        p[rows], probability_higher[rows] = (
            np.nan_to_num(test.pvalue, nan=1),
            test.statistic / signature[:2].prod(),
        )
    return p, probability_higher


def apply_holm_correction(p: AnyArray) -> AnyArray:
    """Return the p-values `p` with Holm's (1979) correction; NaNs are not part of the family."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
