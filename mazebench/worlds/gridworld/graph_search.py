"""Breadth-first search over a maze's moves."""

import numpy as np

from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import ACTION_COUNT

UNREACHED = -1


@kernel
def search_breadth_first(
    moves: AnyArray, sources: AnyArray, blocked: AnyArray
) -> tuple[AnyArray, AnyArray]:
    """Return each cell's distance from the nearest of `sources`, and the action towards it.

    The search follows `moves`, and does not enter cells that are `blocked`.
    """
    distance = np.full(len(moves), UNREACHED, np.int32)
    back_actions = np.zeros(len(moves), np.uint8)
    queue = np.empty(len(moves), np.int32)
    head = tail = 0
    for source in sources:
        if distance[source] == UNREACHED:  # sources may repeat
            distance[source], queue[tail] = 0, source
            tail += 1
    while head < tail:
        cell = queue[head]
        head += 1
        for action in range(ACTION_COUNT):
            neighbour = moves[cell, action]
            if distance[neighbour] == UNREACHED and not blocked[neighbour]:
                distance[neighbour] = distance[cell] + 1
                back_actions[neighbour] = (action + 2) % ACTION_COUNT
                queue[tail] = neighbour
                tail += 1
    return distance, back_actions


def get_reachable_mask(grid: Grid) -> AnyArray:
    """Return whether each cell of `grid` is non-terminal and reachable from a start."""
    distance, _ = search_breadth_first(grid.moves, grid.starts, grid.get_terminal_mask())
    return np.asarray(distance != UNREACHED)
