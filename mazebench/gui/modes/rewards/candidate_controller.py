"""The project's candidates, the selection, and their analysis, kept up to date."""

from collections.abc import Sequence
from itertools import count
from string import ascii_uppercase
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.project.document import Document
from mazebench.io.project import Project
from mazebench.reward_analysis.candidate import (
    MAX_CANDIDATES,
    Candidate,
    get_entry_mask,
    get_incompatibility,
    replace_entry_value,
)
from mazebench.training.candidates import create_learned_candidate, get_results_gamma
from mazebench.training.result import Result
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.tiles import Tile, get_tile_kind
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis
lazy from mazebench.reward_analysis.evidence import Evidence

ANALYSIS_INPUT_FIELDS = "maze", "demonstrations", "preferences", "candidates", "gamma"


class AnalysisFactory:
    """Creates analyses on the background thread, reusing the evidence if it is unchanged."""

    def __init__(self) -> None:
        self._cached_evidence: tuple[object, Evidence] | None = None

    def create_analysis(
        self, project: Project, candidates: list[Candidate], demonstration_limit: int | None
    ) -> AmbiguityAnalysis:
        key = project.maze, project.demonstrations[:demonstration_limit], project.preferences
        if not (self._cached_evidence and self._cached_evidence[0] == key):
            self._cached_evidence = key, Evidence.from_demonstrations(*key)
        return AmbiguityAnalysis(
            project.maze, self._cached_evidence[1], candidates, project.discount
        )


