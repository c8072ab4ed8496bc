"""Snapshot layers derived from an agent's tables."""

import numpy as np

from mazebench.algorithms.base import UNKNOWN_TILE, Snapshot
from mazebench.algorithms.tabular.action_selection import get_best_action
from mazebench.algorithms.tabular.agent_state import TRAIL_CAPACITY, AgentState
from mazebench.algorithms.tabular.sample_model import get_memory_length
from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.evaluation.paths import find_shortest_paths, trace_paths
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import ACTION_COUNT, DIRECTIONS, Maze
from mazebench.worlds.tiles import Tile

FLOOR, WALL, GOAL, HOLE = (tile.value for tile in (Tile.FLOOR, Tile.WALL, Tile.GOAL, Tile.HOLE))


@kernel
def compute_greedy_policy(
    q: AnyArray, visit_counts: AnyArray, initial_value: float
) -> tuple[AnyArray, AnyArray]:
    """Return the greedy policy of `q`, and its state values.

    A value is NaN if `visit_counts` is 0 for the greedy action, or all equal `initial_value`.
    """
    cell_count = len(q) - 1
    policy, values = np.empty(cell_count, np.uint8), np.full(cell_count, np.nan, np.float64)
    for cell in range(cell_count):
        policy[cell] = best_action = get_best_action(q[cell], ACTION_COUNT)
        for action in range(ACTION_COUNT):
            if visit_counts[cell * ACTION_COUNT + best_action] and q[cell, action] != initial_value:
                values[cell] = q[cell, best_action]
    return policy, values


@kernel
def count_cell_visits(visit_counts: AnyArray) -> AnyArray:
    """Return `visit_counts` summed over actions, with NaN for unvisited cells."""
    visits = np.empty(len(visit_counts) // ACTION_COUNT)
    for cell in range(len(visits)):
        count = 0
        for action in range(ACTION_COUNT):
            count += visit_counts[cell * ACTION_COUNT + action]
        visits[cell] = count if count else np.nan
    return visits


@kernel
def infer_tiles(agent: AgentState, rows: int, columns: int) -> AnyArray:
    """Return the `rows` × `columns` tiles implied by the model of `agent`; newer data wins."""
    tiles = np.full((rows, columns), UNKNOWN_TILE, np.uint8)
    update_steps = np.zeros((rows, columns), np.int64)
    model = agent.model
    for model_row in range(model.row_count[0]):
        outcomes = model.outcomes[model_row]
        pair = np.int64(outcomes[0].pair)
        cell, visit_step = pair // ACTION_COUNT, agent.last_visit_steps[pair]
        outcome_count = min(agent.visit_counts[pair], get_memory_length(model))
        row, column = divmod(cell, columns)
        if visit_step > update_steps[row, column]:
            tiles[row, column], update_steps[row, column] = FLOOR, visit_step
        down, right = DIRECTIONS[pair % ACTION_COUNT]
        row, column = row + down, column + right
        if (
            not (0 <= row < rows and 0 <= column < columns)
            or visit_step <= update_steps[row, column]
        ):
            continue
        move_count = stay_count = terminal_count = reward = 0.0
        for slot, outcome in enumerate(outcomes):
            count = model.counts[model_row, slot] if get_memory_length(model) > 1 else outcome_count
            move_count += count * (outcome.next == row * columns + column)
            stay_count += count * (outcome.next == cell)
            if outcome.next == rows * columns:
                terminal_count, reward = terminal_count + count, reward + count * outcome.reward
        if 2 * max(move_count, stay_count, terminal_count) > outcome_count:
            if 2 * terminal_count > outcome_count:
                tiles[row, column] = GOAL if reward > 0 else HOLE
            else:
                tiles[row, column] = FLOOR if move_count > stay_count else WALL
            update_steps[row, column] = visit_step
    return tiles


def get_trail(agent: AgentState) -> AnyArray:
    """Return the latest cells of the current episode of `agent`, or of one that just ended."""
    counters = agent.counters[0]
    steps = int(counters["steps"])
    has_just_ended = steps > 0 and counters["episode_began"] == steps
    start_step = counters["trail_began"] if has_just_ended else counters["episode_began"]
    departure_cells = agent.trail[
        np.arange(max(start_step, steps - TRAIL_CAPACITY), steps) % TRAIL_CAPACITY
    ]
    return np.append(
        departure_cells, np.int32(counters["arrival"] if has_just_ended else counters["state"])
    )


def add_action_values(
    base: Snapshot, maze: Maze, name: str, q: AnyArray, has_value: AnyArray
) -> Snapshot:
    """Return `base` with table `q` under `name`, and its greedy paths in the compass `maze`.

    State values are shown where `has_value` is true.
    """
    grid, values = Grid.from_maze(maze), np.where(has_value, q.max(axis=1), np.nan)
    shortest_paths = find_shortest_paths(grid)
    return base.replace_fields(
        layers={"Values": values.reshape(maze.shape)} | base.layers,
        action_values={name: q.reshape(*maze.shape, -1)},
        paths=trace_paths(grid, q.argmax(axis=1).astype(np.uint8), shortest_paths.starts),
        shortest_paths=shortest_paths.paths,
    )
