"""The cells where policies fitted to the same demonstrations disagree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.policy_iteration import RELATIVE_TOLERANCE
from mazebench.worlds.maze import ACTION_COUNT, Maze
from mazebench.worlds.trajectory import Trajectory


class Disagreement(NamedTuple):
    action_counts: AnyArray  # rows × columns: 1 where all agree; NaN on walls and terminals
    demonstrated: AnyArray  # whether a demonstration acts there


def compute_disagreement(
    maze: Maze, tables: Sequence[AnyArray], episodes: Sequence[Trajectory]
) -> Disagreement:
    """Count, per cell of `maze`, the fewest actions that include a greedy one of all `tables`.

    A tie is not a disagreement. `episodes` determines the `demonstrated` mask.
    """
    evidence, shape = Evidence(maze, episodes), (*maze.shape, ACTION_COUNT)
    if not len(tables) or any(table.shape != shape for table in tables):
        raise InputError(f"expected one or more Q tables of {'×'.join(map(str, shape))}")
    free = evidence.mdp.model.decision_states
    q = np.reshape(tables, (len(tables), -1, ACTION_COUNT))[:, free]
    q = np.where(np.isnan(q), -np.inf, q)
    greedy = np.isclose(q, q.max(axis=2, keepdims=True), rtol=RELATIVE_TOLERANCE, atol=0)
    action_sets = np.arange(1, 2**ACTION_COUNT)[:, None] >> np.arange(ACTION_COUNT) & 1
    covers_all = (greedy @ action_sets.T).all(axis=0)
    action_counts = np.full(maze.shape, np.nan)
    action_counts.flat[free] = np.where(covers_all, action_sets.sum(axis=1), ACTION_COUNT).min(
        axis=1
    )
    return Disagreement(action_counts, evidence.demonstrated_states.reshape(maze.shape))
