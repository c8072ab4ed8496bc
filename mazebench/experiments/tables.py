"""A study's tables: tidy data for CSV and JSON, and formatted tables for display."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor, isnan, log10, nan

import numpy as np

from mazebench.core.formatting import format_count, format_number
from mazebench.experiments.comparisons import PairwiseTest, PublishedComparison, evaluate_claim
from mazebench.experiments.condition import Condition
from mazebench.experiments.measures import MEASURES
from mazebench.experiments.result_table import ResultTable
from mazebench.experiments.statistics import Estimate

Row = Sequence[object]
MAX_REPORTED_ERRORS = 5
# headings, and rows of (text, interval) cells
DisplayTable = tuple[list[str], list[list[tuple[str, str]]]]
ESTIMATE_FIELDS = "mean", "sd", "low", "high"
RESERVED_COLUMNS = {
    *(
        *MEASURES,
        *ESTIMATE_FIELDS,
        *(f"{measure}_{field}" for measure in MEASURES for field in ESTIMATE_FIELDS),
    ),
    *("runs", "failed", "error", "curve", "x", "setting", "value", "source", "quantity", "at"),
}


def _get_column_name(factor: str) -> str:
    """Add a suffix if `factor` collides with a reserved column, as the budget `steps` does."""
    return f"{factor}_setting" if factor in RESERVED_COLUMNS else factor


def _get_factor_columns(results: ResultTable) -> list[str]:
    return list(map(_get_column_name, results.plan.levels))


def get_levels_by_column(condition: Condition) -> dict[str, object]:
    return {_get_column_name(factor): level for factor, level in condition.levels.items()}


def _get_level_rows(results: ResultTable) -> list[list[object]]:
    plan = results.plan
    return [
        [condition.levels.get(factor) for factor in plan.levels] for condition in plan.conditions
    ]


def generate_run_rows(results: ResultTable) -> Iterator[Row]:
    """Yield the header, then a row per run in `results`."""
    yield *_get_factor_columns(results), "seed", *(measures := results.exported_measures), "error"
    table = np.stack([results.get_values(measure) for measure in measures], axis=-1)
    for index, levels in enumerate(_get_level_rows(results)):
        for seed, metrics in zip(results.plan.study.seeds, table[index].tolist(), strict=True):
            yield *levels, seed, *metrics, results.errors.get((index, seed))


def create_summary(results: ResultTable) -> list[dict[str, object]]:
    """Return a row per condition in `results`. The column named after a measure is its mean."""
    columns: dict[str, Sequence[object]] = {"runs": results.is_finished.sum(1).tolist()}
    failed = [condition for condition, _ in results.errors]
    columns["failed"] = np.bincount(failed, minlength=len(results.is_finished)).tolist()
    for measure in results.exported_measures:
        measure_estimate = results.estimate_measure(measure)
        for field in ESTIMATE_FIELDS:
            name = measure if field == "mean" else f"{measure}_{field}"
            columns[name] = [
                None if isnan(value) else value
                for value in getattr(measure_estimate, field).tolist()
            ]
    names = [*_get_factor_columns(results), *columns]
    rows = zip(_get_level_rows(results), zip(*columns.values(), strict=True), strict=True)
    return [dict(zip(names, (*levels, *metrics), strict=True)) for levels, metrics in rows]


def generate_curve_rows(results: ResultTable) -> Iterator[Row]:
    """Yield the header, then a row per condition, curve and x in `results`."""
    yield *_get_factor_columns(results), "curve", "x_unit", "x", "runs", *ESTIMATE_FIELDS
    for index, levels in enumerate(_get_level_rows(results)):
        for curve in results.curve_names:
            if band := results.compute_band(curve, index):
                for values in np.column_stack([band.x, *band.y]).tolist():
                    yield *levels, curve, band.x_label, *values


def generate_setting_rows(results: ResultTable) -> Iterator[Row]:
    """Yield the header, then a row per condition and setting in `results`."""
    yield *_get_factor_columns(results), "setting", "value"
    for levels, condition in zip(_get_level_rows(results), results.plan.conditions, strict=True):
        yield from ((*levels, *item) for item in condition.run_config.settings.items())


def generate_test_rows(
    results: ResultTable, pairwise_tests: Sequence[PairwiseTest]
) -> Iterator[Row]:
    """Yield the header, then a row for each of `pairwise_tests`, with levels from `results`."""
    factors, levels = _get_factor_columns(results), _get_level_rows(results)
    level_columns = (f"{side}_{factor}" for side in ("first", "second") for factor in factors)
    yield "measure", *level_columns, *PairwiseTest._fields[3:]
    for test in pairwise_tests:
        yield test.measure, *levels[test.first], *levels[test.second], *test[3:]


def generate_published_rows(
    results: ResultTable, comparisons: Sequence[PublishedComparison]
) -> Iterator[Row]:
    """Yield the header, then a row for each of `comparisons`, with its levels from `results`."""
    published_columns, levels = (
        ("published_mean", "published_sd", "published_runs"),
        _get_level_rows(results),
    )
    yield (
        *_get_factor_columns(results),
        "source",
        "quantity",
        "at",
        *published_columns,
        "mean",
        "sd",
        "p_welch",
    )
    for comparison in comparisons:
        source = comparison.published
        description = source.source, source.measure or source.curve, comparison.at
        yield (
            *levels[comparison.condition],
            *description,
            *comparison.theirs,
            source.runs,
            *comparison.ours,
            comparison.p,
        )


def format_mean_sd(mean: float, sd: float) -> str:
    """Format `mean` ± `sd` to three significant digits of the mean, or more to show the SD."""
    if isnan(mean) or isnan(sd):
        return "–" if isnan(mean) else format_number(mean)
    decimals = max(2 - floor(log10(abs(mean) or 1)), -floor(log10(sd or 1)))
    if 0 < decimals <= 7:
        return f"{mean:,.{decimals}f} ± {sd:,.{decimals}f}"
    return f"{format_number(mean)} ± {format_number(sd, 2)}"


def format_estimate(
    measure: str, measure_estimate: Estimate, condition_index: int, run_count: int
) -> tuple[str, str]:
    """Return the texts of the mean ± SD and of the interval of `measure` at `condition_index`.

    They come from `measure_estimate`. The sample size is appended if it is below `run_count`.
    """
    count, mean, sd, low, high = (field[condition_index].item() for field in measure_estimate)
    if not count:
        return "–", ""
    if MEASURES[measure].is_binary:
        format_spec = (
            f".{max(0, ceil(log10(count)) - 2)}%"  # enough decimals to resolve a single run
        )
        return f"{mean:{format_spec}}", f"{low:{format_spec}} to {high:{format_spec}}"
    text = format_mean_sd(mean, sd) if sd else format_number(mean)
    return text + f" ({count})" * (
        count < run_count
    ), f"{format_number(low)} to {format_number(high)}" * (sd > 0)


def format_summary_table(results: ResultTable) -> DisplayTable:
    """Return the headings and formatted cells of the summary of `results`."""
    plan, columns = (
        results.plan,
        {name: results.estimate_measure(name) for name in results.summary_measures},
    )
    rows = []
    for index, (condition, count) in enumerate(
        zip(plan.conditions, results.is_finished.sum(1).tolist(), strict=True)
    ):
        cells = (
            format_estimate(name, measure_estimate, index, count)
            for name, measure_estimate in columns.items()
        )
        rows.append([(condition.format_title(plan.factors), ""), (f"{count:,}", ""), *cells])
    return ["Condition", "Runs", *(MEASURES[name].label for name in columns)], rows


def format_findings(results: ResultTable, include_claims: bool = True) -> Iterator[str]:
    """Yield a line per verdict (if `include_claims`), note and failure in `results`."""
    plan = results.plan
    for claim in plan.study.claims if include_claims else ():
        claim_verdict = evaluate_claim(results, claim)
        yield f"{claim.text} {claim_verdict.word.capitalize()}: {claim_verdict.evidence}."
    yield from results.notes
    if results.errors:
        yield f"{format_count(len(results.errors), 'run')} failed:"
    yield from (
        f"{runs}: {error_message}"
        for runs, error_message in results.group_failures()[:MAX_REPORTED_ERRORS]
    )


def format_p_value(p: float) -> str:
    return "–" if isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def format_test_table(results: ResultTable, pairwise_tests: Iterable[PairwiseTest]) -> DisplayTable:
    """Return the headings and formatted cells of `pairwise_tests`, titled from `results`."""
    titles, rows = (
        [condition.format_title(results.plan.factors) for condition in results.plan.conditions],
        [],
    )
    for test in pairwise_tests:
        names = MEASURES[test.measure].label, titles[test.first], titles[test.second]
        p_values = map(format_p_value, (test.p_welch_holm, test.p_mann_whitney_holm))
        rows.append(
            [(text, "") for text in (*names, format_mean_sd(test.difference, nan), *p_values)]
        )
    return ["Measure", "First", "Second", "Second − first", "Welch p", "Mann–Whitney p"], rows
