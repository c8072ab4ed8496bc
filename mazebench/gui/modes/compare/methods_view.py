"""Each method's reward and path beside the true reward, above a table of their scores."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mazebench.algorithms import registry
from mazebench.core.values import AnyArray
from mazebench.gui.canvas.legend import Legend
from mazebench.gui.canvas.scene import TRUE_REWARD, Scene
from mazebench.gui.canvas.snapshot_scenes import create_static_scene
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.compare.methods_controller import MethodsController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.lane_grid import Lane, LaneGrid
from mazebench.gui.widgets.primitives import create_column
from mazebench.gui.widgets.text_table import TextTable
from mazebench.policies.learned_reward import LEARNED_REWARD
from mazebench.training.result import Result
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
lazy from mazebench.training.method_comparison import MethodResult, format_comparison_table

METHOD_COUNT = sum(bool(each.min_demonstrations) for each in registry.ALGORITHMS.values())
MAX_DRAWN_DEMONSTRATIONS = 20


def create_reward_scene(result: Result) -> Scene:
    """Return a scene of the learned reward and the policy of `result`."""
    scene, reward = create_static_scene(result.maze, result.snapshot, LEARNED_REWARD), result.reward
    if scene.heat is None and reward is not None:
        return replace(scene, heat=reward.mean(-1) if reward.ndim == 3 else reward)
    return scene


def _get_true_reward(maze: Maze) -> AnyArray:
    """Return the reward of each cell; in MiniGrid only goals are rewarded."""
    return (maze.tiles == Tile.GOAL.value) * 1.0 if maze.has_heading else maze.get_rewards()


def _create_previews(
    maze: Maze, paths: tuple[AnyArray, ...], method_results: list[MethodResult], is_after_edit: bool
) -> list[tuple[str, Scene, str]]:
    """Return each lane's title, scene and caption."""
    heat = np.asarray(_get_true_reward(maze))
    true_scene = Scene.from_maze(
        maze, heat=heat, heat_name=TRUE_REWARD, paths=paths, path_name="path"
    )
    caption = "With a demonstration." if true_scene.lanes is not None else ""
    previews = [
        (TRUE_REWARD, true_scene, "With the demonstrations." if true_scene.paths else caption)
    ]
    for method_result in method_results:
        result = (is_after_edit and method_result.edited) or method_result.result
        caption = registry.get_algorithm(result.recipe.algorithm).assumption
        previews.append((method_result.title, create_reward_scene(result), caption))
    return previews


class MethodsView(QWidget):
    def __init__(self, document: Document, controller: MethodsController) -> None:
        super().__init__()
        self._document, self._controller = document, controller
        self._lane_grid = LaneGrid(
            1 + METHOD_COUNT, Scene.from_maze(document.maze), is_coloured=False
        )
        self.lanes, self._legend = self._lane_grid.lanes, Legend()
        self.table = TextTable("Methods", "How each method does on the same demonstrations.")
        self.table.has_fixed_height = True
        self._job_runner = LatestJobRunner(self)
        self._displayed_state: tuple[object, ...] = ()
        self.setLayout(layout := create_column(self._lane_grid, self._legend, self.table))
        layout.setStretch(0, 1)
        for lane in self.lanes:
            lane.canvas.pressed.connect(self._on_cell_pressed)
            lane.canvas.hovered.connect(partial(self._show_legend, lane))
        controller.changed.connect(self._refresh)

    def _on_cell_pressed(self, cell: tuple[int, int]) -> None:
        if self.lanes[0].canvas.is_paintable:
            self._controller.toggle_wall(cell)

    def _show_legend(self, lane: Lane, cell: object = None) -> None:
        """Show the legend of the hovered `lane`, as the rewards have no common scale."""
        scene = lane.canvas.scene
        self._legend.show_scene(replace(scene, heat_name=lane.title.text()))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._displayed_state = ()
            self._refresh()

    def _refresh(self) -> None:
        controller = self._controller
        maze, method_results, is_after_edit = (
            controller.maze,
            controller.method_results,
            controller.is_after_edit,
        )
        if not self.isVisible():
            return
        entries = self._document.entries
        state = maze, is_after_edit, entries or None, *method_results
        if list(map(id, state)) == list(map(id, self._displayed_state)):
            return
        self._displayed_state = state
        drawn_entries = (
            []
            if maze.task or maze is not self._document.maze
            else entries[:MAX_DRAWN_DEMONSTRATIONS]
        )
        paths = tuple(entry.episode.cells for entry in drawn_entries if entry.episode)
        for lane in self.lanes:
            lane.canvas.is_paintable = is_after_edit and not maze.name
        self._show_table()
        self._job_runner.submit_job(
            partial(_create_previews, maze, paths, method_results, is_after_edit),
            self._show_previews,
        )
        self._job_runner.flush_results()

    def _show_previews(self, previews: list[tuple[str, Scene, str]]) -> None:
        self._lane_grid.set_lane_count(len(previews), previews[0][1].bounds)
        for lane, preview in zip(self.lanes, previews, strict=False):
            lane.show_scene(*preview)
        self._show_legend(self.lanes[0])

    def _show_table(self) -> None:
        self.table.setVisible(bool(method_results := self._controller.method_results))
        if method_results:
            headings, *rows = format_comparison_table(method_results)
            self.table.show_rows(headings, [[(text, "") for text in cells] for cells in rows])
