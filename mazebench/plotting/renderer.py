"""Renders panels as one matplotlib figure, in SVG, PNG or PDF."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from textwrap import fill
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from PIL import Image

from mazebench.core.formatting import format_number
from mazebench.plotting.panels import MAX_ANNOTATED_CELLS, HeatmapPanel, LinePanel, Panel

DPI = 160
MAX_TICKS, MAX_LEGEND_ENTRIES = 12, 24
COLUMNS_BY_PANEL_COUNT = {
    1: 1,
    2: 2,
    3: 3,
    4: 2,
    5: 3,
    6: 3,
    9: 3,
}  # any other count uses 4 columns
RC_PARAMS: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # otherwise every draw measures the axes to position the title
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.dpi": 100,  # for heatmaps that are too large for vector SVG and are rasterized
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mazebench",
    "text.parse_math": False,  # a name with two dollar signs is not mathtext
}
FORMAT_STRINGS = {"line": "-", "dashes": "--", "dots": "o", "joined dots": "o-", "crosses": "x"}


class RenderedFigure(NamedTuple):
    svg: bytes
    png: bytes


def render_figure(quantity: str, panels: Mapping[str, Panel]) -> RenderedFigure:
    """Return SVG and PNG images of `panels`, keyed by title; `quantity` labels the values."""
    with rc_context(RC_PARAMS):
        return _render_svg_and_png(_create_figure(quantity, panels))


def render_pdf(quantity: str, panels: Mapping[str, Panel]) -> bytes:
    """Return a PDF of `panels`, keyed by title; `quantity` labels the values.

    Fonts are embedded as TrueType, because publishers reject Type 3.
    """
    with rc_context(RC_PARAMS | {"pdf.fonttype": 42}):
        _create_figure(quantity, panels).savefig(buffer := BytesIO(), format="pdf")
    return buffer.getvalue()


def _create_figure(quantity: str, panels: Mapping[str, Panel]) -> Figure:
    column_count = COLUMNS_BY_PANEL_COUNT.get(len(panels), 4)
    row_count = -(-len(panels) // column_count)
    size = (6.6, 4.2) if len(panels) == 1 else (max(10.5, 3 * column_count), 3.1 * row_count + 0.6)
    mpl_figure = Figure(size, DPI, layout="constrained")
    norm = _create_shared_norm(
        [panel for panel in panels.values() if isinstance(panel, HeatmapPanel)]
    )
    legend_handles: dict[str, Any] = {}
    for index, (title, panel) in enumerate(panels.items()):
        axes = mpl_figure.add_subplot(row_count, column_count, index + 1)
        axes.set_title(fill(title, 110 // column_count))
        if isinstance(panel, HeatmapPanel):
            _plot_heatmap(axes, panel, norm)
        else:
            legend_handles |= _plot_lines(axes, panel)
            axes.set_ylabel(quantity * (index % column_count == 0))
    _add_legend_or_colorbar(mpl_figure, quantity, legend_handles)
    return mpl_figure


def _render_svg_and_png(mpl_figure: Figure) -> RenderedFigure:
    svg, png, canvas = BytesIO(), BytesIO(), cast(Any, FigureCanvasAgg(mpl_figure))
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    # The layout is final. With any layout engine, even "none", savefig would draw an extra time.
    mpl_figure.set_layout_engine(None)
    with ThreadPoolExecutor(1) as executor:  # Pillow compresses without the GIL
        png_future = executor.submit(image.save, png, "png", compress_level=3, dpi=(DPI, DPI))
        mpl_figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        png_future.result()
    return RenderedFigure(svg.getvalue(), png.getvalue())


def _create_shared_norm(heatmaps: Sequence[HeatmapPanel]) -> Normalize:
    """Return one colour normalization that covers all `heatmaps`."""
    means = np.concatenate([[], *(heatmap.means[~np.isnan(heatmap.means)] for heatmap in heatmaps)])
    low, high = (means.min(), means.max()) if len(means) else (0, 1)
    is_logarithmic = low > 0 and any(heatmap.logarithmic for heatmap in heatmaps)
    return LogNorm(low, high) if is_logarithmic else Normalize(low, high if high > low else low + 1)


def _add_legend_or_colorbar(
    mpl_figure: Figure, quantity: str, legend_handles: Mapping[str, Any]
) -> None:
    if not legend_handles and mpl_figure.axes[0].collections:
        colorbar = mpl_figure.colorbar(
            mpl_figure.axes[0].collections[0],
            ax=mpl_figure.axes,
            label=quantity,
            format=_create_tick_formatter(),
        )
        colorbar.minorticks_off()
    elif names := list(filter(None, legend_handles))[:MAX_LEGEND_ENTRIES]:
        column_count = int(11 * mpl_figure.get_figwidth()) // (max(map(len, names)) + 6)
        column_count = max(1, min(len(names), column_count))
        mpl_figure.legend(
            [legend_handles[name] for name in names],
            names,
            loc="outside lower center",
            ncols=column_count,
        )


def _create_tick_formatter() -> FuncFormatter:
    return FuncFormatter(lambda value, _: format_number(round(value, 12), 4))


def _plot_lines(axes: Axes, panel: LinePanel) -> dict[str, Any]:
    """Plot `panel` on `axes` and return the legend handles by series name."""
    legend_handles = {}
    for series in panel.series:
        (legend_handles[series.name],) = axes.plot(
            series.x, series.y, FORMAT_STRINGS[series.style], c=series.colour, ms=4.5, lw=1.4
        )
        low, high = series.get_bounds(panel.logarithmic)
        if series.interval and panel.tick_labels:
            axes.vlines(series.x, low, high, series.colour, lw=1.3)
        elif series.interval:
            axes.fill_between(series.x, low, high, color=series.colour, alpha=0.2, lw=0)
    if panel.tick_labels:
        _set_tick_labels(axes, "x", panel.tick_labels)
        axes.set_xlim(-0.5, len(panel.tick_labels) - 0.5)
    else:
        axes.xaxis.set_major_formatter(_create_tick_formatter())
        axes.locator_params("x", nbins=6)
    if panel.logarithmic and any((series.y > 0).any() for series in panel.series):
        axes.set_yscale("log")
        bottom, top = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if top < 500 * bottom else (1,)))
        axes.yaxis.set_minor_locator(NullLocator())
    if panel.y_range:
        axes.set_ylim(
            np.add(panel.y_range, np.ptp(panel.y_range) * np.array([-0.04, 0.04])).tolist()
        )
    axes.yaxis.set_major_formatter(_create_tick_formatter())
    axes.set_xlabel(panel.x_label)
    axes.grid(axis="y", alpha=0.25)
    return legend_handles


def _set_tick_labels(axes: Axes, axis_name: str, labels: Sequence[str]) -> None:
    indices = range(0, len(labels), -(-len(labels) // MAX_TICKS))
    needs_rotation = axis_name == "x" and len(indices) * max(map(len, labels)) > 36
    text_options = (
        {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if needs_rotation else {}
    )
    getattr(axes, f"{axis_name}axis").set_ticks(
        indices, [labels[index] for index in indices], **text_options
    )


def _plot_heatmap(axes: Axes, panel: HeatmapPanel, norm: Normalize) -> None:
    edges = (np.arange(size + 1) - 0.5 for size in panel.means.shape[::-1])
    axes.pcolormesh(
        *edges, panel.means, cmap="viridis", norm=norm, rasterized=panel.means.size > 900
    )
    _set_tick_labels(axes, "x", panel.columns)
    _set_tick_labels(axes, "y", panel.rows)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.means.size <= MAX_ANNOTATED_CELLS:
        for (row, column), mean in np.ndenumerate(panel.means):
            label = "–" if np.isnan(mean) else format_number(mean)
            text_colour = "white" if norm(mean) < 0.6 else "black"
            axes.text(
                column, row, label, ha="center", va="center", c=text_colour, size=8, in_layout=False
            )
