"""The report of a finished run: its score against baselines, and its learned reward."""

from functools import cached_property, partial
from html import escape

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from mazebench import api
from mazebench.algorithms.base import Curve
from mazebench.core.errors import InputError
from mazebench.core.formatting import format_count
from mazebench.demonstrations.demonstration import Preference
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.preference_dialog import PreferenceDialog, PreferenceOption
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.plots.chart import CurvePlot, PlotLine, ScatterPlot, format_legend_entry
from mazebench.gui.project.document import Document
from mazebench.gui.scene_view import SceneView
from mazebench.gui.theme.schemes import AGENT_COLOUR
from mazebench.gui.widgets.primitives import (
    create_action_button,
    create_column,
    create_label,
    create_row,
    describe_tabs,
    describe_widget,
)
from mazebench.plotting.palette import RUN_COLOURS
from mazebench.training.result import Result
from mazebench.training.run_config import RunConfig
from mazebench.training.score_table import (
    SCORE_HEADERS,
    describe_prior,
    format_behaviour_rows,
    format_score_rows,
)
lazy from mazebench.training.reward_evaluation import RewardEvaluation

EMPTY_TEXT = "When a run has ended, its score stands here."
SCORE_TOOLTIP = (
    "Collision counts every ending but a goal. Constant cost, shuffled ranks and prior only "
    "(the reward before fitting) are controls: where one scores as well as the agent, the score "
    "does not show that the ranking was used."
)
QUERY_PROMPT = "The networks disagree most about these two. It will train again, with your answer."
MEMBER_COLOUR = "#8d95a1"
REWARD_LEGEND = format_legend_entry("—", AGENT_COLOUR, "mean") + format_legend_entry(
    "—", MEMBER_COLOUR, "networks"
)


class ResultTabs(QTabWidget):
    """Shows the curves during a run, then the report if that has additional results."""

    def __init__(self, curves: QWidget, report: QWidget, train_controller: TrainController) -> None:
        super().__init__(tabPosition=QTabWidget.TabPosition.West, documentMode=True)
        self.addTab(curves, "Curves")
        self.addTab(report, "Report")
        describe_tabs(
            self.tabBar(),
            "Results",
            "How learning went, run beside run",
            "The run's score, and what it learned",
        )
        train_controller.advanced.connect(lambda: self.setCurrentIndex(0))
        train_controller.finished.connect(self._on_run_finished)

    def _on_run_finished(self, result: Result) -> None:
        if result.snapshot.reward or result.recipe.maze.task or format_behaviour_rows(result):
            self.setCurrentIndex(1)


