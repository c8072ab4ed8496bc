"""Steps and records episodes of a world's Gymnasium environment."""

from collections import Counter
from collections.abc import Iterable
from math import fsum
from typing import Any, NamedTuple, Self

import numpy as np

from mazebench.core.gil import yield_to_gui
from mazebench.core.values import AnyArray
from mazebench.worlds.driving.dynamics import create_engine
from mazebench.worlds.driving.rollout import get_nearest_state
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.minigrid.view import AGENT_INDEX, FRONT_INDEX, Action, decode_image
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import EpisodeOutcome, Frame, HeadingStates, Trajectory
lazy from mazebench.worlds.minigrid.minigrid_envs import get_agent_cell, get_env_tiles


class EpisodeRunner:
    """Runs episodes in the initial layout of a maze, ignoring its timed changes."""

    def __init__(self, maze: Maze, seed: int = 0, start: Cell | None = None) -> None:
        self._options = {"start": start} if start else None
        self.maze = maze.replace_fields(changes=()) if maze.changes else maze
        self._env = self.maze.make_env()
        self._unwrapped: Any = self._env.unwrapped
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Start a new episode with the reset `seed`."""
        yield_to_gui()
        self.seed, self.outcome = seed, EpisodeOutcome.UNFINISHED
        self.actions: list[int] = []
        self.rewards: list[float] = []
        self.cells: list[int] = []
        self._heading_states: list[tuple[int, int, int]] = []
        self._record_observation(self._env.reset(seed=seed, options=self._options)[0])
        self._layout = None
        if self.maze.has_heading:
            self._layout = self.get_tiles()
            self._layout.flat[self.cells[0]] = Tile.START

    @property
    def is_done(self) -> bool:
        return self.outcome is not EpisodeOutcome.UNFINISHED

    @property
    def total_reward(self) -> float:
        return fsum(self.rewards)

    def step(self, action: int) -> None:
        """Apply `action`, and record the transition."""
        yield_to_gui()
        observation, reward, terminated, truncated, _ = self._env.step(action)
        self.actions.append(action)
        self.rewards.append(float(reward))
        self._record_observation(observation)
        if terminated:
            self.outcome = self._get_terminal_outcome()
        elif truncated:
            self.outcome = EpisodeOutcome.TRUNCATED

    def replay_actions(self, seed: int, actions: Iterable[int]) -> None:
        """Reset with `seed`, and apply `actions` until they run out or the episode ends."""
        self.reset(seed)
        for action in actions:
            if not self.is_done:
                self.step(action)

    def _record_observation(self, observation: Any) -> None:
        self.observation = observation
        if task := self.maze.driving_task:
            self.cells.append(get_nearest_state(create_engine(task), np.array(observation, float)))
            return
        if not self.maze.has_heading:
            self.cells.append(observation)
            return
        row, column = get_agent_cell(self._unwrapped)
        self.cells.append(row * self.maze.shape[1] + column)
        self.view = decode_image(observation["image"]).ravel()
        self._heading_states.append(
            (observation["direction"], self.view[FRONT_INDEX], self.view[AGENT_INDEX])
        )

    def _get_terminal_outcome(self) -> EpisodeOutcome:
        if not self.maze.has_heading:
            return EpisodeOutcome(Tile(self.maze.tiles.flat[self.cells[-1]]).label)
        if reward := self.rewards[-1]:
            return EpisodeOutcome.GOAL if reward > 0 else EpisodeOutcome.COLLISION
        return (
            EpisodeOutcome.LAVA
            if self._heading_states[-2][1] == Tile.LAVA
            else EpisodeOutcome.FAILURE
        )

    def get_tiles(self) -> AnyArray:
        return get_env_tiles(self._unwrapped)

    def get_frame(self) -> Frame | None:
        """Return the current frame of a heading world; otherwise None."""
        if not self.maze.has_heading:
            return None
        return Frame(
            tiles=self.get_tiles(),
            cell=self.cells[-1],
            heading=self._heading_states[-1][0],
            view=self.view,
            mission=self.observation["mission"],
        )

    def get_trajectory(self, last: int | None = None) -> Trajectory:
        """Return the trajectory so far, or only its `last` steps."""
        window = slice(0 if last is None else len(self.actions) - last, None)
        heading_states = (
            HeadingStates(*np.array(self._heading_states[window], np.uint8).T)
            if self._heading_states
            else None
        )
        actions, cells = (
            np.array(self.actions[window], np.uint8),
            np.array(self.cells[window], np.int32),
        )
        return Trajectory(actions, cells, self.outcome, heading_states, self._layout)


class EpisodeSummary(NamedTuple):
    """The statistics of an episode that a Score needs."""

    total_reward: float
    is_success: bool
    terminated: bool
    steps: int

    @classmethod
    def from_runner(cls, runner: EpisodeRunner) -> Self:
        is_success = runner.outcome is EpisodeOutcome.GOAL
        return cls(runner.total_reward, is_success, runner.outcome.terminated, len(runner.actions))


class CycleDetector:
    """Counts visits to each state of a heading world, unless it has moving balls."""

    def __init__(self, runner: EpisodeRunner) -> None:
        self._runner, self._tiles = runner, b""
        self._visit_counts: Counter[object] = Counter()
        self._is_deterministic = not runner.maze.has_balls
        self.max_visit_count = 0

    def step(self, action: int) -> None:
        """Apply `action` to the runner, and count the visit to the next state."""
        runner = self._runner
        runner.step(action)
        if action > Action.FORWARD:
            self._tiles = runner.get_tiles().tobytes()
        state = runner.cells[-1], runner.observation["direction"], self._tiles
        self._visit_counts[state] += self._is_deterministic
        self.max_visit_count = max(self.max_visit_count, self._visit_counts[state])
