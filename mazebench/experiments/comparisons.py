"""Statistical comparisons: between conditions, with published results, and with claims."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from mazebench.core.formatting import format_count, format_number
from mazebench.core.values import AnyArray
from mazebench.experiments.condition import ALGORITHM, WORLD, Condition
from mazebench.experiments.result_table import ResultTable
from mazebench.experiments.spec import Claim, Level, PublishedResult
from mazebench.experiments.statistics import (
    SIGNIFICANCE_LEVEL,
    Estimate,
    apply_holm_correction,
    estimate_mean,
    run_mann_whitney_test,
    run_welch_test,
)

MAX_ALL_PAIRS_LEVELS = 8  # with more levels than this, only adjacent levels are compared


class PairwiseTest(NamedTuple):
    measure: str
    first: int
    second: int
    first_runs: int  # the number of runs that have the measure
    second_runs: int
    difference: float  # the second mean minus the first
    p_welch: float
    p_welch_holm: float
    p_mann_whitney: float
    p_mann_whitney_holm: float


class PublishedComparison(NamedTuple):
    """A published result, and this study's result for the same condition."""

    published: PublishedResult
    condition: int
    at: float | None
    theirs: tuple[float, float]  # mean and SD
    ours: tuple[float, float]
    p: float  # of Welch's t-test


class ClaimVerdict(NamedTuple):
    claim: Claim
    word: str
    evidence: str


def run_pairwise_tests(results: ResultTable) -> Iterator[PairwiseTest]:
    """Yield a test per measure and comparable pair of conditions in `results`.

    Holm's correction is applied per measure and world.
    """
    conditions = results.plan.conditions
    if not (pairs := _find_comparable_pairs(results)) or len(results.plan.study.seeds) < 2:
        return
    first, second = np.array(pairs).T
    worlds = np.array([conditions[index].levels[WORLD] for index in first])
    for measure in results.reported_measures:
        values, rank_values = results.get_values(measure), results.get_rank_values(measure)
        first_estimate, second_estimate = (
            estimate_mean(values[first]),
            estimate_mean(values[second]),
        )
        columns = [
            first_estimate.run_count,
            second_estimate.run_count,
            second_estimate.mean - first_estimate.mean,
        ]
        for p in (
            run_welch_test(first_estimate, second_estimate),
            run_mann_whitney_test(rank_values[first], rank_values[second])[0],
        ):
            columns += [p, corrected := p.copy()]
            for world in set(worlds):
                corrected[worlds == world] = apply_holm_correction(p[worlds == world])
        for pair, statistics in zip(pairs, np.transpose(columns).tolist(), strict=True):
            if not np.isnan(statistics[-1]):
                yield PairwiseTest(measure, *pair, *statistics)


def _find_comparable_pairs(results: ResultTable) -> list[tuple[int, int]]:
    """Return the pairs of conditions that share a world and differ in exactly one factor."""
    conditions, pairs = results.plan.conditions, set()
    for factor in set(results.plan.factors) - {WORLD, ALGORITHM}:
        for group in _group_by_levels(conditions, range(len(conditions)), {factor}).values():
            pairs |= set(
                combinations(group, 2) if len(group) <= MAX_ALL_PAIRS_LEVELS else pairwise(group)
            )
    groups = _group_by_world_and_algorithm(conditions, range(len(conditions)))
    for (first_key, first_indices), (second_key, second_indices) in combinations(groups.items(), 2):
        if first_key[0] == second_key[0]:
            pairs |= set(_match_conditions(conditions, first_indices, second_indices, {ALGORITHM}))
    return sorted(pairs)


def _group_by_levels(
    conditions: Sequence[Condition], indices: Sequence[int], ignored_factors: set[str]
) -> dict[frozenset[object], list[int]]:
    groups = defaultdict(list)
    for index in indices:
        levels = conditions[index].levels.items()
        groups[frozenset[object](item for item in levels if item[0] not in ignored_factors)].append(
            index
        )
    return groups


def _group_by_world_and_algorithm(
    conditions: Sequence[Condition], indices: Sequence[int]
) -> dict[tuple[Level, ...], list[int]]:
    groups: dict[tuple[Level, ...], list[int]] = defaultdict(list)
    for index in indices:
        groups[conditions[index].levels[WORLD], conditions[index].levels[ALGORITHM]].append(index)
    return groups


