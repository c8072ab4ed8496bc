"""Watkins' Q(λ) with a linear approximator, on tile coding (Sutton and Barto, 2018, 12.10)."""

from typing import NamedTuple

import numpy as np

from mazebench.algorithms.base import (
    CUMULATIVE_REWARD,
    EPISODE_RETURN,
    AlgorithmSettings,
    Progress,
    Snapshot,
)
from mazebench.algorithms.history import History, record_episode, record_sample
from mazebench.algorithms.settings import LinearQSettings
from mazebench.algorithms.tabular.agent_state import Record
from mazebench.algorithms.vehicle_snapshot import add_driving_policy
from mazebench.core.errors import InputError
from mazebench.core.jit import (
    Bits,
    RandomStream,
    draw_bits,
    get_stream_key,
    inlined,
    kernel,
    to_bounded_int,
    to_uniform,
)
from mazebench.core.values import AnyArray
from mazebench.policies.driving_policy import DrivingPolicy
from mazebench.worlds.driving.driving_envs import TRAINING_START_SEEDS, get_start_states
from mazebench.worlds.driving.dynamics import DrivingEngine, create_engine, get_tiling_size
from mazebench.worlds.driving.rollout import (
    ACTION_COUNT,
    DrivingQTable,
    get_greedy_action,
    get_tile_row,
    step_vehicle,
)
from mazebench.worlds.maze import MAX_STEPS, Maze

MIN_TRACE = 0.01  # smaller traces are set to 0
COUNTER_NAMES = "steps", "episodes", "episode_began", "trail_began", "traced"
COUNTERS_DTYPE = np.dtype([*((name, "i8") for name in COUNTER_NAMES), ("total_reward", "f8")])


class LinearAgentState(NamedTuple):
    table: DrivingQTable
    traces: AnyArray  # one per table entry, flattened
    active_indices: AnyArray  # indices of the non-zero traces
    state: AnyArray
    counters: AnyArray  # one COUNTERS_DTYPE record


class LinearParameters(NamedTuple):
    alpha: float
    gamma: float
    epsilon: float
    trace_decay: float
    steps: int  # the budgets, over which α decays to 0
    episodes: int
    episode_limit: int
    world_key: Bits
    agent_key: Bits


@inlined
def _compute_action_values(
    engine: DrivingEngine, agent: LinearAgentState, rows: AnyArray, values: AnyArray
) -> None:
    values[:] = 0
    for tiling in range(len(rows)):
        rows[tiling] = get_tile_row(engine, agent.table, agent.state, tiling)
        for action in range(ACTION_COUNT):
            values[action] += agent.table.q[rows[tiling], action]


@inlined
def _set_traces(agent: LinearAgentState, counters: Record, rows: AnyArray, action: int) -> None:
    """Set the replacing traces of `action` in `rows` to 1 (Singh and Sutton, 1996)."""
    for row in rows:
        trace_index = row * ACTION_COUNT + action
        if not agent.traces[trace_index]:
            agent.active_indices[counters.traced] = trace_index
            counters.traced += 1
        agent.traces[trace_index] = 1


@inlined
def _update_weights(agent: LinearAgentState, counters: Record, delta: float, decay: float) -> None:
    active_count = 0
    for trace_index in agent.active_indices[: counters.traced]:
        agent.table.q[trace_index // ACTION_COUNT, trace_index % ACTION_COUNT] += (
            delta * agent.traces[trace_index]
        )
        trace = agent.traces[trace_index] * decay
        agent.traces[trace_index], agent.active_indices[active_count] = (
            trace * (trace >= MIN_TRACE),
            trace_index,
        )
        active_count += trace >= MIN_TRACE
    counters.traced = active_count


