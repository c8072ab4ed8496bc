"""Queries that best distinguish the remaining rewards. Paths assume no slip."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.evaluation.paths import trace_path
from mazebench.reward_analysis.evidence import compute_return_margin
from mazebench.reward_analysis.maze_mdp import MazeMDP
from mazebench.reward_analysis.path_search import find_simple_paths
from mazebench.reward_analysis.policy_iteration import solve_mdp
from mazebench.worlds.gridworld.engine import GOAL, HOLE
from mazebench.worlds.gridworld.graph_search import UNREACHED
from mazebench.worlds.maze import ACTION_COUNT, Cell, Maze
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

MAX_STARTS, PATHS_PER_REWARD, MAX_ROUTES = 3, 4, 48  # limits of the search for a pair


class StartQuery(NamedTuple):
    """A start, with counts of ordered reward pairs where one's optimal play excludes the other."""

    cell: Cell
    certain_count: int  # under any tie-breaking
    possible_count: int


class PairQuery(NamedTuple):
    first: Trajectory
    second: Trajectory
    votes: tuple[int, ...]  # by reward: 1 for the first, -1 for the second, 0 for a tie


def find_best_start(maze: Maze, rewards: Sequence[AnyArray], gamma: float) -> StartQuery | None:
    """Return the start in `maze` that best distinguishes `rewards` at `gamma`.

    Return None if they have the same optimal actions everywhere.
    """
    mdp = MazeMDP.from_maze(maze)
    cells, certain, possible = _rank_starts(
        mdp, [mdp.flatten_table(table) for table in rewards], gamma
    )
    for cell in cells[:1].tolist():
        return StartQuery(divmod(cell, maze.shape[1]), int(certain[cell]), int(possible[cell]))
    return None


def find_best_pair(
    maze: Maze, rewards: Sequence[AnyArray], gamma: float, start: Cell | None = None
) -> PairQuery | None:
    """Return the two paths in `maze` on which `rewards` disagree most at `gamma`, or None.

    Searches up to MAX_ROUTES paths from `start`, or by default from each of a few starts.
    """
    mdp = MazeMDP.from_maze(maze).remove_slip()
    flat_rewards = np.array([mdp.flatten_table(table) for table in rewards])
    if len(flat_rewards) < 2:
        return None
    if start is None:
        ranked_starts = _rank_starts(mdp, list(flat_rewards), gamma)[0]
        starts = [*mdp.grid.starts[:MAX_STARTS].tolist(), *ranked_starts[:MAX_STARTS].tolist()]
    else:
        starts = [mdp.get_start_index(start)]
    gaps = [
        np.where(evaluation.is_optimal, 0, evaluation.action_gaps)
        for _, evaluation in (solve_mdp(mdp, table, gamma) for table in flat_rewards)
    ]
    best_score, query = (0, 0, 0), None
    for cell in dict.fromkeys(starts):
        routes = list(dict.fromkeys(_generate_routes(mdp, flat_rewards, gaps, gamma, cell)))[
            :MAX_ROUTES
        ]
        for first, second in combinations(map(np.array, routes), 2):
            margins, tolerance = compute_return_margin(first, second, flat_rewards, gamma)
            votes = np.sign(margins).astype(int) * (np.abs(margins) > tolerance)
            disagreement = int(np.abs(votes[:, None] - votes).sum())
            score = disagreement, -max(len(first), len(second)), -len(first) - len(second)
            if score > best_score:
                episodes = _create_trajectory(mdp, first), _create_trajectory(mdp, second)
                best_score, query = score, PairQuery(*episodes, tuple(votes.tolist()))
    return query


def _rank_starts(
    mdp: MazeMDP, rewards: list[AnyArray], gamma: float
) -> tuple[AnyArray, AnyArray, AnyArray]:
    """Return the informative starts, best first and then nearest a goal, and their counts."""
    optimal_masks = [solve_mdp(mdp, table, gamma)[1].is_optimal for table in rewards]
    moves, free = mdp.grid.moves, mdp.model.decision_states
    certain, possible = np.zeros((2, len(moves)), int)
    for optimal, other_optimal in permutations(optimal_masks, 2):
        certain += _find_diverging_states(moves, free, optimal, other_optimal, True)
        possible += _find_diverging_states(moves, free, optimal, other_optimal, False)
    distance = mdp.find_paths_to_goal()[0]
    order = np.lexsort((distance, distance == UNREACHED, -possible, -certain))
    return order[possible[order] > 0], certain, possible


@kernel
def _find_diverging_states(
    moves: AnyArray, free: AnyArray, optimal: AnyArray, other_optimal: AnyArray, is_certain: bool
) -> AnyArray:
    """Return the mask of states from which `optimal` play can leave `other_optimal`.

    With `is_certain`, it must do so under any tie-breaking.
    """
    diverges, stack = np.zeros(len(moves), np.bool_), list(free)
    is_free = diverges.copy()
    for cell in free:
        is_free[cell] = True
    while stack:
        cell, action_count, diverging_count = stack.pop(), 0, 0
        for action in range(ACTION_COUNT):
            if optimal[cell, action]:
                action_count += 1
                diverging_count += not other_optimal[cell, action] or diverges[moves[cell, action]]
        if (
            is_free[cell]
            and not diverges[cell]
            and diverging_count >= (action_count if is_certain else 1)
        ):
            diverges[cell] = True
            for neighbour in moves[cell]:
                stack.append(np.int64(neighbour))
    return diverges


def _generate_routes(
    mdp: MazeMDP, rewards: AnyArray, gaps: list[AnyArray], gamma: float, start: int
) -> Iterator[tuple[int, ...]]:
    """Yield the best paths, and detours via neighbours and where the rewards differ most."""
    path_lists = [
        find_simple_paths(mdp, action_gaps, gamma, start, PATHS_PER_REWARD)[0]
        for action_gaps in gaps
    ]
    yield from (path for paths in path_lists for path in paths[:1])
    can_reach_goal = mdp.find_paths_to_goal()[0][start] != UNREACHED
    exits = np.flatnonzero(mdp.grid.tiles == GOAL if can_reach_goal else mdp.model.is_terminal)
    exit_paths = mdp.find_paths_to(exits)
    is_reachable = mdp.find_paths_to(np.array([start]))[0] != UNREACHED
    scaled = rewards / np.abs(rewards).max(axis=1, keepdims=True).clip(1e-300)
    outlier_cells = np.where(is_reachable, np.abs(scaled - scaled.mean(axis=0)), -1).argmax(axis=1)
    for cell in dict.fromkeys([*mdp.grid.moves[start].tolist(), *outlier_cells.tolist()]):
        outbound = _follow_shortest_path(mdp, mdp.find_paths_to(np.array([cell])), start)
        outbound += [start] * (cell == start and start in mdp.grid.moves[start])
        yield (*outbound, *_follow_shortest_path(mdp, exit_paths, cell)[1:])
    yield from (path for paths in path_lists for path in paths[1:])


def _follow_shortest_path(
    mdp: MazeMDP, shortest_paths: tuple[AnyArray, AnyArray], start: int
) -> list[int]:
    distance, policy = shortest_paths
    return list(trace_path(mdp.grid, policy, start)[: max(distance[start], 0) + 1].tolist())


def _create_trajectory(mdp: MazeMDP, cells: AnyArray) -> Trajectory:
    outcome = {GOAL: EpisodeOutcome.GOAL, HOLE: EpisodeOutcome.HOLE}.get(mdp.grid.tiles[cells[-1]])
    return Trajectory(
        mdp.get_path_actions(cells), cells.astype(np.int32), outcome or EpisodeOutcome.UNFINISHED
    )
