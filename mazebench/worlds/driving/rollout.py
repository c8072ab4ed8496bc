"""Steps, greedy rollouts and the TabularMDP of a driving task."""

from functools import cache
from typing import NamedTuple

import numpy as np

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
from mazebench.worlds.driving.dynamics import DrivingEngine, create_engine
from mazebench.worlds.driving.tasks import DRIVING_ACTIONS, STRAIGHT, DrivingTask
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.tiles import is_terminal_tile
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

ACTION_COUNT = len(DRIVING_ACTIONS)


class DrivingQTable(NamedTuple):
    """Action values. Rows are MDP states, or if `tiling_count` > 0 the tiles of each tiling."""

    q: AnyArray
    tiling_count: int = 0
    tiles_per_side: int = 0


@inlined
def get_tile_row(
    engine: DrivingEngine, table: DrivingQTable, observation: AnyArray, tiling: int
) -> int:
    """Return the row of `table` for the tile of `tiling` that contains `observation`."""
    first_row = tiling * (len(table.q) // table.tiling_count)
    return first_row + engine.get_tile_index(
        observation, tiling, table.tiling_count, table.tiles_per_side
    )


@inlined
def _fill_action_values(
    engine: DrivingEngine, table: DrivingQTable, observation: AnyArray, values: AnyArray
) -> None:
    values[:] = 0
    for feature in range(table.tiling_count or engine.corner_count):
        row, weight = (
            (get_tile_row(engine, table, observation, feature), 1.0)
            if table.tiling_count
            else engine.get_corner(observation, feature)
        )
        for action in range(ACTION_COUNT):
            values[action] += weight * table.q[row, action]


@kernel
def compute_action_values(
    engine: DrivingEngine, table: DrivingQTable, observations: AnyArray
) -> AnyArray:
    """Return the action values of `observations` according to `table`."""
    values = np.empty((len(observations), ACTION_COUNT))
    for row in range(len(observations)):
        _fill_action_values(engine, table, observations[row], values[row])
    return values


@kernel
def get_greedy_action(values: AnyArray) -> int:
    """Return the argmax of `values`, preferring STRAIGHT in a tie."""
    best = STRAIGHT
    for action in range(ACTION_COUNT):
        best = action if values[action] > values[best] else best
    return best


@kernel
def get_nearest_state(engine: DrivingEngine, observation: AnyArray) -> int:
    """Return the MDP state with the largest interpolation weight for `observation`."""
    best_state, max_weight = 0, -1.0
    for corner in range(engine.corner_count):
        state, weight = engine.get_corner(observation, corner)
        if weight > max_weight:
            best_state, max_weight = state, weight
    return best_state


@kernel
def step_vehicle(
    engine: DrivingEngine, state: AnyArray, action: int, key: Bits, counter: int
) -> tuple[float, bool]:
    """Apply `action` to `state` in place, and return (reward, terminated).

    The outcome is sampled with element `counter` of the random stream `key`.
    """
    sample, outcome_index = to_uniform(draw_bits(key, counter)), len(engine.outcome_probs) - 1
    while outcome_index and sample >= engine.outcome_probs[outcome_index]:
        sample, outcome_index = sample - engine.outcome_probs[outcome_index], outcome_index - 1
    return engine.apply_action(state, action, outcome_index)


@kernel
def _run_episode(
    engine: DrivingEngine,
    table: DrivingQTable,
    state: AnyArray,
    world_key: Bits,
    agent_key: Bits,
    max_steps: int,
    noise: float,
) -> tuple[AnyArray, AnyArray, float, bool]:
    actions, states = np.empty(max_steps, np.uint8), np.empty(max_steps + 1, np.int32)
    observation, values, episode_return, terminated, steps = (
        state.copy(),
        np.empty(ACTION_COUNT),
        0.0,
        False,
        0,
    )
    while True:
        for axis in range(len(state)):
            observation[axis] = np.float32(state[axis])  # Gymnasium's observations are float32
        states[steps] = get_nearest_state(engine, observation)
        if terminated or steps == max_steps:
            return actions[:steps], states[: steps + 1], episode_return, terminated
        _fill_action_values(engine, table, observation, values)
        bits = draw_bits(agent_key, steps)
        action = (
            int(np.int64(to_bounded_int(bits, ACTION_COUNT)))
            if to_uniform(bits) < noise
            else get_greedy_action(values)
        )
        reward, terminated = step_vehicle(engine, state, action, world_key, steps)
        actions[steps], episode_return, steps = action, episode_return + reward, steps + 1


def rollout_policy(
    task: DrivingTask, table: DrivingQTable, start: AnyArray, seed: int, noise: float = 0.0
) -> tuple[Trajectory, float]:
    """Return a trajectory from `start`, whose cells are MDP states, and its return.

    Actions are greedy on `table`, or random with probability `noise`.
    """
    keys = get_stream_key(seed, RandomStream.WORLD), get_stream_key(seed, RandomStream.AGENT)
    actions, states, episode_return, terminated = _run_episode(
        create_engine(task), table, start.copy(), *keys, task.episode_limit, noise
    )
    return Trajectory(
        actions, states, EpisodeOutcome.GOAL if terminated else EpisodeOutcome.TRUNCATED
    ), episode_return


@cache
def get_task_mdp(task: DrivingTask) -> TabularMDP:
    """Return the TabularMDP of `task`."""
    observations = task.get_observations()
    is_terminal = is_terminal_tile(task.get_tiles()).ravel()[
        task.get_cells(np.arange(len(observations)))
    ]
    return TabularMDP(
        *_compute_transitions(create_engine(task), observations),
        is_terminal,
        np.flatnonzero(~is_terminal),
    )


@kernel
def _compute_transitions(
    engine: DrivingEngine, observations: AnyArray
) -> tuple[AnyArray, AnyArray]:
    shape = len(observations), ACTION_COUNT, len(engine.outcome_probs) * engine.corner_count
    next_states, transition_probs = np.empty(shape, np.uint32), np.empty(shape)
    for state, action, outcome in np.ndindex(shape):
        outcome_index, observation = outcome // engine.corner_count, observations[state].copy()
        engine.apply_action(observation, action, outcome_index)
        next_states[state, action, outcome], weight = engine.get_corner(
            observation, outcome % engine.corner_count
        )
        transition_probs[state, action, outcome] = engine.outcome_probs[outcome_index] * weight
    return next_states, transition_probs
