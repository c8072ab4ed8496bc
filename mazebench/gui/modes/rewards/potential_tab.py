"""The Shape tab: a potential changes the reward and learning speed, but not the policy."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mazebench.core.settings import Settings, declare_setting
from mazebench.core.values import AnyArray
from mazebench.gui.canvas.scene import ColourScale, Scene
from mazebench.gui.modes.rewards.analysis_tab import (
    AnalysisTab,
    CancellationCheck,
    KeyedJob,
    MazePreview,
)
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.modes.train.playback_frame import HEADING_BY_DIRECTION
from mazebench.gui.plots.study_plot import StudyPlot
from mazebench.gui.widgets.primitives import create_button, create_column, create_label, create_row
from mazebench.gui.widgets.settings_form import SettingsForm
from mazebench.plotting.palette import get_run_colour
from mazebench.plotting.panels import LinePanel, Series
from mazebench.worlds.maze import Cell
from mazebench.worlds.rules import REWARD_LIMITS
from mazebench.worlds.tiles import is_terminal_tile
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis
lazy from mazebench.reward_analysis.potentials import (
    Solution,
    create_distance_potential,
    create_random_potential,
)

HELP_TEXT = "Each step also earns γΦ(s′) − Φ(s), with Φ = 0 at an ending. Paint Φ, or draw one."


class BrushSettings(Settings):
    potential: float = declare_setting(
        0.5, "Paint Φ", "What a painted cell gets.", REWARD_LIMITS, slider=(-1, 1)
    )


class ShapingResult(NamedTuple):
    name: str
    rewards: AnyArray
    plain: Solution
    shaped: Solution
    speeds: tuple[AnyArray, AnyArray] | None = None


class ShapingTab(AnalysisTab):
    title, tooltip = "Shape", "A potential changes the reward, and not the policy"

    def __init__(self, controller: CandidateController) -> None:
        super().__init__(controller)
        self._job, self._seed, self._potential = KeyedJob(self), 0, np.zeros((0, 0))
        self.result: ShapingResult | None = None
        self.brush_form, self.plot = SettingsForm(BrushSettings()), StudyPlot()
        self.random_button = create_button(
            "Random", "Another smooth potential.", partial(self._generate_potential, "random")
        )
        self.distance_button = create_button(
            "To the goal", "Higher nearer a goal.", partial(self._generate_potential, "goal")
        )
        self.clear_button = create_button(
            "Clear", "0 everywhere.", partial(self._generate_potential, "none")
        )
        self.bottom_panel.setLayout(
            create_column(
                create_label(
                    "Q-learning's steps per episode, with no episode limit: the mean of eight runs"
                ),
                self.plot,
            )
        )
        self.setLayout(
            create_column(
                create_label(HELP_TEXT),
                self.brush_form,
                create_row(self.random_button, self.distance_button, self.clear_button),
                None,
            )
        )

    def reset_potential(self) -> None:
        self._potential, self.result = np.zeros((0, 0)), None
        self.plot.clear()

    @property
    def potential(self) -> AnyArray:
        maze = self._controller.maze
        has_same_shape = self._potential.shape == maze.shape
        return np.where(is_terminal_tile(maze.tiles), 0, self._potential if has_same_shape else 0.0)

    def _generate_potential(self, kind: str) -> None:
        if analysis := self._controller.analysis:
            self._potential, self._seed = np.zeros(analysis.maze.shape), self._seed + 1
            if kind == "random":
                self._potential = create_random_potential(analysis.maze, self._seed)
            elif kind == "goal":
                self._potential = create_distance_potential(analysis.maze, analysis.gamma)
            self._controller.changed.emit()

    def handle_cell_press(self, preview_index: int, cell: Cell, is_drag: bool) -> None:
        if preview_index == 0:
            self._potential = self.potential
            self._potential[cell] = self.brush_form.values.potential
            self._controller.changed.emit()

    def refresh_panel(self, analysis: AmbiguityAnalysis) -> None:
        index, potential = self._controller.selected_index, self.potential
        if self._get_selected_assessment(analysis):
            work = partial(_compute_shaping, analysis, index, potential)
            self._job.submit_work(
                (analysis, index, potential.tobytes()), work, self._on_result_ready
            )

    def _on_result_ready(self, result: ShapingResult) -> None:
        self.result = result
        if result.speeds:
            x = np.arange(1, len(result.speeds[0]) + 1)
            named = enumerate(zip(("plain", "shaped"), result.speeds, strict=True))
            series = [Series(name, get_run_colour(index), x, y) for index, (name, y) in named]
            self.plot.show_panel("Steps per episode", LinePanel("episode", True, series))
        self.changed.emit()

    def create_previews(self, analysis: AmbiguityAnalysis) -> list[MazePreview]:
        tiles, result = analysis.maze.tiles, self.result
        limit = max(1.0, float(np.abs(self.potential).max()))
        potential = Scene(
            tiles, self.potential, "Φ", shared_scale=ColourScale(-limit, limit, False)
        )
        potential_preview = MazePreview("Potential Φ", potential, "Paint here.")
        if not (
            result
            and self._get_selected_assessment(analysis)
            and result.rewards.shape == tiles.shape
        ):
            return [potential_preview]
        plain = Scene(tiles, result.rewards, "Reward", q=result.plain.best * 1.0)
        action_rewards = result.shaped.rewards[..., np.argsort(HEADING_BY_DIRECTION)]
        heat = np.fmax.reduce(action_rewards, -1)
        shaped = Scene(tiles, heat, "Reward by action", action_rewards, result.shaped.best * 1.0)
        changed_count = int((result.plain.best != result.shaped.best).any(axis=-1).sum())
        caption = (
            f"Best actions changed in {changed_count} of {result.plain.best.any(axis=-1).sum()} "
            "cells."
        )
        return [
            potential_preview,
            MazePreview(result.name, plain, "Large cells show its best actions."),
            MazePreview(f"{result.name}, shaped", shaped, caption),
        ]


def _compute_shaping(
    analysis: AmbiguityAnalysis, index: int, potential: AnyArray, check_cancelled: CancellationCheck
) -> Iterator[ShapingResult]:
    candidate = analysis.candidates[index].candidate
    yield (
        result := ShapingResult(
            candidate.name, candidate.rewards, *analysis.shaped(index, potential)
        )
    )
    check_cancelled()
    yield result._replace(speeds=analysis.learning_speeds(index, potential))
