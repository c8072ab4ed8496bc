"""A study's figures and tables, updated as runs finish."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from functools import lru_cache, partial
from time import perf_counter
from typing import NamedTuple

from PySide6.QtCore import (
    QEvent,
    Qt,
    QTimer,
)
from PySide6.QtWidgets import QSplitter, QTabWidget, QTextEdit, QWidget

from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.compare.study_controller import StudyController
from mazebench.gui.plots.study_plot import StudyPlot
from mazebench.gui.widgets.primitives import (
    create_column,
    create_label,
    create_row,
    describe_tabs,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import ChoiceField
from mazebench.gui.widgets.text_table import TextTable
from mazebench.plotting.panels import HeatmapPanel, Panel
lazy from mazebench.experiments import comparisons, tables
lazy from mazebench.experiments.charts import create_charts
lazy from mazebench.experiments.result_table import ResultTable
lazy from mazebench.experiments.tables import DisplayTable

EMPTY_TEXT = (
    "Choose a study on the right, or set up your own, and run it. Its figures fill in here."
)
INTERVALS_CAPTION = "means, with 95% intervals"
# A running study refreshes at most this often, and idles this many times a refresh's duration.
MIN_REFRESH_MS, IDLE_RATIO = 300, 4


class StudyViewData(NamedTuple):
    charts: list[str]
    chart: str
    titles: list[str]
    title: str
    world: str  # the name of the first world
    panel: Panel
    table: DisplayTable
    tests: DisplayTable
    findings: list[str]
    elapsed_seconds: float


def _compute_view_data(
    result_table: ResultTable, is_finished: bool, chart: str, title: str
) -> StudyViewData:
    """Build the view's data on a worker; unknown `chart` and `title` default to the first."""
    start_time, charts_by_name = (
        perf_counter(),
        {candidate.name: candidate for candidate in create_charts(result_table)},
    )
    panels = charts_by_name[
        chart := chart if chart in charts_by_name else next(iter(charts_by_name))
    ].panels
    panel = panels[title := title if title in panels else next(iter(panels))]()
    table, findings = (
        tables.format_summary_table(result_table),
        list(tables.format_findings(result_table, include_claims=is_finished)),
    )
    tests = _compute_test_table(result_table) if is_finished else ([], [])
    return StudyViewData(
        [*charts_by_name],
        chart,
        [*panels],
        title,
        result_table.plan.worlds[0].name,
        panel,
        table,
        tests,
        findings,
        perf_counter() - start_time,
    )


@lru_cache(1)
def _compute_test_table(result_table: ResultTable) -> DisplayTable:
    return tables.format_test_table(result_table, comparisons.run_pairwise_tests(result_table))


class StudyView(QWidget):
    def __init__(self, controller: StudyController) -> None:
        super().__init__()
        self._controller, self._job_runner = controller, LatestJobRunner(self)
        self._requested, self._is_stale = {"chart": "", "title": ""}, False
        self.chart_box, self.panel_box = (
            ChoiceField((), partial(self._set_requested, key)) for key in self._requested
        )
        describe_widget(
            self.chart_box, "Figure", "A curve or a measure, with 95% confidence intervals."
        )
        describe_widget(self.panel_box, "Panel", "Which of the figure's panels.")
        for box in (self.chart_box, self.panel_box):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToContents)
        self.plot = StudyPlot()
        self.measures = TextTable("Measures", "Point at a figure for its 95% confidence interval.")
        self.tests = TextTable("Tests", "Each row compares two conditions on one measure.")
        self.findings = QTextEdit(readOnly=True)
        describe_widget(self.findings, "Findings", "The results in words; select them to copy.")
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.measures, "Mean ± SD")
        self.tabs.addTab(self.tests, "Tests, with Holm's correction")
        self.tabs.addTab(self.findings, "Findings")
        describe_tabs(
            self.tabs.tabBar(),
            "Tables of the study",
            "Every measure of every condition, over the seeds",
            "Which differences are more than chance",
            "The results in words, and any runs that failed",
        )
        self._empty_label, self._statistic_label, plot_area = (
            create_label(EMPTY_TEXT),
            create_label(wrap=False),
            QWidget(),
        )
        self._empty_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        plot_area.setLayout(
            create_column(
                create_row(self.chart_box, self.panel_box, None, self._statistic_label), self.plot
            )
        )
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.setObjectName("study")
        for widget in (plot_area, self.tabs):
            self._splitter.addWidget(widget)
        self._splitter.setSizes([400, 220])
        self._splitter.hide()
        self.setLayout(create_column(self._empty_label, self._splitter))
        self._throttle_timer = QTimer(self, singleShot=True)
        self._throttle_timer.timeout.connect(self._refresh_if_stale)
        controller.changed.connect(self._schedule_refresh)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._schedule_refresh()

    def _set_requested(self, key: str, name: object) -> None:
        self._requested[key] = str(name)
        self._throttle_timer.stop()
        self._schedule_refresh()

    def _schedule_refresh(self) -> None:
        self._is_stale = True
        if not self._controller.status.result_table:
            self._requested = dict.fromkeys(self._requested, "")
            self._job_runner.cancel()
            self._splitter.hide()
            self._empty_label.show()
        elif not self._throttle_timer.isActive():
            self._refresh_if_stale()

    def _refresh_if_stale(self) -> None:
        status = self._controller.status
        if self._is_stale and status.result_table and not self._job_runner.is_busy:
            self._is_stale = False
            job = partial(
                _compute_view_data,
                status.result_table,
                status.has_report,
                *self._requested.values(),
            )
            self._job_runner.submit_job(job, self._show_view_data)

    def _show_view_data(self, data: StudyViewData) -> None:
        self._empty_label.hide()
        self._splitter.show()
        for box, names, name in ((self.chart_box, *data[:2]), (self.panel_box, *data[2:4])):
            box.set_choices(names)
            box.show_value(name)
        self.panel_box.setVisible(len(data.titles) > 1)
        self.plot.show_panel(data.chart, data.panel)
        statistic = "means" if isinstance(data.panel, HeatmapPanel) else INTERVALS_CAPTION
        self._statistic_label.setText(statistic)
        self.plot.caption = f"{data.title or data.world}: {statistic}"
        self.measures.show_rows(*data.table)
        self.tests.show_rows(*data.tests)
        self.tabs.setTabVisible(1, bool(data.tests[1]))
        if (findings_text := "\n\n".join(data.findings)) != self.findings.toPlainText():
            self.findings.setPlainText(findings_text)
        failures = (
            self._controller.status.result_table.errors
            if self._controller.status.result_table
            else ()
        )
        self.tabs.setTabText(2, "Findings and failures" if failures else "Findings")
        self.tabs.setTabVisible(2, bool(findings_text))
        is_running = self._controller.status.is_running
        self._throttle_timer.start(
            is_running * max(MIN_REFRESH_MS, round(1000 * IDLE_RATIO * data.elapsed_seconds))
        )
