"""A finished study's report: CSV tables, figures, and a self-contained HTML page."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from math import nan

from jinja2 import Environment, StrictUndefined, Template

from mazebench.core.formatting import format_count, format_number, slugify
from mazebench.experiments import comparisons, tables
from mazebench.experiments.charts import create_charts
from mazebench.experiments.comparisons import PairwiseTest, PublishedComparison
from mazebench.experiments.measures import MEASURES
from mazebench.experiments.output_directory import FIGURES_DIRECTORY, REPORT_FILENAME, TABLE_NAMES
from mazebench.experiments.output_files import OutputFiles
from mazebench.experiments.result_table import ResultTable
from mazebench.experiments.statistics import SIGNIFICANCE_LEVEL
from mazebench.io.csv_writer import write_csv
from mazebench.io.resources import get_resource_directory
lazy from mazebench.plotting.renderer import render_figure

MAX_PANELS = 24  # per figure
MAX_ROWS = 200  # per table in the HTML page


def write_report(results: ResultTable, files: OutputFiles) -> Iterator[str]:
    """Write the report of `results` to `files`, yielding a status message before each step."""
    yield "testing"
    tests, published_comparisons = (
        list(comparisons.run_pairwise_tests(results)),
        list(comparisons.compare_with_published(results)),
    )
    yield "writing the tables"
    summary = tables.create_summary(results)
    rows: tuple[Iterable[tables.Row], ...] = (
        tables.generate_run_rows(results),
        [list(summary[0]), *(list(row.values()) for row in summary)],
        tables.generate_curve_rows(results),
        tables.generate_setting_rows(results),
        tables.generate_test_rows(results, tests),
        tables.generate_published_rows(results, published_comparisons),
    )
    for name, table in zip(TABLE_NAMES, rows, strict=True):
        if name != "published" or published_comparisons:
            with files.reserve_path(f"{name}.csv") as path:
                write_csv(table, path)
    images = []
    for chart in create_charts(results):
        yield f"drawing {chart.name}"
        panels = {
            title: create_panel()
            for title, create_panel in islice(chart.panels.items(), MAX_PANELS)
        }
        rendered = render_figure(chart.name, panels)
        for suffix, content in rendered._asdict().items():
            files.write_file(f"{FIGURES_DIRECTORY}/{slugify(chart.name)}.{suffix}", content)
        omitted_count = max(0, len(chart.panels) - MAX_PANELS)
        images.append(
            (chart.name, b64encode(rendered.svg).decode(), omitted_count, len(chart.panels) > 1)
        )
    files.write_file(
        REPORT_FILENAME, _render_html(results, images, tests, published_comparisons).encode()
    )


def _render_html(
    results: ResultTable,
    images: Sequence[object],
    tests: Sequence[PairwiseTest],
    published_comparisons: Sequence[PublishedComparison],
) -> str:
    plan, (headings, rows) = results.plan, tables.format_summary_table(results)
    titles = [condition.format_title(plan.factors) for condition in plan.conditions]
    by_measure = defaultdict(list)
    for test in tests:
        by_measure[MEASURES[test.measure].label].append(test)
    return _load_template().render(
        plan=plan,
        study=plan.study,
        notes=results.notes,
        nan=nan,
        titles=titles,
        failed=len(results.errors),
        faults=results.group_failures(),
        headings=headings,
        rows=rows,
        pictures=images,
        verdicts=[comparisons.evaluate_claim(results, claim) for claim in plan.study.claims],
        besides=published_comparisons,
        tests=by_measure,
        labels={name: measure.label for name, measure in MEASURES.items()},
        spread=tables.format_mean_sd,
        most=MAX_ROWS,
        significant=SIGNIFICANCE_LEVEL,
    )


@cache
def _load_template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "figure": format_number,
        "p": tables.format_p_value,
        "counted": format_count,
    }
    return environment.from_string(
        (get_resource_directory() / REPORT_FILENAME).read_text(encoding="utf-8")
    )