def _match_conditions(
    conditions: Sequence[Condition],
    first_indices: Sequence[int],
    second_indices: Sequence[int],
    ignored_factors: set[str],
) -> Iterator[tuple[int, int]]:
    """Yield the pairs of conditions that agree in all factors except `ignored_factors`.

    A factor that one of the two algorithms lacks or fixes is also ignored.
    """
    for first_group, second_group in product(
        *(
            _group_by_world_and_algorithm(conditions, indices).values()
            for indices in (first_indices, second_indices)
        )
    ):
        excluded_factors = set(ignored_factors)
        for factor in {*conditions[first_group[0]].levels, *conditions[second_group[0]].levels} - {
            WORLD,
            ALGORITHM,
        }:
            first_levels, second_levels = (
                {conditions[index].levels.get(factor) for index in indices}
                for indices in (first_group, second_group)
            )
            if min(len(first_levels), len(second_levels)) == 1 and not first_levels & second_levels:
                excluded_factors.add(factor)
        second_by_levels = _group_by_levels(conditions, second_group, excluded_factors)
        for key, group in _group_by_levels(conditions, first_group, excluded_factors).items():
            yield from product(group, second_by_levels.get(key, ()))


def compare_with_published(results: ResultTable) -> Iterator[PublishedComparison]:
    """Yield a comparison with `results` for each published value and matching condition."""
    for published in results.plan.study.published:
        means, sds = np.array(published.mean), np.array(published.sd)
        reference = Estimate(np.full(len(means), published.runs), means, sds, means, means)
        for index, condition in enumerate(results.plan.conditions):
            if not condition.matches_selector(published.where):
                continue
            if published.measure:
                actual = estimate_mean(results.get_values(published.measure)[index, None])
            elif samples := results.sample_curve(
                published.curve or "", index, np.array(published.at)
            ):
                actual = estimate_mean(samples[-1])
            else:
                continue
            rows = zip(
                published.at or [None],
                means,
                sds,
                actual.mean,
                actual.sd,
                run_welch_test(actual, reference),
                strict=True,
            )
            for at, mean, sd, actual_mean, actual_sd, p in rows:
                yield PublishedComparison(
                    published, index, at, (mean, sd), (actual_mean, actual_sd), p
                )


def evaluate_claim(results: ResultTable, claim: Claim) -> ClaimVerdict:
    """Return the verdict of `results` on `claim`."""
    conditions, rank_values = results.plan.conditions, results.get_rank_values(claim.measure)
    indices = [
        index
        for index, condition in enumerate(conditions)
        if condition.matches_selector(claim.where)
    ]
    if claim.more and claim.less:
        more, less = (
            [index for index in indices if conditions[index].matches_selector(selector)]
            for selector in (claim.more, claim.less)
        )
        pairs = np.reshape(
            [*_match_conditions(conditions, more, less, set(claim.more))], (-1, 2)
        ).astype(int)
        return _evaluate_comparison_claim(claim, rank_values[pairs[:, 0]], rank_values[pairs[:, 1]])
    return _evaluate_bound_claim(claim, results.estimate_measure(claim.measure).mean[indices])


def _evaluate_comparison_claim(claim: Claim, more: AnyArray, less: AnyArray) -> ClaimVerdict:
    """Count the Mann–Whitney tests that are significant after Holm correction over `claim`."""
    p, probability_higher = run_mann_whitney_test(more, less)
    is_significant, case_count = (
        apply_holm_correction(p) < SIGNIFICANCE_LEVEL,
        int(np.sum(~np.isnan(p))),
    )
    supporting_count, opposing_count = (
        int(np.sum(is_significant & (probability_higher > 0.5))),
        int(np.sum(is_significant & (probability_higher < 0.5))),
    )
    evidence = f"significant in {supporting_count} of {format_count(case_count, 'comparison')}"
    evidence += f", and the reverse in {opposing_count}" * bool(opposing_count)
    return ClaimVerdict(
        claim, _choose_verdict_label(supporting_count, opposing_count, case_count), evidence
    )


def _evaluate_bound_claim(claim: Claim, means: AnyArray) -> ClaimVerdict:
    means, bound = np.sort(means[~np.isnan(means)]), claim.below or claim.at_least or 0
    # The tolerance keeps rounding error from putting a mean that equals the bound below it.
    relation, supporting_count = "at least", int(np.sum(means >= bound - 1e-12 * abs(bound)))
    if claim.below is not None:
        relation, supporting_count = "under", len(means) - supporting_count
    evidence = (
        f"the mean is {relation} {bound:g} in {supporting_count} of "
        f"{format_count(len(means), 'condition')}"
    )
    if len(means):
        evidence += f" ({' to '.join(dict.fromkeys(map(format_number, means[[0, -1]])))})"
    return ClaimVerdict(
        claim,
        _choose_verdict_label(supporting_count, len(means) - supporting_count, len(means)),
        evidence,
    )


def _choose_verdict_label(supporting_count: int, opposing_count: int, case_count: int) -> str:
    labels = {
        "not shown": not (supporting_count or opposing_count),
        "holds": supporting_count == case_count,
        "fails": not supporting_count,
        "mostly holds": 3 * supporting_count >= 2 * case_count,
        "mostly fails": 3 * opposing_count >= 2 * case_count,
        "mixed": opposing_count > supporting_count,
    }
    return next((label for label, applies in labels.items() if applies), "holds in part")
