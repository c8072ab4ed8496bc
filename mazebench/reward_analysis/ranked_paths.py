"""Paths from one start, ranked by discounted return, assuming no slip."""

from typing import NamedTuple

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.evidence import Evidence, compute_discounts, compute_path_return
from mazebench.reward_analysis.path_search import find_simple_paths
from mazebench.reward_analysis.policy_iteration import solve_mdp
from mazebench.worlds.maze import Cell

MAX_EXHAUSTIVE_CELLS = 16  # free cells
DEFAULT_PATH_COUNT, MAX_PATH_COUNT = 8, 2000


class Path(NamedTuple):
    cells: AnyArray  # the start first
    total: float  # the discounted return
    demonstrations: tuple[int, ...] = ()  # zero-based indices of those that follow it
    loop_start: int | None = None  # if set, the path repeats for ever from this index


class PathRanking(NamedTuple):
    paths: tuple[Path, ...]
    is_complete: bool  # every simple path to a terminal state is listed
    is_proven: bool  # no omitted path is better than one that the search listed

    def get_top_paths(self, count: int) -> list[Path]:
        """Return the best `count` paths, plus every demonstrated one."""
        return [
            path for index, path in enumerate(self.paths) if index < count or path.demonstrations
        ]


def rank_paths(
    evidence: Evidence,
    rewards: AnyArray,
    gamma: float,
    start: Cell | None = None,
    max_count: int | None = None,
) -> PathRanking:
    """Rank the best `max_count` simple paths from `start` to a terminal state.

    Returns use `rewards` and `gamma`. Demonstrations in `evidence` from that start are included.
    """
    mdp = evidence.mdp.remove_slip()
    flat_rewards, start_cell = mdp.flatten_table(rewards), _get_start_cell(evidence, start)
    max_count = (
        (
            MAX_PATH_COUNT
            if len(mdp.model.decision_states) <= MAX_EXHAUSTIVE_CELLS
            else DEFAULT_PATH_COUNT
        )
        if max_count is None
        else max_count
    )
    if not 1 <= max_count <= MAX_PATH_COUNT:
        raise InputError(f"1 to {MAX_PATH_COUNT:,} paths can be listed, not {max_count:,}")
    _, evaluation = solve_mdp(mdp, flat_rewards, gamma)
    gaps = np.where(evaluation.is_optimal, 0, evaluation.action_gaps)
    best_paths, is_complete, is_proven = find_simple_paths(mdp, gaps, gamma, start_cell, max_count)

    def compute_regret(path: Path) -> float:
        """Return the regret, which unlike the return resolves arbitrarily late differences."""
        step_gaps = gaps[path.cells[:-1], mdp.get_path_actions(path.cells)]
        return float(
            np.append(step_gaps, evaluation.values[path.cells[-1]])
            @ compute_discounts(len(step_gaps) + 1, gamma)
        )

    demonstrations_by_path: dict[tuple[int, ...], list[int]] = {}
    for index, episode in enumerate(evidence.demonstrations):
        if episode.cells[0] == start_cell:
            demonstrations_by_path.setdefault(tuple(episode.cells.tolist()), []).append(index)
    for cells in best_paths:
        demonstrations_by_path.setdefault(cells, [])
    paths = [
        Path(
            np.array(cells),
            compute_path_return(np.array(cells), flat_rewards, gamma),
            tuple(indices),
        )
        for cells, indices in demonstrations_by_path.items()
    ]
    paths.sort(key=compute_regret)
    # Keep the returns non-increasing despite rounding error.
    totals = np.minimum.accumulate([path.total for path in paths]).tolist()
    ranked = (path._replace(total=total) for path, total in zip(paths, totals, strict=True))
    return PathRanking(tuple(ranked), is_complete, is_proven)


def _get_start_cell(evidence: Evidence, start: Cell | None) -> int:
    if start is not None:
        return evidence.mdp.get_start_index(start)
    if evidence.demonstrations:
        return int(evidence.demonstrations[0].cells[0])
    if not len(evidence.mdp.grid.starts):
        raise InputError("the maze has no start")
    return int(evidence.mdp.grid.starts[0])
