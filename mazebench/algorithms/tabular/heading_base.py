"""Base class of the tabular learners in heading worlds: environment, checkpoints, snapshots."""

from abc import ABC, abstractmethod

import numpy as np

from mazebench.algorithms.base import EPISODE_STEPS, TRUE_RETURN, Curve, Progress, Snapshot
from mazebench.algorithms.history import History
from mazebench.algorithms.tabular.agent_state import COUNTERS_DTYPE, TRAIL_CAPACITY
from mazebench.algorithms.tabular.minigrid_env import (
    EPISODE_DTYPE,
    ObservationIndex,
    RewardTable,
    TabularMiniGridEnv,
    run_greedy_episodes,
    start_episode,
)
from mazebench.core.jit import RandomStream, get_stream_key
from mazebench.core.values import AnyArray
from mazebench.evaluation.routes import compute_goal_reward
from mazebench.evaluation.score import Score
from mazebench.policies.heading_policy import TablePolicy
from mazebench.policies.learned_reward import RewardProvider
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.minigrid.layouts import get_training_layouts
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import Frame

EVALUATION_EPISODES = 500
MAX_TRUNCATED_STEPS = 20_000  # total steps of truncated episodes per checkpoint
FIRST_CHECKPOINT = 100


class HeadingLearnerBase(ABC):
    """Learns from MiniGrid's reward or a learned one, and evaluates at fixed steps."""

    hash_kinds: tuple[int, ...]  # of observation hash
    state_capacity: int  # maximum number of indexed observations
    checkpoint_growth: float  # ratio of consecutive checkpoint steps
    gamma: float

    def __init__(self, maze: Maze, seed: int, reward: RewardProvider | None) -> None:
        self._maze, self._seed, self._reward_provider = maze, seed, reward
        self._actions = maze.useful_actions
        self._counters, self._history = np.zeros(1, COUNTERS_DTYPE), History.create_empty()
        self._budget = MAX_STEPS, MAX_STEPS
        self._has_converged = False
        self._next_checkpoint = FIRST_CHECKPOINT
        self._returns: list[tuple[int, float]] = []
        self.reset_policy()
        self._train_until((0, 0))  # loads the kernels outside the timed training
        self._evaluate_policy(0)

    @abstractmethod
    def _train_until(self, limits: tuple[int, int]) -> None: ...

    @abstractmethod
    def _process_evaluation(self, episodes: AnyArray) -> None:
        """Handle the greedy `episodes` of a checkpoint."""

    @property
    @abstractmethod
    def q(self) -> AnyArray:
        """Action values, by state index."""

    def reset_policy(self) -> None:
        """Reset the learned values and reload the reward. Counters and curves continue."""
        self._observation_index = ObservationIndex.create_empty(self.state_capacity)
        self._set_maze(self._maze)

    def _set_maze(self, maze: Maze) -> None:
        """Switch to `maze`, abandoning the current episode."""
        reward_table = RewardTable.from_maze(
            maze, self._reward_provider(maze) if self._reward_provider else None
        )
        self._env, self._evaluation_env = (
            TabularMiniGridEnv.from_maze(
                maze,
                get_training_layouts(maze),
                reward_table,
                self._observation_index,
                self.hash_kinds,
            )._replace(actions=np.array(self._actions), episode_limit=limit)
            for limit in (self._get_episode_limit(maze), get_max_episode_steps(maze))
        )
        self._maze, steps = maze, self._get_counter("steps")
        self._counters["state"] = start_episode(
            self._env, get_stream_key(self._seed, RandomStream.WORLD), steps
        )
        self._counters["episode_began"], self._counters["intent"] = steps, 0

    def _get_episode_limit(self, maze: Maze) -> int:
        return maze.episode_limit

    def _get_counter(self, name: str) -> int:
        return int(self._counters[name][0])

    def advance(self, steps: int, episodes: int) -> int:
        if self._has_converged:
            return 0
        start_step = self._get_counter("steps")
        last_episode = min(self._get_counter("episodes") + episodes, self._budget[1])
        self._history = self._history.ensure_capacity(
            min(steps, last_episode - self._get_counter("episodes"))
        )
        self._train_until(
            (min(start_step + steps, self._budget[0], self._next_checkpoint), last_episode)
        )
        current_step = self._get_counter("steps")
        if current_step > start_step and current_step in (self._next_checkpoint, self._budget[0]):
            greedy_episodes = self._evaluate_policy()
            self._returns.append((current_step, self._score_episodes(greedy_episodes).mean_return))
            self._process_evaluation(greedy_episodes)
        if current_step == self._next_checkpoint:
            self._next_checkpoint = int(current_step * self.checkpoint_growth)
        return current_step - start_step

    def _evaluate_policy(self, max_episodes: int = EVALUATION_EPISODES) -> AnyArray:
        """Return up to `max_episodes` greedy episodes on the first layouts; fewer if many
        truncate.
        """
        env, key = self._evaluation_env, get_stream_key(self._seed, RandomStream.EVALUATION)
        episode_count = (
            max_episodes
            if self._maze.has_balls
            else min(max_episodes, len(env.engine.layouts.poses))
        )
        episodes, max_truncations = (
            np.zeros(episode_count, EPISODE_DTYPE),
            max(20, MAX_TRUNCATED_STEPS // env.episode_limit),
        )
        return episodes[
            : run_greedy_episodes(env, self.q, self.gamma, key, episodes, max_truncations)
        ]

    def _score_episodes(self, episodes: AnyArray) -> Score:
        """Score `episodes` by MiniGrid's reward, for plots and reports only."""
        terminal_tiles = episodes["ending"]
        is_success, is_collision = (
            terminal_tiles == Tile.GOAL,
            np.isin(terminal_tiles, (Tile.WALL, Tile.BALL)),
        )
        returns = is_success * compute_goal_reward(self._maze, episodes["steps"]) - is_collision
        return Score.from_episodes(returns, is_success, terminal_tiles != Tile.FLOOR)

    def evaluate_policy(self) -> Score:
        return self._score_episodes(self._evaluate_policy())

    def get_progress(self) -> Progress:
        counts = {name: self._get_counter(name) for name in ("steps", "episodes", "backups")}
        return Progress.from_budget(self._budget, self._has_converged, **counts)

    def get_episode_steps(self) -> AnyArray:
        return self._history.get_episode_steps()

    def get_memory_bytes(self) -> int:
        return sum(array.nbytes for array in (self.q, *self._observation_index))

    def _create_policy(self) -> TablePolicy:
        """Return the greedy policy. Observations that are not indexed have value 0."""
        hashes = self._observation_index.hashes[1 : self._observation_index.size[0]]
        order = hashes.argsort()
        return TablePolicy(
            actions=self._actions,
            kinds=self.hash_kinds,
            glimpses=hashes[order],
            q=self.q[1 + order],
        )

    def _get_recent_poses(self) -> AnyArray:
        steps = int(self._env.engine.agent["steps"][0])
        return np.asarray(
            self._env.trail[
                np.arange(max(0, steps - TRAIL_CAPACITY + 1), steps + 1) % TRAIL_CAPACITY
            ]
        )

    def get_snapshot(self) -> Snapshot:
        engine, shape = self._env.engine, self._maze.shape
        cells, headings = np.divmod(self._get_recent_poses(), 4)
        tiles = engine.tiles[engine.cell_to_spot].reshape(shape)
        visits = np.where(self._env.visits, self._env.visits, np.nan).reshape(shape)
        is_full = self._observation_index.size[0] == self.state_capacity
        return Snapshot(
            progress=self.get_progress(),
            tiles=self._maze.tiles,
            layers={"Visits": visits},
            curves={
                EPISODE_STEPS: self._history.get_length_curve(),
                TRUE_RETURN: Curve.from_step_points(self._returns),
            },
            policy=self._create_policy(),
            frame=Frame(
                tiles=tiles, cell=cells[-1], heading=headings[-1], view=engine.view_tiles.copy()
            ),
            trail=cells,
            notes=("The agent's table is full: it learns nothing of new states.",)
            if is_full
            else (),
        )


def get_max_episode_steps(maze: Maze) -> int:
    """Return a step limit that is long enough for any good episode in `maze`."""
    return min(maze.episode_limit, maze.tiles.size + 64 if maze.task else MAX_STEPS)
