"""The base class and background job of the tabs of Rewards mode."""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mazebench.gui.canvas.scene import Scene
from mazebench.gui.canvas.snapshot_scenes import apply_shared_scale
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.worlds.maze import Cell
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis, Assessment

CancellationCheck = Callable[[], None]
MAX_DRAWN_DEMONSTRATIONS = 10


class MazePreview(NamedTuple):
    """A small maze view with a title and a caption."""

    title: str
    scene: Scene
    caption: str = ""
    is_warning: bool = False
    selected_cell: Cell | None = None


class KeyedJob(QObject):
    """Background work identified by a key. A new key cancels the last at its next check."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._runner, self._key = LatestJobRunner(self), object()

    @property
    def is_busy(self) -> bool:
        return self._runner.is_busy

    def submit_work[T](
        self,
        key: object,
        work: Callable[[CancellationCheck], Iterable[T]],
        on_result: Callable[[T], object],
    ) -> bool:
        """Start `work`, passing each item to `on_result`, unless `key` equals the last key.

        Return whether it was started.
        """
        if key == self._key:
            return False
        self._key = key

        def check_cancelled() -> None:
            if self._key is not key:
                raise CancelledError

        self._runner.stream_items(lambda: work(check_cancelled), on_result)
        return True

    def cancel_work(self) -> None:
        self._key = object()
        self._runner.cancel()


class AnalysisTab(QWidget):
    """A tab's side panel. `bottom_panel` is displayed under its previews."""

    changed = Signal()
    title, tooltip = "", ""

    def __init__(self, controller: CandidateController) -> None:
        super().__init__()
        self._controller, self.bottom_panel = controller, QWidget()

    def refresh_panel(self, analysis: AmbiguityAnalysis) -> None:
        """Update from `analysis`; called while visible when verdicts or the selection change."""

    def create_previews(self, analysis: AmbiguityAnalysis) -> list[MazePreview]:
        """Return one preview per candidate in `analysis`."""
        previews = [
            self._create_preview(analysis, index) for index in range(len(analysis.candidates))
        ]
        scenes = apply_shared_scale([preview.scene for preview in previews])
        return [
            preview._replace(scene=scene) for preview, scene in zip(previews, scenes, strict=True)
        ]

    def handle_cell_press(self, preview_index: int, cell: Cell, is_drag: bool) -> None:
        self._controller.select_candidate(preview_index, cell)

    @property
    def is_busy(self) -> bool:
        return any(job.is_busy for job in self.findChildren(KeyedJob))

    def cancel_jobs(self) -> None:
        for job in self.findChildren(KeyedJob):
            job.cancel_work()

    def _get_selected_assessment(self, analysis: AmbiguityAnalysis) -> Assessment | None:
        return next(iter(analysis.candidates[self._controller.selected_index :]), None)

    def _create_preview(self, analysis: AmbiguityAnalysis, index: int) -> MazePreview:
        """Return candidate `index`'s preview, with the demonstrations and any counterexample."""
        assessment, controller = analysis.candidates[index], self._controller
        counterexample, is_selected = (
            assessment.verdict.counterexample,
            index == controller.selected_index,
        )
        entry_masks = [
            controller.get_entry(cell)
            for cell in controller.selected_cells[-1:] * controller.is_grouped_by_kind * is_selected
        ]
        scene = Scene(
            analysis.maze.tiles,
            heat=assessment.candidate.rewards,
            heat_name="Reward",
            paths=tuple(
                episode.cells
                for episode in analysis.evidence.demonstrations[:MAX_DRAWN_DEMONSTRATIONS]
            ),
            path_name="demonstration",
            shortest_paths=(counterexample.path.cells,) if counterexample else (),
            shortest_name="rival",
            flagged=np.asarray(entry_masks[0]) if entry_masks else None,
            flag_name="entry",
        )
        selected_cell = (
            controller.selected_cells[-1] if is_selected and controller.selected_cells else None
        )
        caption = assessment.words[0].upper() + assessment.words[1:]
        return MazePreview(
            assessment.candidate.name,
            scene,
            caption,
            assessment.verdict.kind == "ruled-out",
            selected_cell,
        )