class CandidateController(QObject):
    changed = Signal()  # the selection or the candidates changed
    analysis_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._runner, self._factory = (
            document,
            LatestJobRunner(self),
            AnalysisFactory(),
        )
        self._is_active, self._submitted_inputs = False, tuple[object, ...]()
        self.analysis: AmbiguityAnalysis | None = None
        self._on_project_opened()
        document.opened.connect(self._on_project_opened)
        self._previous_project = document.project
        document.demonstrations_changed.connect(self._on_demonstrations_changed)
        document.changed.connect(self._refresh_analysis)

    def _on_project_opened(self) -> None:
        self._selected_index, self._selected_cells = 0, list[Cell]()
        self.is_grouped_by_kind = False  # an entry is then every tile of its cell's kind
        self.demonstration_limit: int | None = None  # None uses all demonstrations

    def _on_demonstrations_changed(self) -> None:
        previous, self._previous_project = self._previous_project, self._document.project
        if (previous.maze, previous.demonstrations) != (
            self.maze,
            self._previous_project.demonstrations,
        ):
            self.demonstration_limit = None

    def set_active(self, is_active: bool) -> None:
        self._is_active = is_active
        self._refresh_analysis()

    @property
    def maze(self) -> Maze:
        return self._document.maze

    @property
    def is_ready(self) -> bool:
        return bool(self.analysis) and not self._runner.is_busy

    def get_incompatibility(self) -> str | None:
        return get_incompatibility(self.maze) or self.maze.get_missing_requirement(
            include_changes=False
        )

    @property
    def candidates(self) -> list[Candidate]:
        return [
            candidate.resize_to(self.maze.shape) for candidate in self._document.project.candidates
        ]

    @property
    def selected_index(self) -> int:
        return max(min(self._selected_index, len(self._document.project.candidates) - 1), 0)

    @property
    def selected_cells(self) -> list[Cell]:
        """The last two selected cells, the most recent last."""
        rows, columns = self.maze.shape
        inside = (cell for cell in self._selected_cells if cell[0] < rows and cell[1] < columns)
        return [cell for cell in inside if self.maze.tiles[cell] != Tile.WALL]

    def get_entry(self, cell: Cell) -> AnyArray:
        return (
            self._get_tile_kinds() == self._get_tile_kinds()[cell]
            if self.is_grouped_by_kind
            else get_entry_mask(cell, self.maze.shape)
        )

    def describe_entry(self, cell: Cell) -> str:
        kind = get_tile_kind(self._get_tile_kinds()[cell]).label
        return f"every {kind} cell" if self.is_grouped_by_kind else f"cell {cell[0]},{cell[1]}"

    def _get_tile_kinds(self) -> AnyArray:
        return np.where(self.maze.tiles == Tile.START.value, Tile.FLOOR.value, self.maze.tiles)

    def select_candidate(self, index: int, cell: Cell | None = None) -> None:
        self._selected_index = index
        if cell and self.maze.tiles[cell] != Tile.WALL:
            self._selected_cells = [
                *[other for other in self.selected_cells if other != cell][-1:],
                cell,
            ]
        self.changed.emit()

    def set_grouped_by_kind(self, is_grouped: bool) -> None:
        self.is_grouped_by_kind = is_grouped
        self.changed.emit()

    def set_demonstration_limit(self, count: int | None) -> None:
        self.demonstration_limit = count
        self._refresh_analysis()

    def add_run_rewards(self, runs: Sequence[Result]) -> None:
        """Add the rewards of `runs` as candidates, and set γ to their discount."""
        gamma = get_results_gamma(runs)
        self.add_candidates(*(create_learned_candidate(run, gamma) for run in runs), gamma=gamma)

    def add_candidates(self, *added: Candidate, **fields: Any) -> None:
        """Append `added` under unique names, and set the project's `fields` in the same edit."""
        candidates = list(self._document.project.candidates)
        if len(candidates) + len(added) > MAX_CANDIDATES:
            raise InputError(f"a project holds at most {MAX_CANDIDATES} rewards: remove one")
        for candidate in added:
            existing_names = {other.name for other in candidates}
            names = (candidate.name + f" {suffix}" * (suffix > 1) for suffix in count(1))
            candidates.append(
                candidate.replace_fields(
                    name=next(name for name in names if name not in existing_names)
                )
            )
        self._selected_index = len(candidates) - 1
        self._document.edit_fields("Add a reward", candidates=tuple(candidates), **fields)

    def get_unused_name(self) -> str:
        existing_names = {candidate.name for candidate in self.candidates}
        return next(letter for letter in ascii_uppercase if letter not in existing_names)

    def remove_selected(self) -> None:
        kept = list(self._document.project.candidates)
        del kept[self.selected_index : self.selected_index + 1]
        self._document.edit_fields("Remove a reward", candidates=tuple(kept))

    def update_selected(self, text: str, merges: bool = False, **fields: object) -> None:
        """Set `fields` of the selected candidate, as an undoable edit named `text`."""
        candidates = list(self._document.project.candidates)
        candidates[self.selected_index] = self.candidates[self.selected_index].replace_fields(
            **fields
        )
        self._document.edit_fields(text, is_mergeable=merges, candidates=tuple(candidates))

    def set_value(self, cell: Cell, value: float, text: str) -> None:
        rewards = replace_entry_value(
            self.candidates[self.selected_index].rewards, self.get_entry(cell), value
        )
        self.update_selected(text, merges=True, rewards=rewards, note="")

    def _refresh_analysis(self) -> None:
        """Run one analysis at a time, so that verdicts may lag a slider but keep updating."""
        if not self._is_active:
            return
        project = self._document.project
        inputs = (
            *(getattr(project, name) for name in ANALYSIS_INPUT_FIELDS),
            self.demonstration_limit,
        )
        if self.analysis and (self.get_incompatibility() or self.analysis.maze is not project.maze):
            self.analysis, self._submitted_inputs = None, ()
            self.analysis_changed.emit()
        is_blocked = (
            self._runner.is_busy
            or self.get_incompatibility()
            or self._document.replay_cache.is_pending
        )
        if inputs != self._submitted_inputs and not is_blocked:
            self._submitted_inputs, arguments = (
                inputs,
                (
                    self._document.get_replayable_project(),
                    self.candidates,
                    self.demonstration_limit,
                ),
            )
            self._runner.submit_job(
                lambda: self._factory.create_analysis(*arguments), self._on_analysis_ready
            )
        self.changed.emit()

    def _on_analysis_ready(self, analysis: AmbiguityAnalysis) -> None:
        if analysis.maze is self.maze:
            self.analysis = analysis
            self.analysis_changed.emit()
        else:
            self._submitted_inputs = ()
        self._refresh_analysis()
