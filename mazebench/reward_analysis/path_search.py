"""The simple paths of least regret, by branch and bound on Lawler's (1972) partition.

A branch is all paths with a common prefix, whose regret is a lower bound on theirs, so the search
can often prove optimality. With positive rewards this is the longest path problem, and it cannot:
hence the work budget.
"""

import heapq
from typing import NamedTuple

import numpy as np

from mazebench.core.jit import inlined, kernel
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.maze_mdp import MazeMDP
from mazebench.worlds.maze import ACTION_COUNT

BASE_BUDGET, BUDGET_PER_CELL = 60_000, 40  # in cell visits
NONE = -1

NODE_DTYPE = np.dtype([("parent", "i8"), ("cell", "i8"), ("loss", "f8"), ("discount", "f8")])


class _SearchGraph(NamedTuple):
    moves: AnyArray
    is_terminal: AnyArray
    action_gaps: AnyArray
    goal_distance: AnyArray


def find_simple_paths(
    mdp: MazeMDP, gaps: AnyArray, gamma: float, start: int, max_count: int
) -> tuple[list[tuple[int, ...]], bool, bool]:
    """Find up to `max_count` paths from `start` with the least `gaps` discounted by `gamma`.

    Return their cells, whether no other paths exist, and whether they are proven the best.
    """
    graph = _SearchGraph(mdp.grid.moves, mdp.model.is_terminal, gaps, mdp.find_paths_to_goal()[0])
    budget = BASE_BUDGET + BUDGET_PER_CELL * len(gaps) + 100 * max_count
    tree = np.empty(budget + 2 * len(gaps), NODE_DTYPE)
    tree[0] = NONE, start, 0, 1
    # Search for one extra path, to detect whether more exist.
    leaf_nodes, bound = _search_paths(graph, float(gamma), tree, max_count + 1, budget)
    leaves = np.array(leaf_nodes[1:], int)
    kept = leaves[np.argsort(tree["loss"][leaves], kind="stable")[:max_count]]
    is_proven = bound == np.inf or (len(kept) == max_count and tree["loss"][kept[-1]] <= bound)
    paths = [tuple(_trace_to_root(tree, leaf)[::-1]) for leaf in kept]
    return paths, bound == np.inf and len(leaves) <= max_count, bool(is_proven)


@kernel
def _trace_to_root(tree: AnyArray, node: int) -> list[int]:
    cells = []
    while node != NONE:
        cells.append(tree[node].cell)
        node = tree[node].parent
    return cells


@inlined
def _select_unvisited_action(
    graph: _SearchGraph, cell: int, visited: AnyArray, generation: int
) -> int:
    """Return the least-gap action to an unvisited cell; ties go to the one nearest a goal."""
    best_action, min_cost = NONE, (np.inf, 0)
    for action in range(ACTION_COUNT):
        next_cell = graph.moves[cell, action]
        cost = graph.action_gaps[cell, action], np.int64(graph.goal_distance[next_cell])
        if visited[next_cell] != generation and cost < min_cost:
            best_action, min_cost = action, cost  # type: ignore[assignment]
    return best_action


@inlined
def _complete_path(
    graph: _SearchGraph, path: AnyArray, visited: AnyArray, generation: int
) -> tuple[int, int]:
    """Extend `path[0]` depth first to a terminal; return the length and the cell visits."""
    length, visit_count = 1, 0
    while length and not graph.is_terminal[path[length - 1]]:
        cell = path[length - 1]
        visited[cell], visit_count = generation, visit_count + 1
        action = _select_unvisited_action(graph, cell, visited, generation)
        if action == NONE:
            length -= 1
        else:
            path[length], length = graph.moves[cell, action], length + 1
    return length, visit_count


@kernel
def _search_paths(
    graph: _SearchGraph, gamma: float, tree: AnyArray, max_count: int, budget: int
) -> tuple[list[int], float]:
    """Return NONE followed by each path's leaf node, and a lower bound on any other's loss."""
    cell_count = len(graph.moves)
    visited, on_path, path = (
        np.zeros(cell_count, np.int64),
        np.zeros(cell_count, np.int64),
        np.arange(cell_count + 1),
    )
    branches = [(0.0, NONE, tree[0].cell)]  # (prefix loss, parent node, next cell)
    leaves, worst_kept, node_count, generation = [NONE], [-np.inf] * max_count, 0, 0
    while branches and budget > 0 and branches[0][0] < -worst_kept[0]:
        loss, parent, path[0] = heapq.heappop(branches)
        generation, node = generation + 1, parent
        while node != NONE:
            visited[tree[node].cell] = on_path[tree[node].cell] = generation
            node, budget = tree[node].parent, budget - 1
        length, visit_count = _complete_path(graph, path, visited, generation)
        budget -= visit_count + 2 * length
        for index in range(length):
            cell, new_node = path[index], tree[node_count]
            new_node.parent, new_node.cell, new_node.loss, on_path[cell] = (
                parent,
                cell,
                loss,
                generation,
            )
            new_node.discount = gamma * (1.0 if parent == NONE else tree[parent].discount)
            parent, node_count = node_count, node_count + 1
            for action in range(ACTION_COUNT if index < length - 1 else 0):
                next_cell = np.int64(graph.moves[cell, action])
                next_loss = new_node.loss + new_node.discount * graph.action_gaps[cell, action]
                if next_cell == path[index + 1]:
                    loss = next_loss
                elif on_path[next_cell] != generation:
                    heapq.heappush(branches, (next_loss, parent, next_cell))
        if length:
            leaves.append(parent)
            heapq.heappushpop(worst_kept, -loss)
    return leaves, branches[0][0] if branches else np.inf
