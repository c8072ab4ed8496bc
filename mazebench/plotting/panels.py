"""Plots as plain data, rendered by reports, the GUI and its exports."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from mazebench.core.values import AnyArray

MAX_ANNOTATED_CELLS = 100  # larger heatmaps do not print their cell values


class Series(NamedTuple):
    name: str
    colour: str
    x: AnyArray
    y: AnyArray
    interval: tuple[AnyArray, AnyArray] | None = None
    style: Literal["line", "dashes", "dots", "joined dots", "crosses"] = "line"

    def get_bounds(self, logarithmic: bool) -> tuple[AnyArray, AnyArray]:
        """Return the interval's (low, high); if `logarithmic`, low is at least y / 10."""
        low, high = self.interval or (self.y, self.y)
        return np.maximum(low, self.y / 10) if logarithmic else low, high


class LinePanel(NamedTuple):
    """A line plot. With `tick_labels`, x indexes them, and intervals are bars, not bands."""

    x_label: str
    logarithmic: bool
    series: Sequence[Series]
    tick_labels: Sequence[str] = ()
    y_range: tuple[float, float] | None = None  # y-axis limits, if the quantity is bounded

    def to_rows(self, quantity: str) -> Iterator[Sequence[object]]:
        """Yield a header, with the y column named `quantity`, and then one row per point."""
        has_intervals = any(series.interval for series in self.series)
        yield "series", self.x_label, quantity, *("low", "high") * has_intervals
        for series in self.series:
            columns = series.x, series.y, *series.get_bounds(logarithmic=False) * has_intervals
            for x, *values in np.column_stack(columns).tolist():
                yield (
                    series.name,
                    _parse_tick_label(self.tick_labels[round(x)]) if self.tick_labels else x,
                    *values,
                )


class HeatmapPanel(NamedTuple):
    x_label: str
    y_label: str
    columns: Sequence[str]
    rows: Sequence[str]
    means: AnyArray
    logarithmic: bool

    def to_rows(self, quantity: str) -> Iterator[Sequence[object]]:
        """Yield a header, with the value column named `quantity`, and then one row per cell."""
        yield self.y_label, self.x_label, quantity
        for (row, column), mean in np.ndenumerate(self.means):
            yield _parse_tick_label(self.rows[row]), _parse_tick_label(self.columns[column]), mean


Panel = LinePanel | HeatmapPanel


def _parse_tick_label(label: str) -> str | float:
    try:
        return float(label)
    except ValueError:
        return label
