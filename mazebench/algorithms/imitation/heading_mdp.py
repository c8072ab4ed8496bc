"""A heading maze as an MDP. Policies are keyed by observation hash, to run in MiniGrid."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from mazebench.algorithms.base import Snapshot
from mazebench.algorithms.imitation.classic_settings import MAX_STATES, ClassicSettings
from mazebench.algorithms.imitation.world_mdp import EVALUATION_EPISODES, WorldMDP
from mazebench.algorithms.tabular.minigrid_env import (
    EPISODE_DTYPE,
    ObservationIndex,
    RewardTable,
    TabularMiniGridEnv,
    get_state_index,
    run_greedy_episodes,
)
from mazebench.algorithms.vehicle_snapshot import average_by_cell
from mazebench.core.errors import InputError
from mazebench.core.jit import RandomStream, get_stream_key, kernel
from mazebench.core.values import AnyArray
from mazebench.evaluation.routes import compute_goal_reward
from mazebench.policies.heading_policy import TablePolicy
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.layouts import get_maze_layouts
from mazebench.worlds.minigrid.observation_hash import MAP_STATE
from mazebench.worlds.minigrid.reachable_states import ReachableStates
from mazebench.worlds.minigrid.view import HEADING_VECTORS, Action
from mazebench.worlds.tiles import DOORS, KINDS, Tile, get_tile_codes
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

FRONT_TILES = (Tile.FLOOR, Tile.WALL, Tile.GOAL, Tile.LAVA, Tile.KEY, *DOORS)
OUTCOMES = {
    Tile.GOAL: EpisodeOutcome.GOAL,
    Tile.LAVA: EpisodeOutcome.LAVA,
    Tile.WALL: EpisodeOutcome.COLLISION,
}
STATE_LIMIT_MESSAGE = f"the keys and doors make more than {MAX_STATES:,} states"


def _get_front_cells(episode: Trajectory, columns: int) -> AnyArray:
    """Return the cell in front of the agent at each step."""
    assert episode.heading_states
    return np.asarray(
        episode.cells + np.dot(HEADING_VECTORS, (columns, 1))[episode.heading_states.headings]
    )


def _find_key_swaps(episode: Trajectory, columns: int) -> list[int]:
    """Return the steps at which the agent dropped a key and then picked up another."""
    assert episode.heading_states
    front_cells, inventory_changes = (
        _get_front_cells(episode, columns),
        np.flatnonzero(np.diff(episode.heading_states.carried)),
    )
    pairs = zip(inventory_changes[1::2], inventory_changes[2::2], strict=False)
    return [int(drop) for drop, pickup in pairs if front_cells[drop] != front_cells[pickup]]


@kernel
def _index_observations(observation_index: ObservationIndex, hashes: AnyArray) -> None:
    for observation_hash in hashes:
        get_state_index(observation_index, observation_hash, True)


class HeadingMDP(WorldMDP):
    def __init__(self, maze: Maze, actions: tuple[Action, ...], drop_cells: list[int]) -> None:
        self._actions, self._drop_cells = actions, drop_cells
        self._states, model, self._is_complete = ReachableStates.from_maze(
            maze, actions, drop_cells, MAX_STATES
        )
        super().__init__(maze, model, self._states["cell"])
        self._is_collision = self._states["ending"] == Tile.WALL  # the only terminal without a cell
        self.tiles[self._is_collision], self.terminal_ids[self._is_collision] = (
            Tile.WALL,
            maze.tiles.size,
        )
        self._observation_hashes, first_indices = np.unique(
            self._states["glimpse"][model.decision_states], return_index=True
        )
        self._representative_states = model.decision_states[
            first_indices
        ]  # one state per observation hash
        observation_index = ObservationIndex.create_empty(1 << len(first_indices).bit_length())
        _index_observations(observation_index, self._observation_hashes)
        tabular_env = TabularMiniGridEnv.from_maze(
            maze,
            get_maze_layouts(maze),
            RewardTable.from_maze(maze, None),
            observation_index,
            (MAP_STATE,),
        )
        self._tabular_env = tabular_env._replace(actions=np.array(actions))
        # loads the kernel, which must not count as training time
        self.evaluate_true_return(np.zeros(model.q_shape), 0)

    def adapt_to_demonstrations(self, maze: Maze, episodes: list[Trajectory]) -> WorldMDP:
        """Use the actions of `maze`, and allow key drops where `episodes` swapped keys."""
        columns = maze.shape[1]
        drop_cells = {
            int(cell)
            for episode in episodes
            for cell in _get_front_cells(episode, columns)[_find_key_swaps(episode, columns)]
        }
        required = maze.useful_actions, sorted(drop_cells)
        return (
            self
            if required == (self._actions, self._drop_cells)
            else HeadingMDP(self.maze, *required)
        )

    def encode_trajectory(self, episode: Trajectory) -> Trajectory:
        """Encode `episode` without its no-op actions and needless key drops or door closures."""
        if not self._is_complete:
            raise InputError(
                f"{STATE_LIMIT_MESSAGE}, as the demonstrations move them about; try t-rex"
            )
        starts = self.get_start_states()
        states, action_indices = [int(starts[self.cells[starts] == episode.cells[0]][0])], []
        for action in filter(self._actions.__contains__, self._get_effective_actions(episode)):
            action_index = self._actions.index(action)
            if (next_state := int(self.model.next_states[states[-1], action_index, 0])) != states[
                -1
            ]:
                states.append(next_state)
                action_indices.append(action_index)
        return Trajectory(
            np.array(action_indices, np.uint8), np.array(states, np.int32), episode.outcome
        )

    def _get_effective_actions(self, episode: Trajectory) -> list[Action]:
        """Return the equivalent actions in this MDP, where a door is reopened on each passage."""
        assert episode.heading_states
        swaps, actions = _find_key_swaps(episode, self.maze.shape[1]), []
        for step, (before, after) in enumerate(pairwise(KINDS[episode.heading_states.ahead])):
            action, moved = Action(episode.actions[step]), np.ptp(episode.cells[step : step + 2])
            needed = {
                Action.FORWARD: moved or (episode.terminated and step + 1 == len(episode.actions)),
                Action.PICK_UP: before != after,
                Action.DROP: step in swaps,
                Action.TOGGLE: before == Tile.LOCKED_DOOR != after,
            }
            actions += [Action.TOGGLE] * bool(moved and before == Tile.OPEN_DOOR)
            actions += [action] * bool(needed.get(action, True))
        return actions

    def compute_features(self, settings: ClassicSettings) -> csr_array:
        if settings.features != "ahead":
            return super().compute_features(settings)
        has_key = self._states["carried"] != Tile.FLOOR
        return csr_array(np.column_stack([self._encode_front_tiles(), has_key]), dtype=float)

    def _encode_front_tiles(self) -> AnyArray:
        return np.asarray(KINDS[self._states["ahead"], None] == FRONT_TILES)

    def map_to_cells(self, values: AnyArray) -> AnyArray:
        known = ~np.isnan(values) & ~self._is_collision
        return average_by_cell(self.cells[known], values[known], self.maze.shape)

    def transfer_table(self, table: AnyArray, previous: WorldMDP) -> AnyArray:
        """Give each state the row of `table` that has its observation hash in `previous`."""
        assert isinstance(previous, HeadingMDP)
        if previous is self:
            return table
        hashes, known_hashes = self._states["glimpse"], previous._observation_hashes
        rows = np.minimum(known_hashes.searchsorted(hashes), len(known_hashes) - 1)
        return np.asarray(
            previous._index_by_observation(table)[rows] * (known_hashes[rows] == hashes)[:, None]
        )

    def get_start_states(self) -> AnyArray:
        return np.arange(np.count_nonzero(self.maze.tiles == Tile.START.value))

    def compute_context(self) -> AnyArray:
        """Return the front tile, heading, carried key, change count and normalized position."""
        states, shape = self._states, self.maze.shape
        position = 2 * (np.column_stack(np.divmod(self.cells, shape[1])) + 0.5) / shape - 1
        headings = states["heading"][:, None] == range(len(HEADING_VECTORS))
        keys = states["carried"][:, None] == get_tile_codes(Tile.KEY)
        return np.column_stack(
            [self._encode_front_tiles(), headings, keys, states["changes"], position]
        )

    def rollout_policy(
        self, q: AnyArray, starts: AnyArray, seeds: list[int], max_steps: int
    ) -> list[Trajectory]:
        start_states = starts.tolist()
        trajectories = {
            start: self._rollout_from(q, start, max_steps) for start in set(start_states)
        }
        return [trajectories[start] for start in start_states]

    def _rollout_from(self, q: AnyArray, start: int, max_steps: int) -> Trajectory:
        states = [start]
        while len(states) <= max_steps and not self.model.is_terminal[states[-1]]:
            states.append(self.model.next_states[states[-1], q[states[-1]].argmax(), 0])
        outcome = OUTCOMES.get(self._states["ending"][states[-1]], EpisodeOutcome.TRUNCATED)
        return Trajectory(q[states[:-1]].argmax(axis=1), np.array(states), outcome)

    def _index_by_observation(self, q: AnyArray) -> AnyArray:
        """Return one row of `q` per observation hash, preferring states on the greedy path.

        Several states can share a hash, because it omits where a key was dropped.
        """
        states = self._representative_states.copy()
        if len(states) < len(self.model.decision_states):
            for start in self.get_start_states()[:EVALUATION_EPISODES]:
                path = self._rollout_from(
                    q, start, min(self.maze.episode_limit, len(states))
                ).cells[:-1]
                states[self._observation_hashes.searchsorted(self._states["glimpse"][path])] = path
        return np.asarray(q[states])

    def attach_policy(self, base: Snapshot, q: AnyArray) -> Snapshot:
        table = self._index_by_observation(q)
        # Omit a cloned policy's empty rows, so that they are drawn as unvisited.
        kept = table.any(axis=1) | (not table.any())
        policy = TablePolicy(
            actions=self._actions,
            kinds=(MAP_STATE,),
            glimpses=self._observation_hashes[kept],
            q=table[kept],
        )
        notes = (
            ()
            if self._is_complete
            else (f"Since the edit, {STATE_LIMIT_MESSAGE}: the farthest are left out.",)
        )
        return base.replace_fields(policy=policy, notes=notes)

    def evaluate_true_return(self, q: AnyArray, seed: int) -> float:
        records = np.zeros(min(len(self.get_start_states()), EVALUATION_EPISODES), EPISODE_DTYPE)
        table = np.pad(
            self._index_by_observation(q), ((1, 0), (0, 0))
        )  # ObservationIndex is one-based
        run_greedy_episodes(
            self._tabular_env,
            table,
            1.0,
            get_stream_key(seed, RandomStream.EVALUATION),
            records,
            len(records),
        )
        is_success = records["ending"] == Tile.GOAL
        return float(
            np.where(
                is_success, compute_goal_reward(self.maze, records["steps"]), records["paid"]
            ).mean()
        )
