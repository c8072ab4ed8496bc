"""Ranks of demonstrations, from explicit ranks and from their returns in a maze."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from mazebench.demonstrations.demonstration import Demonstration
from mazebench.demonstrations.replayer import Replayer
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

ReplayFunction = Callable[[Demonstration], tuple[Trajectory, float] | None]


@dataclass(eq=False, slots=True)
class RankedDemonstration:
    """One demonstration, replayed in one maze."""

    index: int  # in the stored list of demonstrations
    demonstration: Demonstration
    episode: Trajectory | None  # None if it no longer replays
    total_reward: float
    rank: int | None
    is_partial: bool = False  # an unfinished drive, whose return is not comparable

    @property
    def sort_key(self) -> tuple[bool, float, int]:
        """Sorts best first: higher return, then fewer actions."""
        return self.is_partial, -round(self.total_reward, 9), len(self.demonstration.actions)


def rank_demonstrations(
    maze: Maze, demonstrations: Sequence[Demonstration], replay: ReplayFunction | None = None
) -> list[RankedDemonstration]:
    """Return the entries of `demonstrations` in `maze`, best first, with dense ranks from 1.

    Each one without an explicit rank goes above the first ranked one that it outperforms, or last
    if `replay` rejects it.
    """
    replay = replay or Replayer(maze).replay
    entries = [_create_entry(maze, replay, *indexed) for indexed in enumerate(demonstrations)]
    sort_keys: dict[RankedDemonstration, tuple[float, ...]] = {
        entry: (entry.rank, 1) for entry in entries if entry.rank
    }
    if unranked := [entry for entry in entries if entry.episode and not entry.rank]:
        ranked_entries = sorted(
            (entry for entry in sort_keys if entry.episode), key=sort_keys.__getitem__
        )
        cumulative_worst = list(accumulate((entry.sort_key for entry in ranked_entries), max))
        ranks = [*(sort_keys[entry][0] for entry in ranked_entries), np.inf]
        for entry in unranked:
            sort_key = entry.sort_key
            sort_keys[entry] = ranks[bisect_right(cumulative_worst, sort_key)], 0, *sort_key
    ranked = _compute_dense_ranks(sort_keys)
    for entry, dense_rank in ranked.items():
        entry.rank = dense_rank
    return [*ranked, *(entry for entry in entries if entry not in sort_keys)]


def _create_entry(
    maze: Maze, replay: ReplayFunction, index: int, demonstration: Demonstration
) -> RankedDemonstration:
    episode, total_reward = replay(demonstration) or (None, np.nan)
    is_partial = bool(maze.vehicle and episode and episode.outcome is EpisodeOutcome.UNFINISHED)
    return RankedDemonstration(
        index, demonstration, episode, total_reward, demonstration.rank, is_partial
    )


def apply_rank_changes(
    entries: Sequence[RankedDemonstration], new_ranks: Mapping[RankedDemonstration, float]
) -> tuple[Demonstration, ...]:
    """Return the demonstrations of `entries`, all ranked, after applying `new_ranks`.

    An integer rank ties with that rank; a half-integer goes between two ranks.
    """
    ranks = _compute_dense_ranks(
        {entry: new_ranks.get(entry, entry.rank or len(entries) + 1) for entry in entries}
    )
    stored_order = sorted(entries, key=lambda entry: entry.index)
    return tuple(entry.demonstration.replace_rank(ranks[entry]) for entry in stored_order)


def _compute_dense_ranks(
    sort_keys: Mapping[RankedDemonstration, Any],
) -> dict[RankedDemonstration, int]:
    """Return ranks 1, 2, … in ascending order of `sort_keys`."""
    ranks = {sort_key: rank for rank, sort_key in enumerate(sorted(set(sort_keys.values())), 1)}
    return {
        entry: ranks[sort_keys[entry]] for entry in sorted(sort_keys, key=sort_keys.__getitem__)
    }
