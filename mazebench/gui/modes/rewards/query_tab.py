"""The Ask tab: the start, or the pair of paths, that best distinguishes the candidates."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal

from mazebench.core.formatting import format_count
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import Preference
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.preference_dialog import PreferenceDialog, PreferenceOption
from mazebench.gui.modes.rewards.analysis_tab import (
    AnalysisTab,
    CancellationCheck,
    KeyedJob,
    MazePreview,
)
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    create_button,
    create_column,
    create_command_button,
    create_label,
)
from mazebench.reward_analysis.candidate import get_entry_mask
from mazebench.worlds.maze import Cell
lazy from mazebench.demonstrations.replayer import Replayer
lazy from mazebench.demonstrations.seed_search import find_matching_demonstration
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis
lazy from mazebench.reward_analysis.ranked_paths import rank_paths

PAIR_PROMPT = (
    "The remaining rewards disagree about these two. Those that prefer the other drop out."
)


class QueryProposal(NamedTuple):
    analysis: AmbiguityAnalysis
    start: Cell | None
    best_paths: list[AnyArray]  # one per candidate, from `start`
    pair: list[PreferenceOption]


class QueryTab(AnalysisTab):
    title, tooltip = "Ask", "What would tell the remaining rewards apart"
    start_chosen = Signal(object)

    def __init__(
        self, controller: CandidateController, document: Document, commands: Commands
    ) -> None:
        super().__init__(controller)
        self._document, self._job = document, KeyedJob(self)
        self.proposal: QueryProposal | None = None
        self.summary_label, self.start_label, self.pair_label = (
            create_label(),
            create_label(),
            create_label(),
        )
        self.play_button = create_button(
            "Play from there", "Go to Play, and come back after one episode.", self._on_play_clicked
        )
        self.rank_button = create_button(
            "Rank the two paths…", "Say which is better.", self._on_rank_clicked
        )
        self.forget_button = create_command_button(
            "Forget my answers",
            "Take back every ranked pair.",
            commands["forget_answers"],
        )
        widgets = (
            self.summary_label,
            self.start_label,
            self.play_button,
            self.pair_label,
            self.rank_button,
            self.forget_button,
        )
        self.setLayout(create_column(*widgets, None))

    def refresh_panel(self, analysis: AmbiguityAnalysis) -> None:
        if self._job.submit_work(
            analysis, partial(_propose_queries, analysis), self._on_proposal_ready
        ):
            self.proposal = None
        self._update_controls(analysis)

    def _on_proposal_ready(self, proposal: QueryProposal) -> None:
        self.proposal = proposal
        self._update_controls(proposal.analysis)
        self.changed.emit()

    def _update_controls(self, analysis: AmbiguityAnalysis) -> None:
        start, pair = (self.proposal.start, self.proposal.pair) if self.proposal else (None, [])
        names, preference_count = (
            [candidate.name for candidate in analysis.remaining],
            len(analysis.evidence.preferences),
        )
        text = f"Not ruled out: {', '.join(names)}." if names else "No reward remains."
        if self.proposal and len(names) > 1 and not (start or pair):
            text += " No start and no pair of paths tells them apart."
        self.summary_label.setText(text + " It takes two to ask about." * (len(names) < 2))
        self.summary_label.setVisible(bool(analysis.candidates))
        self.start_label.setText(
            f"From {start[0]},{start[1]} their best ways differ." if start else ""
        )
        self.pair_label.setText("They also disagree on which of two paths is better." * bool(pair))
        for widgets, query in (
            ((self.start_label, self.play_button), start),
            ((self.pair_label, self.rank_button), pair),
        ):
            for widget in widgets:
                widget.setVisible(bool(query))
        self.forget_button.setText(f"Forget my {format_count(preference_count, 'answer')}")
        self.forget_button.setVisible(preference_count > 0)

    def create_previews(self, analysis: AmbiguityAnalysis) -> list[MazePreview]:
        previews, proposal = super().create_previews(analysis), self.proposal
        if not (proposal and proposal.start and proposal.analysis is analysis):
            return previews
        start = get_entry_mask(proposal.start, analysis.maze.shape)
        for index, (preview, path) in enumerate(zip(previews, proposal.best_paths, strict=True)):
            scene = replace(preview.scene, flagged=start, flag_name="start")
            scene = replace(scene, shortest_paths=(path,), shortest_name="a best way")
            previews[index] = (
                preview if preview.is_warning else preview._replace(scene=scene, selected_cell=None)
            )
        return previews

    def _on_play_clicked(self) -> None:
        if self.proposal:
            self.start_chosen.emit(self.proposal.start)

    def _on_rank_clicked(self) -> None:
        if self.proposal:
            left, right = self.proposal.pair
            dialog = PreferenceDialog(self, self.proposal.analysis.maze, left, right, PAIR_PROMPT)
            dialog.answered.connect(self._on_answered)
            dialog.open()

    def _on_answered(self, preference: Preference) -> None:
        self._document.edit_fields(
            "Answer", preferences=(*self._document.project.preferences, preference)
        )


def _propose_queries(
    analysis: AmbiguityAnalysis, check_cancelled: CancellationCheck
) -> Iterator[QueryProposal]:
    start, best_paths = query.cell if (query := analysis.best_start()) else None, []
    for assessment in analysis.candidates if start else ():
        check_cancelled()
        best = rank_paths(
            analysis.evidence, assessment.candidate.rewards, analysis.gamma, start, 1
        ).paths
        best_paths.append(best[0].cells if best else np.zeros(0, int))
    pair, replayer = analysis.best_pair(), Replayer(analysis.maze)
    offers = [
        PreferenceOption(demonstration, episode)
        for episode in (pair or ())[:2]
        if (demonstration := find_matching_demonstration(replayer, episode))
    ]
    yield QueryProposal(analysis, start, best_paths, offers if len(offers) == 2 else [])
