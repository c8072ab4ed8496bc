"""Export of a run's action values, policy and rewards, as `.npz` arrays or as CSV."""

from collections.abc import Iterator, Sequence
from math import prod
from pathlib import Path

import numpy as np

from mazebench.algorithms.base import Snapshot
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.io.csv_writer import write_csv
from mazebench.io.filesystem import check_suffix, write_atomically
from mazebench.training.result import Result
from mazebench.worlds.driving.tasks import (
    CHART_SIZE,
    HIGHWAY_STATE_SHAPE,
    POSITIONS,
    MountainCarTask,
)
from mazebench.worlds.maze import ACTION_NAMES, Maze
from mazebench.worlds.minigrid.view import HEADINGS, Action
from mazebench.worlds.tiles import (
    CODE_COUNT,
    Tile,
    get_tile_codes,
    get_tile_name,
    is_blocking_tile,
    is_terminal_tile,
)
lazy from mazebench.worlds.driving.rollout import get_greedy_action

FILE_TYPES = {".npz": "NumPy arrays", ".csv": "CSV tables"}
NO_ACTION = -1
ROWS_PER_CHUNK = 2**16
Arrays = dict[str, AnyArray]


def write_tables(result: Result, path: Path) -> None:
    """Write the tables of `result` to `path`, in the format that its suffix selects."""
    check_suffix(path, FILE_TYPES, "a run's tables")
    arrays = _collect_arrays(result)
    if path.suffix.lower() == ".csv":
        write_csv(_generate_rows(arrays), path)
    else:
        with write_atomically(path) as file:
            np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def _collect_arrays(result: Result) -> Arrays:
    maze, snapshot = result.maze, result.snapshot
    if not (snapshot.action_values or snapshot.policy or snapshot.driver):
        raise InputError("the run has no table of action values to export")
    axes, (weights, members) = _get_state_axes(maze), zip(*snapshot.weighted_members, strict=True)
    shape = tuple(map(len, axes.values()))
    q, policy = zip(*(_compute_q_and_policy(result, member) for member in members), strict=True)
    arrays = {"q": q[0].reshape(*shape, -1), "policy": policy[0].reshape(shape)}
    arrays |= {"axes": np.array(list(axes)), **axes, "actions": np.array(_get_action_names(maze))}
    if snapshot.members:
        arrays["shares"] = np.array(weights)
        arrays["member_q"] = np.reshape(q, (len(weights), *shape, -1))
        arrays["member_policy"] = np.reshape(policy, (len(weights), *shape))
    cell_tables = {
        "tiles": None if maze.vehicle else maze.tiles,
        "reward": None if maze.has_heading else maze.get_rewards(),
        "learned_reward": result.reward,
    }
    return arrays | {
        name: _map_cells_to_states(table, maze, shape)
        for name, table in cell_tables.items()
        if table is not None
    }


def _get_state_axes(maze: Maze) -> Arrays:
    """Return the values of each state dimension, by name."""
    if isinstance(driving_task := maze.driving_task, MountainCarTask):
        return {"velocity": driving_task.get_observations()[::CHART_SIZE, 1], "position": POSITIONS}
    if driving_task:
        names = "lane", "left_car", "middle_car", "right_car"
        return dict(zip(names, map(np.arange, HIGHWAY_STATE_SHAPE), strict=True))
    axes: Arrays = {"row": np.arange(maze.shape[0]), "column": np.arange(maze.shape[1])}
    return axes | {"heading": np.array(HEADINGS)} if maze.has_heading else axes


def _get_action_names(maze: Maze) -> Sequence[str]:
    if driving_task := maze.driving_task:
        return [action.replace(" ", "_") for action in driving_task.action_names]
    return [action.name.lower() for action in Action] if maze.has_heading else ACTION_NAMES


def _compute_q_and_policy(result: Result, member: Snapshot) -> tuple[AnyArray, AnyArray]:
    """Return the action values and the greedy actions of the policy `member`."""
    if (driving_task := result.maze.driving_task) and member.driver:
        # The policy's 2-D chart is insufficient: on the highway it omits the other lanes.
        q = member.driver.compute_values(driving_task.get_observations(), driving_task)
        return q, np.array([get_greedy_action(action_values) for action_values in q], np.int8)
    q, tiles = result.model_copy(update={"snapshot": member}).q, result.maze.tiles
    policy = np.where(np.isnan(q), -np.inf, q).argmax(-1).astype(np.int8)
    policy[np.isnan(q).all(-1)] = policy[is_blocking_tile(tiles) | is_terminal_tile(tiles)] = (
        NO_ACTION
    )
    return q, policy


def _map_cells_to_states(table: AnyArray, maze: Maze, shape: tuple[int, ...]) -> AnyArray:
    if maze.vehicle:
        return table.ravel()[maze.get_cells(np.arange(prod(shape)))].reshape(shape)
    return np.broadcast_to(np.atleast_3d(table), shape) if maze.has_heading else table


def _generate_rows(arrays: Arrays) -> Iterator[Sequence[object]]:
    """Yield the header, then a row per state; for a mixture, a row per member and state."""
    is_mixture, state_count = "shares" in arrays, arrays["policy"].size
    for member in range(len(arrays["shares"]) if is_mixture else 1):
        for start in range(0, state_count, ROWS_PER_CHUNK):
            state_indices = np.arange(start, min(start + ROWS_PER_CHUNK, state_count))
            columns = _create_columns(arrays, member if is_mixture else None, state_indices)
            if member == start == 0:
                yield list(columns)
            yield from zip(*(column.tolist() for column in columns.values()), strict=True)


def _create_columns(arrays: Arrays, member: int | None, states: AnyArray) -> Arrays:
    q, policy, columns = arrays["q"], arrays["policy"], {}
    if member is not None:
        q, policy = arrays["member_q"][member], arrays["member_policy"][member]
        members = np.full(len(states), member)
        columns = {"member": members, "share": arrays["shares"][members]}
    coordinates, actions = np.unravel_index(states, policy.shape), arrays["actions"].tolist()
    for name, axis_indices in zip(arrays["axes"].tolist(), coordinates, strict=True):
        columns[name] = arrays[name][axis_indices]
    if "tiles" in arrays:
        known_codes = get_tile_codes(*Tile)
        names = np.array(
            [get_tile_name(code) if code in known_codes else "" for code in range(CODE_COUNT)]
        )
        columns["tile"] = names[arrays["tiles"][coordinates]]
    # NO_ACTION (-1) selects the empty string
    columns["policy"] = np.array([*actions, ""])[policy[coordinates]]
    columns |= {
        f"q_{name}": action_values
        for name, action_values in zip(actions, q[coordinates].T, strict=True)
    }
    reward_names = (name for name in ("reward", "learned_reward") if name in arrays)
    return columns | {name: arrays[name][coordinates] for name in reward_names}
