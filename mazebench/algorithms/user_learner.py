"""Adapter that runs a user's `Agent` as a learner, in a Gymnasium environment."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from sys import getsizeof

import numpy as np
from gymnasium.spaces import Discrete

from mazebench.algorithms.base import (
    BUDGET_SETTINGS,
    CUMULATIVE_REWARD,
    EPISODE_RETURN,
    EPISODE_STEPS,
    AlgorithmSettings,
    Progress,
    Snapshot,
)
from mazebench.algorithms.defaults import estimate_gymnasium_budget
from mazebench.algorithms.global_rng import GlobalRngScope
from mazebench.algorithms.history import History, record_step
from mazebench.algorithms.snapshot_layers import add_action_values
from mazebench.algorithms.tabular.agent_state import COUNTERS_DTYPE, TRAIL_CAPACITY
from mazebench.algorithms.user_agent import Agent, UserAgentSettings, wrap_user_errors
from mazebench.algorithms.vehicle_snapshot import add_driving_policy
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.policies.driving_policy import DrivingPolicy
from mazebench.policies.heading_policy import ObservationBatch, TablePolicy
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS, Maze
from mazebench.worlds.minigrid.layouts import sample_training_seed
from mazebench.worlds.minigrid.observation_hash import FULL_VIEW, MAP_STATE, hash_observations
from mazebench.worlds.minigrid.view import Action
from mazebench.worlds.tiles import Tile, is_terminal_tile

MAX_HEADING_STATES = 2**16
MAX_STEPS_PER_CELL = 20  # per episode, if only `episodes` is budgeted


class UserAgentLearner:
    """Runs an `Agent`. Heading observations are indexed in order of first occurrence."""

    def __init__(
        self,
        agent_class: type[Agent],
        filename: str,
        maze: Maze,
        settings: UserAgentSettings,
        seed: int,
    ) -> None:
        self._filename, self._maze = filename, maze
        self._actions = (
            maze.useful_actions if maze.has_heading else tuple(Action)[: maze.action_count]
        )
        self._hash_kinds = np.array([FULL_VIEW if maze.is_view_only else MAP_STATE])
        self._state_indices: dict[int, int] = {}  # by observation hash
        self._counters, self._history = np.zeros(1, COUNTERS_DTYPE), History.create_empty()
        self._steps = self._episodes = self._backups = 0
        self._total_reward, self._visits = 0.0, np.zeros(maze.tiles.size)
        self._reset_rng, agent_rng = np.random.default_rng(seed).spawn(2)
        self._rng_scope = GlobalRngScope(int(agent_rng.integers(2**32)))
        self._runner = EpisodeRunner(maze)
        self._begin_episode()
        self._record_step(is_done=False)  # loads the kernel outside the timed training
        state_count = (
            len(maze.driving_task.get_observations()) if maze.driving_task else maze.tiles.size
        )
        self._state_count = state_count = MAX_HEADING_STATES if maze.has_heading else state_count
        with self._enter_user_code():
            self._agent = agent_class()
            self._agent.random = agent_rng
            self.reconfigure(maze, settings)
            action_seed = int(agent_rng.integers(2**32))
            self._agent.begin(Discrete(state_count), Discrete(len(self._actions), seed=action_seed))

    @contextmanager
    def _enter_user_code(self) -> Iterator[None]:
        with self._rng_scope.activate_states(), wrap_user_errors(self._filename):
            yield

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        """Switch to `maze` and `settings`. An edited maze abandons the current episode."""
        assert isinstance(settings, UserAgentSettings)
        previous_maze, self._maze = self._maze, maze
        if not maze.has_same_dynamics(previous_maze):
            self._runner = EpisodeRunner(maze)
            self._begin_episode()
        vars(self._agent).update(
            (name, value) for name, value in settings if name not in BUDGET_SETTINGS
        )
        default_budget = MAX_STEPS_PER_CELL * maze.tiles.size * (settings.episodes or 0)
        default_budget = max(default_budget, estimate_gymnasium_budget(maze))
        self._budget = settings.steps or default_budget, settings.episodes or MAX_STEPS

    def _begin_episode(self) -> None:
        self._runner.reset(sample_training_seed(self._reset_rng))
        self._state = self._observe_state()

    def _observe_state(self) -> int:
        if not self._maze.has_heading:
            return int(self._runner.cells[-1])
        observations = ObservationBatch.from_observation(self._runner.observation, self._maze)
        observation_hash = int(hash_observations(self._hash_kinds, *observations[:-1])[0, 0])
        if (
            observation_hash not in self._state_indices
            and len(self._state_indices) == MAX_HEADING_STATES
        ):
            raise InputError(f"this world has over {MAX_HEADING_STATES:,} states")
        return self._state_indices.setdefault(observation_hash, len(self._state_indices))

    def advance(self, steps: int, episodes: int) -> int:
        start_step = self._steps
        last_step = min(start_step + steps, self._budget[0])
        last_episode = min(self._episodes + episodes, self._budget[1])
        self._history = self._history.ensure_capacity(min(steps, last_episode - self._episodes))
        with self._enter_user_code():
            while self._steps < last_step and self._episodes < last_episode:
                self._run_step()
        return self._steps - start_step

    def _run_step(self) -> None:
        runner, state = self._runner, self._state
        action = self._agent.act(state)
        if not (isinstance(action, Integral) and 0 <= int(action) < len(self._actions)):
            raise InputError(f"act must return 0 to {len(self._actions) - 1}, not {action!r}")
        runner.step(int(self._actions[action]))
        self._state, reward, terminated = (
            self._observe_state(),
            runner.rewards[-1],
            runner.outcome.terminated,
        )
        truncated = runner.is_done and not terminated
        backup_count = self._agent.learn(
            state, int(action), reward, self._state, terminated, truncated
        )
        self._steps += 1
        self._backups += int(backup_count) if isinstance(backup_count, Integral) else 1
        self._total_reward += reward
        self._visits[self._maze.get_cells(runner.cells[-2])] += 1
        if runner.is_done or self._steps == self._next_sample:
            self._record_step(runner.is_done)
        if runner.is_done:
            self._episodes += 1
            self._begin_episode()

    def _record_step(self, is_done: bool) -> None:
        self._counters["steps"], self._counters["total_reward"] = self._steps, self._total_reward
        self._next_sample = record_step(self._history, self._counters, is_done)

    def get_progress(self) -> Progress:
        counts = {"steps": self._steps, "episodes": self._episodes, "backups": self._backups}
        return Progress.from_budget(self._budget, False, **counts)

    def get_memory_bytes(self) -> int:
        """Return the bytes in the agent's attributes, including nested containers."""
        stack: list[object] = [vars(self._agent)]
        sizes: dict[int, int] = {}
        while stack:
            if id(item := stack.pop()) not in sizes:
                sizes[id(item)] = item.nbytes if isinstance(item, np.ndarray) else getsizeof(item)
                stack += item if isinstance(item, dict | list | tuple | set | deque) else ()
                stack += item.values() if isinstance(item, dict) else ()
        return sum(sizes.values())

    def get_episode_steps(self) -> AnyArray:
        return self._history.get_episode_steps()

    def _get_action_values(self, states: Iterable[int]) -> AnyArray:
        with wrap_user_errors(self._filename):
            rows = [np.asarray(self._agent.values(state), float) for state in states]
            if any(row.shape != (len(self._actions),) for row in rows):
                raise InputError(f"values must return {len(self._actions)} numbers")
            if not np.isfinite(q := np.array(rows)).all():
                raise InputError("its values have diverged: some are infinite, or not a number")
        return q

    def get_snapshot(self) -> Snapshot:
        maze, history = self._maze, self._history
        base = Snapshot(
            progress=self.get_progress(),
            tiles=maze.tiles,
            layers={"Visits": np.where(self._visits, self._visits, np.nan).reshape(maze.shape)},
            curves={
                EPISODE_STEPS: history.get_length_curve(),
                CUMULATIVE_REWARD: history.get_reward_curve(),
                EPISODE_RETURN: history.get_return_curve(),
            },
            trail=maze.get_cells(np.array(self._runner.cells[-TRAIL_CAPACITY:])),
            frame=self._runner.get_frame(),
        )
        if maze.driving_task:
            return add_driving_policy(
                base,
                maze.driving_task,
                DrivingPolicy(q=self._get_action_values(range(self._state_count))),
            )
        if maze.has_heading:
            hashes = np.array(sorted(self._state_indices), np.uint64)
            q = self._get_action_values(map(self._state_indices.__getitem__, hashes.tolist()))
            hash_kinds = tuple(self._hash_kinds.tolist())
            return base.replace_fields(
                policy=TablePolicy(actions=self._actions, kinds=hash_kinds, glimpses=hashes, q=q)
            )
        q = np.zeros((maze.tiles.size, ACTION_COUNT))
        cells = np.flatnonzero((maze.tiles != Tile.WALL.value) & ~is_terminal_tile(maze.tiles))
        q[cells] = self._get_action_values(cells.tolist())
        return add_action_values(base, maze, "Q", q, has_value=self._visits > 0)
