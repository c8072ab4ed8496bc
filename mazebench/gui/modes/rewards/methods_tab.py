"""The Methods tab: each method's reward and assumption, and where their policies differ."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mazebench import api
from mazebench.algorithms import registry
from mazebench.gui.canvas.scene import ColourScale, Scene
from mazebench.gui.modes.compare.methods_view import create_reward_scene
from mazebench.gui.modes.rewards.analysis_tab import (
    MAX_DRAWN_DEMONSTRATIONS,
    AnalysisTab,
    CancellationCheck,
    KeyedJob,
    MazePreview,
)
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import create_button, create_column, create_label
from mazebench.io.project import Project
from mazebench.training.candidates import get_latest_inverse_runs
from mazebench.training.result import Result
from mazebench.worlds.maze import Cell
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis
lazy from mazebench.reward_analysis.disagreement import compute_disagreement

HELP_TEXT = (
    "Many rewards explain the same demonstrations, so each method needs an assumption to pick one. "
    "Here is the latest run of each, in this maze."
)


class MethodsTab(AnalysisTab):
    title, tooltip = (
        "Methods",
        "What each inverse method assumes, and where their policies disagree",
    )

    def __init__(self, controller: CandidateController, document: Document) -> None:
        super().__init__(controller)
        self._document, self._job, self.status_label = document, KeyedJob(self), create_label()
        self.run_button = create_button(
            "Run every method", "On the demonstrations as they are now.", self._on_run_clicked
        )
        self.add_button = create_button(
            "Make them candidates",
            "Scaled to at most 1, which changes no policy.",
            self._on_add_clicked,
        )
        self.setLayout(
            create_column(
                create_label(HELP_TEXT), self.run_button, self.add_button, self.status_label, None
            )
        )

    def _get_reward_runs(self) -> list[Result]:
        """Return the inverse runs that learned a reward."""
        runs = get_latest_inverse_runs(self._document.project.runs, self._document.maze)
        return [run for run in runs if run.reward is not None]

    def _on_run_clicked(self) -> None:
        self._job.submit_work(
            object(),
            partial(_run_all_methods, self._document.get_replayable_project()),
            self._on_progress,
        )
        self.changed.emit()

    def _on_progress(self, update: str | Result) -> None:
        self.status_label.setText(update if isinstance(update, str) else "")
        if isinstance(update, Result) and update.maze.has_same_dynamics(self._document.maze):
            self._document.add_runs(update)

    def cancel_jobs(self) -> None:
        super().cancel_jobs()
        self.status_label.clear()

    def _on_add_clicked(self) -> None:
        self._controller.add_run_rewards(self._get_reward_runs())

    def handle_cell_press(self, preview_index: int, cell: Cell, is_drag: bool) -> None:
        pass

    def refresh_panel(self, analysis: AmbiguityAnalysis) -> None:
        self.run_button.setEnabled(bool(analysis.evidence.demonstrations))
        self.add_button.setEnabled(bool(self._get_reward_runs()))

    def create_previews(self, analysis: AmbiguityAnalysis) -> list[MazePreview]:
        runs, demonstrations = self._get_reward_runs(), analysis.evidence.demonstrations
        methods = [registry.get_algorithm(run.recipe.algorithm) for run in runs]
        previews = [
            MazePreview(method.title, create_reward_scene(run), method.assumption)
            for run, method in zip(runs, methods, strict=True)
        ]
        if len(runs) < 2:
            return previews or [MazePreview("No inverse run yet", Scene(analysis.maze.tiles))]
        action_counts, demonstrated = compute_disagreement(
            analysis.maze, [run.q for run in runs], demonstrations
        )
        disagrees, free = action_counts > 1, ~np.isnan(action_counts)
        caption = (
            f"They disagree in {(disagrees & ~demonstrated).sum()} of "
            f"{(free & ~demonstrated).sum()} cells off the "
            f"demonstrations, and {(disagrees & demonstrated).sum()} of {demonstrated.sum()} "
            "on them."
        )
        scene = Scene(
            analysis.maze.tiles,
            action_counts,
            "Different moves",
            paths=tuple(episode.cells for episode in demonstrations[:MAX_DRAWN_DEMONSTRATIONS]),
            path_name="demonstration",
            shared_scale=ColourScale(1, 4, is_logarithmic=False),
        )
        return [MazePreview("Their different moves", scene, caption), *previews]


def _run_all_methods(
    project: Project, check_cancelled: CancellationCheck
) -> Iterator[str | Result]:
    for update in api.create_method_comparison(project, None, None, {}).iter_runs():
        yield update if isinstance(update, str) else update.get_result()