@kernel
def run_training_steps(
    engine: DrivingEngine,
    agent: LinearAgentState,
    parameters: LinearParameters,
    starts: AnyArray,
    history: History,
    limits: AnyArray,
) -> None:
    """Train `agent` in `engine` from `starts` until `limits` (steps, episodes)."""
    counters, rows, values = (
        agent.counters[0],
        np.empty(agent.table.tiling_count, np.int64),
        np.empty(ACTION_COUNT),
    )
    while counters.steps < limits[0] and counters.episodes < limits[1]:
        if counters.steps == counters.episode_began:
            agent.state[:] = starts[
                to_bounded_int(draw_bits(~parameters.world_key, counters.steps), len(starts))
            ]
        _compute_action_values(engine, agent, rows, values)
        bits, best_action = (
            draw_bits(parameters.agent_key, counters.steps),
            get_greedy_action(values),
        )
        action = (
            int(np.int64(to_bounded_int(bits, ACTION_COUNT)))
            if to_uniform(bits) < parameters.epsilon
            else best_action
        )
        if values[action] < values[best_action]:
            _update_weights(agent, counters, 0.0, 0.0)  # an exploratory action cuts the traces
        _set_traces(agent, counters, rows, action)

        old_value = values[action]
        reward, terminated = step_vehicle(
            engine, agent.state, action, parameters.world_key, counters.steps
        )
        _compute_action_values(engine, agent, rows, values)
        td_error = reward + (0.0 if terminated else parameters.gamma * values.max()) - old_value
        remaining_fraction = 1 - max(
            counters.steps / parameters.steps, counters.episodes / parameters.episodes
        )
        counters.steps += 1
        counters.total_reward += reward
        is_done = terminated or counters.steps - counters.episode_began == parameters.episode_limit
        decay = 0.0 if is_done else parameters.gamma * parameters.trace_decay
        _update_weights(
            agent, counters, parameters.alpha * remaining_fraction / len(rows) * td_error, decay
        )
        if is_done:
            record_episode(history, counters)
        if counters.steps == history.cursor[0].next_sample:
            record_sample(history, counters, np.nan)


class LinearQLearner:
    def __init__(self, maze: Maze, settings: LinearQSettings, seed: int) -> None:
        assert maze.driving_task
        self._maze, self._task, self._settings, self._seed = maze, maze.driving_task, settings, seed
        self._starts, self._history = (
            get_start_states(maze.driving_task, TRAINING_START_SEEDS),
            History.create_empty(),
        )
        shape = settings.tilings * get_tiling_size(settings.tiles), ACTION_COUNT
        q = np.full(shape, settings.initial_value / settings.tilings)
        self._agent = LinearAgentState(
            table=DrivingQTable(q, settings.tilings, settings.tiles),
            traces=np.zeros(q.size),
            active_indices=np.zeros(q.size + 1, np.int64),
            state=self._starts[0].copy(),
            counters=np.zeros(1, COUNTERS_DTYPE),
        )
        self.advance(0, 0)  # loads the kernel

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, LinearQSettings)
        self._settings = settings

    @property
    def _budget(self) -> tuple[int, int]:
        return self._settings.steps or MAX_STEPS, self._settings.episodes or MAX_STEPS

    def advance(self, steps: int, episodes: int) -> int:
        initial, settings, task = self.get_progress(), self._settings, self._task
        rates = settings.alpha, settings.gamma, settings.epsilon, settings.trace_decay
        keys = (
            get_stream_key(self._seed, RandomStream.WORLD),
            get_stream_key(self._seed, RandomStream.AGENT),
        )
        parameters = LinearParameters(*rates, *self._budget, task.episode_limit, *keys)
        limits = np.minimum((initial.steps + steps, initial.episodes + episodes), self._budget)
        self._history = self._history.ensure_capacity(min(steps // 10 + 1, episodes))
        run_training_steps(
            create_engine(task), self._agent, parameters, self._starts, self._history, limits
        )
        if not np.isfinite(self._agent.table.q).all():
            raise InputError("the values have diverged: lower alpha or trace_decay")
        return self.get_progress().steps - initial.steps

    def get_progress(self) -> Progress:
        steps, episodes = (int(self._agent.counters[name][0]) for name in ("steps", "episodes"))
        return Progress.from_budget(
            self._budget, False, steps=steps, episodes=episodes, backups=steps
        )

    def get_memory_bytes(self) -> int:
        return (
            self._agent.table.q.nbytes
            + self._agent.traces.nbytes
            + self._agent.active_indices.nbytes
        )

    def get_episode_steps(self) -> AnyArray:
        return self._history.get_episode_steps()

    def get_policy(self) -> DrivingPolicy:
        q, tilings, side = self._agent.table
        return DrivingPolicy(q=q.copy(), tilings=tilings, side=side)

    def get_snapshot(self) -> Snapshot:
        curves = {
            EPISODE_RETURN: self._history.get_return_curve(),
            CUMULATIVE_REWARD: self._history.get_reward_curve(),
        }
        base = Snapshot(progress=self.get_progress(), tiles=self._maze.tiles, curves=curves)
        return add_driving_policy(base, self._task, self.get_policy())
