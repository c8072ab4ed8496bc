"""A world for the classic methods: indexed states, a TabularMDP and state features."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import csr_array

from mazebench.algorithms.base import Snapshot
from mazebench.algorithms.imitation.classic_settings import ClassicSettings
from mazebench.algorithms.imitation.features import build_features
from mazebench.algorithms.vehicle_snapshot import average_by_cell
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.trajectory import Trajectory

EVALUATION_EPISODES = 20


class WorldMDP(ABC):
    """A world as an MDP. Its trajectories hold state indices as cells, and MDP actions."""

    def __init__(self, maze: Maze, model: TabularMDP, cells: AnyArray) -> None:
        self.maze, self.model = maze, model
        self.cells = cells  # per state, the cell where it is drawn
        self.tiles = maze.tiles.ravel()[cells]
        # Per state, a terminal id that is stable across edits; −1 if it is not terminal.
        self.terminal_ids = np.where(model.is_terminal, cells, -1)

    def adapt_to_demonstrations(self, maze: Maze, episodes: list[Trajectory]) -> WorldMDP:
        """Return an MDP that can represent `episodes`, which were recorded in `maze`."""
        return self

    def encode_trajectory(self, episode: Trajectory) -> Trajectory:
        """Convert `episode`, recorded by an EpisodeRunner, to this MDP's states and actions."""
        return episode

    def compute_features(self, settings: ClassicSettings) -> csr_array:
        """Return the states × features matrix for steps that `settings` selects."""
        return build_features(self.maze, settings)[self.cells]

    def map_to_cells(self, values: AnyArray) -> AnyArray:
        """Convert per-state `values` to a rows × columns array."""
        return average_by_cell(self.cells, values, self.maze.shape)

    def transfer_table(self, table: AnyArray, previous: WorldMDP) -> AnyArray:
        """Reindex `table` from the states of `previous`, the MDP before an edit, to these."""
        return table

    @abstractmethod
    def get_start_states(self) -> AnyArray:
        """Return the world's start states, as equally likely entries."""

    def get_reachable_mask(self) -> AnyArray:
        return np.ones(len(self.cells), bool)

    @abstractmethod
    def compute_context(self) -> AnyArray:
        """Return states × context features, of magnitude about 1, as network inputs."""

    @abstractmethod
    def rollout_policy(
        self, q: AnyArray, starts: AnyArray, seeds: list[int], max_steps: int
    ) -> list[Trajectory]:
        """Run the greedy policy of `q` from each of `starts`, with `seeds` and `max_steps`."""

    @abstractmethod
    def attach_policy(self, base: Snapshot, q: AnyArray) -> Snapshot:
        """Return `base` with the policy of `q`, ready to act and to be drawn."""

    @abstractmethod
    def evaluate_true_return(self, q: AnyArray, seed: int) -> float:
        """Return the mean true return of `q` at `seed`. For plots only, never for learning."""
