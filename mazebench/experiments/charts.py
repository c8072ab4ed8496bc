"""A study's charts, and the grouping of its conditions into panels and series."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.experiments.condition import ALGORITHM, WORLD, format_level
from mazebench.experiments.measures import MEASURES
from mazebench.experiments.plan import Plan
from mazebench.experiments.result_table import ResultTable
from mazebench.plotting.palette import RUN_COLOURS, get_run_colour
from mazebench.plotting.panels import HeatmapPanel, LinePanel, Panel, Series

PUBLISHED_COLOUR = "#70757d"
Groups = dict[str, list[int]]  # condition indices, by shared title


class Chart(NamedTuple):
    name: str
    panels: Mapping[str, Callable[[], Panel]]  # by title; each panel is computed on demand


def create_charts(results: ResultTable) -> Iterator[Chart]:
    """Yield a chart for each curve and each reported measure of `results`."""
    plan, factors = results.plan, results.plan.factors
    groups, series_factors = _choose_facets(plan, factors)
    for curve in results.curve_names:
        yield Chart(
            curve,
            _create_panel_factories(groups, _create_curve_panel, results, curve, series_factors),
        )
    swept_factors = [factor for factor in factors if factor not in (WORLD, ALGORITHM)][-2:]
    if len(swept_factors) == 2:
        groups = _group_conditions(
            plan, [factor for factor in factors if factor not in swept_factors]
        )
    else:
        groups, series_factors = _choose_facets(plan, factors[:-1])
    for measure in results.reported_measures:
        create_panel, panel_factors = (
            (_create_heatmap_panel, swept_factors)
            if len(swept_factors) == 2
            else (_create_point_panel, series_factors)
        )
        yield Chart(
            MEASURES[measure].label,
            _create_panel_factories(groups, create_panel, results, measure, panel_factors),
        )


def _create_panel_factories(
    groups: Groups, create_panel: Callable[..., Panel], *arguments: object
) -> dict[str, Callable[[], Panel]]:
    return {title: partial(create_panel, *arguments, group) for title, group in groups.items()}


def _choose_facets(plan: Plan, factors: list[str]) -> tuple[Groups, list[str]]:
    """Return the panels' groups and the series' factors; if possible, a colour per series."""
    facet_count = int(factors[:1] == [WORLD])
    while facet_count < len(factors) - 1 and len(
        _group_conditions(plan, factors[facet_count:])
    ) > len(RUN_COLOURS):
        facet_count += 1
    return _group_conditions(plan, factors[:facet_count]), factors[facet_count:]


def _group_conditions(
    plan: Plan, factors: Sequence[str], indices: Sequence[int] | None = None
) -> Groups:
    groups = defaultdict(list)
    for index in range(len(plan.conditions)) if indices is None else indices:
        groups[plan.conditions[index].format_title(factors)].append(index)
    return groups


def _assign_colours(plan: Plan, factors: Sequence[str]) -> dict[str, str]:
    """Return a colour per series name, so that a series has one colour in every panel."""
    return {
        name: get_run_colour(index) for index, name in enumerate(_group_conditions(plan, factors))
    }


def _create_published_series(
    plan: Plan,
    quantity: str,
    positions: Mapping[int, float],
    name: str = "",
    colour: str = PUBLISHED_COLOUR,
) -> list[Series]:
    """Return the published points of `quantity` for the conditions in `positions`.

    `positions` maps a condition's index to the x at which a measure is drawn.
    """
    points = {
        point
        for published in plan.study.published
        for index, position in positions.items()
        if quantity in (published.curve, published.measure)
        and plan.conditions[index].matches_selector(published.where)
        for point in zip(published.at or [position], published.mean, strict=True)
    }
    x, y = np.reshape(sorted(points), (-1, 2)).T
    return (
        [Series(f"{name}, published".lstrip(", "), colour, x, y, style="crosses")] if points else []
    )


def _create_curve_panel(
    results: ResultTable, curve: str, series_factors: list[str], group: list[int]
) -> LinePanel:
    plan, colours = results.plan, _assign_colours(results.plan, series_factors)
    series, axes = [], ("", False)
    for index in group:
        if band := results.compute_band(curve, index):
            name, axes = plan.conditions[index].format_title(series_factors), band[:2]
            series.append(Series(name, colours[name], band.x, band.y.mean, band.y[-2:]))
            series += _create_published_series(plan, curve, {index: 0}, name, colours[name])
    return LinePanel(*axes, series)


def _create_ticks(plan: Plan, factor: str, group: Sequence[int]) -> tuple[list[str], list[int]]:
    """Return the labels of the levels of `factor` in `group`, and each condition's tick index."""
    levels = [plan.conditions[index].levels.get(factor) for index in group]
    ticks = list(dict.fromkeys(levels))
    if not any(isinstance(level, str) for level in ticks):
        ticks.sort(key=lambda level: -np.inf if level is None else level)
    tick_indices = {level: index for index, level in enumerate(ticks)}
    labels = ["–" if level is None else format_level(factor, level) for level in ticks]
    return labels, [tick_indices[level] for level in levels]


def _create_point_panel(
    results: ResultTable, measure: str, series_factors: list[str], group: list[int]
) -> LinePanel:
    plan, measure_estimate, x_factor = (
        results.plan,
        results.estimate_measure(measure),
        results.plan.factors[-1],
    )
    ticks, tick_indices = _create_ticks(plan, x_factor, group)
    positions, colours = (
        dict(zip(group, tick_indices, strict=True)),
        _assign_colours(plan, series_factors),
    )
    is_categorical = any(isinstance(level, str) for level in plan.levels[x_factor])
    lines, series = _group_conditions(plan, series_factors, group), []
    for series_index, (name, members) in enumerate(lines.items()):
        members.sort(key=positions.__getitem__)
        x_offset = (series_index - (len(lines) - 1) / 2) * min(0.1, 0.6 / len(lines))
        x = np.array([positions[index] + x_offset for index in members])
        y, interval = (
            measure_estimate.mean[members],
            (measure_estimate.low[members], measure_estimate.high[members]),
        )
        series.append(
            Series(name, colours[name], x, y, interval, "dots" if is_categorical else "joined dots")
        )
    series += _create_published_series(plan, measure, positions)
    return LinePanel(
        x_factor,
        _needs_log_scale(measure, measure_estimate.mean[group]),
        series,
        ticks,
        MEASURES[measure].bounds,
    )


def _create_heatmap_panel(
    results: ResultTable, measure: str, swept_factors: list[str], group: list[int]
) -> HeatmapPanel:
    (rows, row_indices), (columns, column_indices) = (
        _create_ticks(results.plan, factor, group) for factor in swept_factors
    )
    means = np.full((len(rows), len(columns)), np.nan)
    means[row_indices, column_indices] = results.estimate_measure(measure).mean[group]
    return HeatmapPanel(
        swept_factors[1], swept_factors[0], columns, rows, means, _needs_log_scale(measure, means)
    )


def _needs_log_scale(measure: str, means: AnyArray) -> bool:
    valid_means = means[~np.isnan(means)]
    return bool(
        MEASURES[measure].is_logarithmic
        and len(valid_means)
        and 0 < 10 * valid_means.min() < valid_means.max()
    )
