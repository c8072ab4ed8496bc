"""Builds the output of `mazebench ambiguity`."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from mazebench.cli.output import format_table
from mazebench.core.values import AnyArray
from mazebench.reward_analysis import descriptions
from mazebench.reward_analysis.analysis import AmbiguityAnalysis
from mazebench.reward_analysis.ranked_paths import Path
from mazebench.worlds.maze import Cell

MAX_PRINTED_PATHS = 8
ReportSection = tuple[dict[str, object], list[str]]  # JSON data and text lines


def build_ambiguity_report(
    analysis: AmbiguityAnalysis, cells: Sequence[Cell], include_ranges: bool
) -> ReportSection:
    """Return the JSON data and text lines that describe `analysis`.

    Each of `cells` adds its reward thresholds; `include_ranges` adds per-cell reward ranges.
    """
    sections = [
        _describe_candidate(analysis, index, cells) for index in range(len(analysis.candidates))
    ]
    json_data: dict[str, object] = {
        "gamma": analysis.gamma,
        "candidates": [candidate_data for candidate_data, _ in sections],
    }
    lines = [line for _, candidate_lines in sections for line in candidate_lines]
    for section_data, section_lines in (
        _describe_queries(analysis),
        *([_describe_ranges(analysis)] if include_ranges else []),
    ):
        json_data, lines = json_data | section_data, lines + section_lines
    if not (analysis.evidence.demonstrations or analysis.evidence.preferences):
        lines.append("With no demonstrations, nothing is ruled out: give some with --demos.")
    return json_data, lines


def _describe_candidate(
    analysis: AmbiguityAnalysis, index: int, cells: Sequence[Cell]
) -> ReportSection:
    evaluation, flips = analysis.candidates[index], analysis.gamma_flips(index)
    json_data = evaluation.summary() | {
        "gamma_flips": flips,
        "thresholds": (thresholds := list[object]()),
    }
    rows = [
        (
            descriptions.format_path(path, analysis.maze.shape[1]),
            descriptions.format_number(path.total),
            descriptions.format_demonstrations(path),
        )
        for path in evaluation.ranking.get_top_paths(MAX_PRINTED_PATHS)
    ]
    lines = [*format_table(rows), descriptions.format_gamma_flips(flips)]
    for cell in cells:
        cell_thresholds = analysis.thresholds(index, cell)
        intervals = [
            [bound if isfinite(bound) else None for bound in interval]
            for interval in cell_thresholds.intervals
        ]
        thresholds.append(
            {
                "cell": cell,
                "flips": cell_thresholds.flips,
                "stands": intervals,
                "exact": cell_thresholds.is_exact,
            }
        )
        lines.append(f"cell {cell[0]},{cell[1]}: {descriptions.format_thresholds(cell_thresholds)}")
    if len(cells) == 2:
        json_data["region"] = region = [
            polygon.tolist() for polygon in analysis.region(index, cells[0], cells[1]).polygons
        ]
        corners = [
            " ".join(
                f"({descriptions.format_number(x)}, {descriptions.format_number(y)})"
                for x, y in polygon
            )
            for polygon in region
        ]
        lines.append(f"the two together: {'; '.join(corners) or 'nowhere'}")
    return json_data, [
        f"{evaluation.candidate.name}: {evaluation.words}",
        *(f"  {line}" for line in lines),
    ]


def _describe_queries(analysis: AmbiguityAnalysis) -> ReportSection:
    start, pair, column_count = analysis.best_start(), analysis.best_pair(), analysis.maze.shape[1]
    lines = [f"To tell them apart, play from {start.cell[0]},{start.cell[1]}."] if start else []
    json_data: dict[str, object] = {"best_start": start and start.cell, "best_pair": None}
    if pair:
        paths = pair.first.cells, pair.second.cells
        json_data["best_pair"] = [
            np.transpose(np.divmod(path, column_count)).tolist() for path in paths
        ]
        path_arrows = " and ".join(
            descriptions.format_path(Path(path, 0), column_count) for path in paths
        )
        row, column = divmod(int(paths[0][0]), column_count)
        lines.append(f"To tell them apart, rank {path_arrows}, from {row},{column}.")
    return json_data, lines


def _describe_ranges(analysis: AmbiguityAnalysis) -> ReportSection:
    reward_ranges = analysis.ranges()
    if reward_ranges.is_empty:
        return {"ranges": None}, ["No reward within the bounds explains them."]
    low, high = _to_json_table(reward_ranges.low), _to_json_table(reward_ranges.high)
    rows = [
        [
            "#" if lower is None else f"{lower:.3g} to {upper:.3g}"
            for lower, upper in zip(*row_pair, strict=True)
        ]
        for row_pair in zip(low, high, strict=True)
    ]
    title = "Each cell can still pay" + ("" if reward_ranges.is_exact else ", at the widest")
    return {"ranges": {"low": low, "high": high, "exact": reward_ranges.is_exact}}, [
        f"{title}:",
        *format_table(rows),
    ]


def _to_json_table(table: AnyArray) -> list[list[float | None]]:
    return [
        [value if isfinite(value) else None for value in row]
        for row in (table.round(7) + 0.0).tolist()
    ]
