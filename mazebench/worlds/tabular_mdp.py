"""A world's transitions as tables, for model-based methods."""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import Grid, get_direction_probability
from mazebench.worlds.maze import ACTION_COUNT, Maze
from mazebench.worlds.tiles import Tile


class TabularMDP(NamedTuple):
    """Transitions without a reward. Terminal states are absorbing, and are rewarded forever.

    So adding a constant of either sign to every reward changes no policy.
    """

    next_states: AnyArray  # by state, action and outcome
    transition_probs: AnyArray  # with the same axes
    is_terminal: AnyArray  # by state
    decision_states: AnyArray  # the states in which an action is taken

    @classmethod
    def from_maze(cls, maze: Maze) -> Self:
        """Return the MDP of the compass `maze`, whose states are its cells."""
        grid = Grid.from_maze(maze)
        next_states, probs = grid.moves[..., None], np.ones(1)
        if grid.slip:
            next_states, probs = (
                grid.moves[:, None].repeat(ACTION_COUNT, 1),
                _compute_slip_probs(grid),
            )
        is_terminal = grid.get_terminal_mask()
        decision_states = np.flatnonzero(~is_terminal & (grid.tiles != Tile.WALL.value))
        return cls(
            next_states.copy(),
            np.broadcast_to(probs, next_states.shape).copy(),
            is_terminal,
            decision_states,
        )

    @property
    def q_shape(self) -> tuple[int, ...]:
        """The shape of a Q table."""
        return self.next_states.shape[:2]

    @property
    def is_stochastic(self) -> bool:
        return bool(self.next_states.shape[2] > 1)

    def propagate_weights(self, weights: AnyArray) -> AnyArray:
        """Return the weight on each next state, given `weights` by state and action."""
        outcome_weights = (weights[..., None] * self.transition_probs).ravel()
        return np.bincount(self.next_states.ravel(), outcome_weights, len(self.is_terminal))


@kernel
def _compute_slip_probs(grid: Grid) -> AnyArray:
    probs = np.empty((ACTION_COUNT, ACTION_COUNT))
    for action in range(ACTION_COUNT):
        for direction in range(ACTION_COUNT):
            probs[action, direction] = get_direction_probability(grid, action, direction)
    return probs
