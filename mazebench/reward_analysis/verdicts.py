"""Whether a reward explains the evidence, with a counterexample if it does not."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.evaluation.paths import trace_path
from mazebench.reward_analysis.evidence import Evidence, compute_path_return
from mazebench.reward_analysis.policy_iteration import solve_mdp
from mazebench.reward_analysis.ranked_paths import Path


class VerdictKind(StrEnum):
    BEST = "best"
    TIED = "tied"
    RULED_OUT = "ruled-out"


class Counterexample(NamedTuple):
    path: Path  # under slip, its return is an expectation from `step` onwards
    margin: float  # the discounted action gap, or the preference's violation; 0 for a tie
    demonstration_index: int | None = None
    preference_index: int | None = None
    step: int = 0  # length of the prefix shared with the demonstration


class Verdict(NamedTuple):
    kind: VerdictKind
    counterexample: Counterexample | None = None


def compute_verdict(evidence: Evidence, rewards: AnyArray, gamma: float) -> Verdict:
    """Return the verdict of `evidence` on `rewards` at `gamma`; TIED if there is none."""
    finder = _CounterexampleFinder(evidence, evidence.mdp.flatten_table(rewards), gamma)
    if counterexample := finder.find_better_path() or finder.find_violated_preference():
        return Verdict(VerdictKind.RULED_OUT, counterexample)
    counterexample = finder.find_equal_path() or finder.find_tied_preference()
    if counterexample or not (evidence.demonstrated_actions.any() or evidence.preferences):
        return Verdict(VerdictKind.TIED, counterexample)
    return Verdict(VerdictKind.BEST)


class _CounterexampleFinder:
    def __init__(self, evidence: Evidence, rewards: AnyArray, gamma: float) -> None:
        self._evidence, self._rewards, self._gamma = evidence, rewards, gamma
        self._policy, self._evaluation = solve_mdp(evidence.mdp, rewards, gamma)
        self._margins, self._tolerance = evidence.compute_preference_margins(rewards, gamma)

    def find_better_path(self) -> Counterexample | None:
        is_optimal = self._evaluation.is_optimal
        for index, episode in enumerate(self._evidence.demonstrations):
            for step in np.flatnonzero(~is_optimal[episode.cells[:-1], episode.actions])[
                :1
            ].tolist():
                cell = episode.cells[step]
                gap = self._evaluation.action_gaps[cell, episode.actions[step]]
                return self._create_from_deviation(index, step, self._policy[cell], gap)
        return None

    def find_equal_path(self) -> Counterexample | None:
        """Find a different optimal path, preferring an undemonstrated action.

        Two blocked moves count as the same path.
        """
        is_optimal, moves = self._evaluation.is_optimal, self._evidence.mdp.grid.moves
        for allowed in (is_optimal & ~self._evidence.demonstrated_actions, is_optimal):
            for index, episode in enumerate(self._evidence.demonstrations):
                cells = episode.cells[:-1]
                alternatives = allowed[cells] & (
                    moves[cells] != moves[cells, episode.actions, None]
                )
                for step, action in np.argwhere(alternatives)[:1].tolist():
                    return self._create_from_deviation(index, step, action, 0.0)
        return None

    def find_violated_preference(self) -> Counterexample | None:
        errors = np.where(self._evidence.ties, np.abs(self._margins), -self._margins)
        for index in np.flatnonzero(errors > self._tolerance)[:1].tolist():
            return self._create_from_preference(index, errors[index])
        return None

    def find_tied_preference(self) -> Counterexample | None:
        for index in np.flatnonzero(
            ~self._evidence.ties & (self._margins <= self._tolerance)
        ).tolist():
            return self._create_from_preference(index, 0.0)
        return None

    def _create_from_preference(self, index: int, margin: float) -> Counterexample:
        better, worse, _ = self._evidence.preferences[index]
        cells = (better if margin and self._margins[index] > 0 else worse).cells
        path = Path(cells, compute_path_return(cells, self._rewards, self._gamma))
        return Counterexample(path, float(margin), preference_index=index)

    def _create_from_deviation(
        self, index: int, step: int, action: int, gap: float
    ) -> Counterexample:
        """Follow demonstration `index` up to `step`, then take `action`, then act optimally."""
        grid, policy = self._evidence.mdp.grid, self._policy
        prefix = self._evidence.demonstrations[index].cells[: step + 1]
        suffix = trace_path(grid, policy, int(grid.moves[prefix[-1], action]))
        cells, loop_start = np.append(prefix, suffix), None
        if not self._evidence.mdp.model.is_terminal[cells[-1]]:
            cells = np.append(cells, int(grid.moves[cells[-1], policy[cells[-1]]]))
            loop_start = len(prefix) + int(np.argmax(suffix == cells[-1]))
        discount = self._gamma ** (step + 1)
        total = compute_path_return(prefix, self._rewards, self._gamma)
        total += discount * float(self._evaluation.values[prefix[-1]])
        return Counterexample(
            Path(cells, total, loop_start=loop_start), float(discount * gap), index, step=step
        )