class ReportPanel(QWidget):
    def __init__(
        self,
        document: Document,
        train_controller: TrainController,
        scene_view: SceneView,
        commands: Commands,
    ) -> None:
        super().__init__()
        self._document, self._train_controller = document, train_controller
        self._scene_view, self._commands = scene_view, commands
        self._job_runner = LatestJobRunner(self)
        self._result: Result | None = None
        self.reward_evaluation: RewardEvaluation | None = None
        self.table, self.answer_count_label = (
            create_label(EMPTY_TEXT, wrap=False),
            create_label(wrap=False),
        )
        self.table.setTextFormat(Qt.TextFormat.RichText)
        describe_widget(self.table, "Score", SCORE_TOOLTIP)
        self.prior_note = create_label()
        self.driving_metrics_label = create_label(wrap=False)
        self.driving_metrics_label.setContentsMargins(20, 4, 4, 2)
        self.driving_metrics_label.setTextFormat(Qt.TextFormat.RichText)
        describe_widget(
            self.driving_metrics_label,
            "Style",
            "Shares of the steps, or each demonstrator's skill.",
        )
        self._plots, self._plots_row = QWidget(), create_row()
        self.ask_button, self.forget_button = (
            create_action_button(commands[name]) for name in ("ask", "forget_answers")
        )
        score_column = create_column(
            self.table,
            self.prior_note,
            None,
            create_row(self.ask_button, None, self.answer_count_label, self.forget_button),
        )
        score_column.setContentsMargins(8, 4, 4, 2)
        self._plots.setLayout(self._plots_row)
        self._plots_row.setSpacing(0)
        self.setLayout(
            layout := create_row(
                score_column, self._plots, create_column(self.driving_metrics_label, None), None
            )
        )
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        commands.bind_handlers(
            ask=self._query_preference,
            forget_answers=lambda: document.edit_fields("Forget answers", preferences=()),
        )
        for signal in (train_controller.state_changed, document.changed):
            signal.connect(self._refresh)
        scene_view.refreshed.connect(self._show_step_rewards)

    @cached_property
    def returns_plot(self) -> ScatterPlot:
        """Created lazily: plots are slow to construct, and only a learned reward needs them."""
        self._plots_row.insertWidget(0, plot := ScatterPlot(), 1)
        return plot

    @cached_property
    def step_reward_plot(self) -> CurvePlot:
        self._plots_row.addWidget(plot := CurvePlot(legend=REWARD_LEGEND), 1)
        return plot

    def _refresh(self) -> None:
        if (result := self._train_controller.selected_result) is not self._result:
            self._result, self.reward_evaluation = result, None
            self._job_runner.cancel()
            self.table.setText(
                _format_table([SCORE_HEADERS, *format_score_rows(result)]) if result else EMPTY_TEXT
            )
            self.prior_note.setText((result and describe_prior(result)) or "")
            metric_rows = format_behaviour_rows(result) if result else []
            self.driving_metrics_label.setText(_format_table(metric_rows) if metric_rows else "")
            if result and result.snapshot.reward:
                self._job_runner.submit_job(lambda: _evaluate_reward(result), self._on_evaluated)
        answer_count = len(self._document.project.preferences)
        self.answer_count_label.setText(format_count(answer_count, "answer"))
        for widget in (self._plots, self.ask_button):
            widget.setVisible(bool(self.reward_evaluation))
        self.driving_metrics_label.setVisible(bool(self.driving_metrics_label.text()))
        self.prior_note.setVisible(bool(self.prior_note.text()))
        self.answer_count_label.setVisible(answer_count > 0)
        self.forget_button.setVisible(answer_count > 0)
        is_current = (
            result and self.reward_evaluation and result.maze.has_same_dynamics(self._document.maze)
        )
        self._commands.set_enabled(
            ask=is_current and not self._train_controller.live_run, forget_answers=answer_count
        )

    def _on_evaluated(self, evaluation: RewardEvaluation) -> None:
        self.reward_evaluation = evaluation
        self._refresh()
        self._draw_plots()

    def _draw_plots(self) -> None:
        if evaluation := self.reward_evaluation:
            episode_groups = {
                "unseen": (RUN_COLOURS[0], evaluation.unseen),
                "shown": (AGENT_COLOUR, evaluation.demonstrations),
            }
            groups = {
                name: (
                    colour,
                    np.array(
                        [(episode.true_return, episode.learned_return) for episode in episodes]
                    ),
                )
                for name, (colour, episodes) in episode_groups.items()
            }
            self.returns_plot.show_points("Learned return", "true return", groups)
            self._show_step_rewards()

    def _show_step_rewards(self) -> None:
        """Plot the reward per step of the displayed episode, or else of the policy's episode.

        The ensemble members are drawn behind their mean.
        """
        if not (self.reward_evaluation and self.isVisible()):
            return
        playback_frame = self._scene_view.playback_frame
        rewards = (
            playback_frame.rewards if playback_frame else self.reward_evaluation.unseen[0].rewards
        )
        if rewards is not None:
            steps = np.arange(1, rewards.shape[1] + 1)
            mean, *members = (
                Curve(x_label="step", x=steps, y=y) for y in (rewards.mean(0), *rewards)
            )
            member_lines = [
                PlotLine(f"network {number}", MEMBER_COLOUR, curve)
                for number, curve in enumerate(members[:5], 1)
            ]
            self.step_reward_plot.show_curve(
                "Reward by step", PlotLine("mean", AGENT_COLOUR, mean), member_lines, None
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._show_step_rewards()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._draw_plots()

    def _query_preference(self) -> None:
        if not (self._result and self.reward_evaluation and self.reward_evaluation.question):
            raise InputError(
                "the agent has no two episodes on different paths that you have not judged"
            )
        left, right = (
            PreferenceOption(episode.demonstration, episode.episode)
            for episode in self.reward_evaluation.question
        )
        dialog = PreferenceDialog(self, self._result.maze, left, right, QUERY_PROMPT)
        dialog.answered.connect(partial(self._on_answered, self._result.recipe))
        dialog.open()

    def _on_answered(self, run_config: RunConfig, preference: Preference) -> None:
        self._document.edit_fields(
            "Answer", preferences=(*self._document.project.preferences, preference)
        )
        self._train_controller.rerun_config(run_config)


def _evaluate_reward(result: Result) -> RewardEvaluation:
    evaluation = api.examine(result)
    _ = evaluation.demonstrations, evaluation.question  # computed here, off the GUI thread
    return evaluation


def _format_table(table: list[tuple[str, ...]]) -> str:
    rows = [
        f"<td>{escape(name)}"
        + "".join(f"<td align=right>&nbsp;&nbsp;{escape(cell)}" for cell in cells)
        for name, *cells in table
    ]
    bold_row = rows.pop(1).replace("<td", "<td style='font-weight:600'")
    body = "<tr>".join([rows[0], bold_row, *rows[1:]])
    return f"<table cellspacing=0 cellpadding=1 style='font-size:small'><tr>{body}</table>"
