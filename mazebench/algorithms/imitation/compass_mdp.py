"""A compass maze as an MDP for the classic methods. A state is a cell."""

import numpy as np

from mazebench.algorithms.base import Snapshot
from mazebench.algorithms.imitation.world_mdp import EVALUATION_EPISODES, WorldMDP
from mazebench.algorithms.snapshot_layers import add_action_values
from mazebench.core.values import AnyArray
from mazebench.evaluation.compass_score import score_by_rollouts
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.gridworld.rollout import rollout_policy
from mazebench.worlds.maze import DIRECTIONS, MAX_STEPS, Maze
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.tiles import COMPASS_TILES, Tile
from mazebench.worlds.trajectory import Trajectory


def _get_greedy_actions(q: AnyArray) -> AnyArray:
    return np.asarray(q.argmax(axis=1), np.uint8)


class CompassMDP(WorldMDP):
    def __init__(self, maze: Maze) -> None:
        super().__init__(maze, TabularMDP.from_maze(maze), np.arange(maze.tiles.size))
        self._grid = Grid.from_maze(maze)

    def get_start_states(self) -> AnyArray:
        return self._grid.starts

    def get_reachable_mask(self) -> AnyArray:
        return np.isin(self.cells, self._grid.moves[get_reachable_mask(self._grid)])

    def compute_context(self) -> AnyArray:
        """Return the four neighbouring tiles, one-hot, and the normalized position."""
        tiles = self.maze.tiles
        padded = np.pad(tiles, 1, constant_values=Tile.WALL)
        neighbours = (
            np.roll(padded, np.negative(direction), (0, 1))[1:-1, 1:-1] for direction in DIRECTIONS
        )
        position = 2 * (np.argwhere(np.ones_like(tiles)) + 0.5) / tiles.shape - 1
        return np.hstack(
            [*(neighbour.reshape(-1, 1) == COMPASS_TILES for neighbour in neighbours), position]
        )

    def rollout_policy(
        self, q: AnyArray, starts: AnyArray, seeds: list[int], max_steps: int
    ) -> list[Trajectory]:
        grid, policy = self._grid._replace(episode_limit=MAX_STEPS), _get_greedy_actions(q)
        starts_and_seeds = zip(starts[:, None].copy(), seeds, strict=True)
        return [
            rollout_policy(grid._replace(starts=start), seed, policy, max_steps)
            for start, seed in starts_and_seeds
        ]

    def attach_policy(self, base: Snapshot, q: AnyArray) -> Snapshot:
        return add_action_values(base, self.maze, "Q", q, np.asarray(q.any(axis=1)))

    def evaluate_true_return(self, q: AnyArray, seed: int) -> float:
        return score_by_rollouts(
            self._grid, _get_greedy_actions(q), seed, EVALUATION_EPISODES
        ).mean_return
