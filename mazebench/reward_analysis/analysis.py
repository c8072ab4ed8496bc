"""The analysis of candidate rewards against evidence, used by the GUI, CLI and API."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mazebench.core.errors import create_unknown_name_error
from mazebench.core.values import AnyArray
from mazebench.reward_analysis import descriptions, potentials, queries
from mazebench.reward_analysis.candidate import Candidate, Entry
from mazebench.reward_analysis.discount import find_gamma_flips
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.maze_mdp import check_gamma
from mazebench.reward_analysis.ranges import RewardRanges, iterate_ranges
from mazebench.reward_analysis.ranked_paths import Path, PathRanking, rank_paths
from mazebench.reward_analysis.slices import (
    CancellationCheck,
    Region,
    Thresholds,
    find_region,
    find_thresholds,
)
from mazebench.reward_analysis.verdicts import Verdict, VerdictKind, compute_verdict
from mazebench.worlds.maze import Cell, Maze

CandidateKey = str | int  # a candidate's name or index


class Assessment(NamedTuple):
    candidate: Candidate
    verdict: Verdict
    ranking: PathRanking

    @property
    def words(self) -> str:
        return descriptions.format_verdict(self.verdict, self.candidate.rewards.shape[1])

    def summary(self) -> dict[str, object]:
        counterexample = self.verdict.counterexample
        return {
            "name": self.candidate.name,
            "verdict": self.verdict.kind.value,
            "reason": self.words,
            "rival": counterexample and self._serialize_path(counterexample.path),
            "paths": [self._serialize_path(path) for path in self.ranking.paths],
            "all_paths": self.ranking.is_complete,
        }

    def _serialize_path(self, path: Path) -> dict[str, object]:
        return {
            "cells": np.transpose(np.divmod(path.cells, self.candidate.rewards.shape[1])).tolist(),
            "return": float(f"{path.total:.12g}") + 0.0,
            "demonstrations": [index + 1 for index in path.demonstrations],
            "loops": path.loop_start is not None,
        }


class AmbiguityAnalysis:
    def __init__(
        self,
        maze: Maze,
        evidence: Evidence,
        candidates: Sequence[Candidate],
        gamma: float,
        start: Cell | None = None,
    ) -> None:
        check_gamma(gamma)
        self.maze, self.evidence, self.gamma = maze, evidence, gamma
        self.candidates = [
            Assessment(
                candidate,
                compute_verdict(evidence, candidate.rewards, gamma),
                rank_paths(evidence, candidate.rewards, gamma, start),
            )
            for candidate in candidates
        ]

    def rewards(self, which: CandidateKey) -> AnyArray:
        """Return the reward table of the candidate with the name or index `which`."""
        names = [assessment.candidate.name for assessment in self.candidates]
        if which not in (*names, *range(len(names))):
            raise create_unknown_name_error("reward", str(which), names)
        return self.candidates[
            names.index(which) if isinstance(which, str) else which
        ].candidate.rewards

    @property
    def remaining(self) -> list[Candidate]:
        """The candidates that are not ruled out."""
        consistent = (
            assessment
            for assessment in self.candidates
            if assessment.verdict.kind is not VerdictKind.RULED_OUT
        )
        return [assessment.candidate for assessment in consistent]

    @property
    def bounds(self) -> tuple[float, float]:
        """Symmetric reward bounds that contain every candidate, at least ±1."""
        limit = max(
            [
                1.0,
                *(
                    float(np.abs(assessment.candidate.rewards).max())
                    for assessment in self.candidates
                ),
            ]
        )
        return -limit, limit

    def thresholds(
        self, which: CandidateKey, entry: Entry, check_cancelled: CancellationCheck = bool
    ) -> Thresholds:
        """Return the values of `entry` at which candidate `which` is not ruled out."""
        return find_thresholds(
            self.evidence, self.rewards(which), self.gamma, entry, check_cancelled
        )

    def gamma_flips(
        self, which: CandidateKey, check_cancelled: CancellationCheck = bool
    ) -> tuple[float, ...]:
        """Return the γ values at which the verdict on candidate `which` flips."""
        return find_gamma_flips(self.evidence, self.rewards(which), check_cancelled)

    def region(
        self,
        which: CandidateKey,
        across: Entry,
        up: Entry,
        check_cancelled: CancellationCheck = bool,
    ) -> Region:
        """Return the values of entries `across` and `up` at which `which` is not ruled out."""
        return find_region(
            self.evidence,
            self.rewards(which),
            self.gamma,
            (across, up),
            self.bounds,
            check_cancelled,
        )

    def ranges(self, held: AnyArray | None = None) -> RewardRanges:
        """Return each cell's feasible reward range. `held` fixes rewards, and is NaN elsewhere."""
        return deque(iterate_ranges(self.evidence, self.gamma, self.bounds, held), maxlen=1)[0]

    def best_start(self) -> queries.StartQuery | None:
        """Return the start that best distinguishes the remaining candidates, if any."""
        rewards = [candidate.rewards for candidate in self.remaining]
        return queries.find_best_start(self.maze, rewards, self.gamma) if len(rewards) > 1 else None

    def best_pair(self) -> queries.PairQuery | None:
        """Return the pair of paths that best distinguishes the remaining candidates, if any."""
        rewards = [candidate.rewards for candidate in self.remaining]
        return queries.find_best_pair(self.maze, rewards, self.gamma) if len(rewards) > 1 else None

    def shaped(
        self, which: CandidateKey, potential: AnyArray
    ) -> tuple[potentials.Solution, potentials.Solution]:
        """Return the solutions of candidate `which` without and with `potential`."""
        return potentials.solve_with_shaping(
            self.maze, self.rewards(which), self.gamma, np.asarray(potential)
        )

    def learning_speeds(
        self, which: CandidateKey, potential: AnyArray
    ) -> tuple[AnyArray, AnyArray]:
        """Return Q-learning's steps per episode on `which`, without and with `potential`."""
        return potentials.measure_learning_speeds(
            self.maze, self.rewards(which), self.gamma, np.asarray(potential)
        )
