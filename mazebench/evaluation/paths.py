"""Shortest paths, cheapest paths and the paths of a policy, all without slip."""

import heapq
from dataclasses import dataclass

import numpy as np

from mazebench.core.jit import kernel, to_index
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import GOAL, Grid, is_terminal_cell
from mazebench.worlds.gridworld.graph_search import UNREACHED, search_breadth_first
from mazebench.worlds.maze import ACTION_COUNT

MAX_TRACED_STARTS = 32


@dataclass(frozen=True, eq=False)
class ShortestPaths:
    """The shortest path from each start to a goal."""

    starts: AnyArray  # nearest first; those that cannot reach a goal last
    lengths: AnyArray  # for the starts that can reach a goal
    policy: AnyArray
    paths: tuple[AnyArray, ...]  # cells, for the first MAX_TRACED_STARTS of those

    @property
    def length(self) -> int | None:
        """The path length from the start that is nearest to a goal."""
        return int(self.lengths[0]) if len(self.lengths) else None

    @property
    def unreachable_count(self) -> int:
        """The number of starts that cannot reach a goal."""
        return len(self.starts) - len(self.lengths)


def find_shortest_paths(grid: Grid) -> ShortestPaths:
    """Return the shortest paths from the starts of `grid` to its goals."""
    distance, policy = search_breadth_first(
        grid.moves, np.flatnonzero(grid.tiles == GOAL), grid.get_terminal_mask()
    )
    lengths = distance[grid.starts]
    order = np.lexsort((lengths, lengths == UNREACHED))
    starts, lengths = grid.starts[order], lengths[order]
    lengths = lengths[lengths != UNREACHED]
    return ShortestPaths(starts, lengths, policy, trace_paths(grid, policy, starts[: len(lengths)]))


def trace_paths(grid: Grid, policy: AnyArray, starts: AnyArray) -> tuple[AnyArray, ...]:
    """Return the paths of `policy` in `grid` from the first MAX_TRACED_STARTS of `starts`."""
    return tuple(trace_path(grid, policy, start) for start in starts[:MAX_TRACED_STARTS])


@kernel
def trace_path(grid: Grid, policy: AnyArray, start: int) -> AnyArray:
    """Return the cells of `policy` in `grid` from `start`, until it terminates or repeats one."""
    is_visited = np.zeros(len(policy), np.bool_)
    cells = np.empty(len(policy), np.int32)
    cell, length = to_index(start), 0
    while not is_visited[cell]:
        is_visited[cell], cells[length] = True, cell
        length += 1
        if not is_terminal_cell(grid, cell):
            cell = to_index(grid.moves[cell, policy[cell]])
    return cells[:length].copy()


@kernel
def find_cheapest_paths(
    grid: Grid, costs: AnyArray, targets: AnyArray, target_costs: AnyArray
) -> tuple[AnyArray, AnyArray]:
    """Return each cell's least cost to one of `targets`, and the policy (Dijkstra, 1959).

    Entering a cell of `grid` costs `costs[cell]`, which is non-negative; entering a target costs
    its entry in `target_costs`.
    """
    path_costs = np.full(len(costs), np.inf)
    policy = np.zeros(len(costs), np.uint8)
    frontier = [
        (target_costs[position], np.int64(targets[position])) for position in range(len(targets))
    ]
    heapq.heapify(frontier)
    while frontier:
        entry_cost, cell = heapq.heappop(frontier)
        for action in range(ACTION_COUNT):
            predecessor = np.int64(grid.moves[cell, action])
            # Cells are popped in order of entry cost, so the first cost assigned is minimal.
            if path_costs[predecessor] == np.inf and not is_terminal_cell(
                grid, to_index(predecessor)
            ):
                path_costs[predecessor], policy[predecessor] = (
                    entry_cost,
                    (action + 2) % ACTION_COUNT,
                )
                heapq.heappush(frontier, (entry_cost + costs[predecessor], predecessor))
    return path_costs, policy
