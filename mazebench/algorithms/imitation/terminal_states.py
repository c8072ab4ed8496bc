"""Selection of the agent's target terminal states from those in a ranking."""

from typing import NamedTuple, Self

import numpy as np

from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.core.values import AnyArray
from mazebench.worlds.step_encoder import TRUNCATED_CODE, StepEncoder


class RankedTerminals(NamedTuple):
    observed: list[int]
    episode_indices: AnyArray  # per episode, an index into `observed`
    preferred_index: int | None  # index of the terminal with the highest win rate
    target_terminals: list[int]

    @classmethod
    def from_pairs(cls, encoder: StepEncoder, pairs: PreferencePairs, use_ranking: bool) -> Self:
        """Collect the terminal states of the episodes in `pairs`, as `encoder` identifies them.

        Without `use_ranking`, none is preferred and the order of `pairs` has no effect.
        """
        terminals = [encoder.get_terminal_code(episode) for episode in pairs.episodes]
        distinct, episode_indices = np.unique(terminals, return_inverse=True)
        observed = distinct.tolist()
        preferred_index = (
            int(pairs.compute_win_rates(episode_indices).argmax()) if use_ranking else None
        )
        targets = [terminal for terminal in observed if encoder.is_goal(terminal)]
        if not encoder.maze.is_compiled:
            targets = observed  # which of them fulfil the mission is not observable
        elif (
            targets
            and preferred_index is not None
            and observed[preferred_index] not in (*targets, TRUNCATED_CODE)
        ):
            targets = [observed[preferred_index]]  # it outranks the goals, not just other failures
        return cls(
            observed,
            episode_indices,
            preferred_index,
            [terminal for terminal in targets if terminal != TRUNCATED_CODE],
        )
