"""Combining the demonstrations of several files."""

import heapq
from collections.abc import Sequence
from itertools import chain, groupby

from mazebench.core.errors import InputError
from mazebench.demonstrations.dataset import replay_demonstrations
from mazebench.demonstrations.demonstration import MAX_DEMONSTRATIONS, Demonstration
from mazebench.demonstrations.ranks import RankedDemonstration
from mazebench.worlds.maze import Maze


def merge_demonstrations(
    maze: Maze, groups: Sequence[Sequence[Demonstration]]
) -> tuple[Demonstration, ...]:
    """Concatenate `groups`, keeping each demonstration's name and stage and each group's ranking.

    Ranks are unchanged unless two groups use the same one. Those are separate rankings, which are
    interleaved by return on `maze` and renumbered.
    """
    demonstrations = tuple(chain.from_iterable(groups))
    if len(demonstrations) > MAX_DEMONSTRATIONS:
        raise InputError(
            f"the files have {len(demonstrations):,} demonstrations; "
            f"the limit is {MAX_DEMONSTRATIONS:,}"
        )
    ranks = [
        rank for group in groups for rank in {demonstration.rank for demonstration in group} if rank
    ]
    if len(set(ranks)) == len(ranks):
        return demonstrations
    return _interleave_rankings([replay_demonstrations(maze, group) for group in groups])


def _interleave_rankings(
    rankings: Sequence[list[RankedDemonstration]],
) -> tuple[Demonstration, ...]:
    """Merge `rankings`, each best first. Equal returns in different rankings share a rank."""
    tiers = (
        [(index, list(tier)) for _, tier in groupby(ranking, lambda entry: entry.rank)]
        for index, ranking in enumerate(rankings)
    )
    ranks: dict[RankedDemonstration, int] = {}
    rank, previous_key, tied_indices = 0, None, set[int]()
    for index, tier in heapq.merge(*tiers, key=lambda pair: pair[1][0].sort_key):
        if tier[0].sort_key != previous_key or index in tied_indices:
            rank, previous_key, tied_indices = rank + 1, tier[0].sort_key, set()
        tied_indices.add(index)
        ranks |= dict.fromkeys(tier, rank)
    return tuple(
        entry.demonstration.replace_rank(ranks[entry])
        for ranking in rankings
        for entry in sorted(ranking, key=lambda entry: entry.index)
    )
