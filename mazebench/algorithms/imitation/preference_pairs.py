"""The pairwise comparisons, from a ranking and preferences, that a reward is fitted to."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.core.values import AnyArray
from mazebench.worlds.trajectory import Trajectory

MAX_PAIRS = 4096


class PreferencePairs(NamedTuple):
    episodes: list[Trajectory]
    better: AnyArray
    worse: AnyArray
    labels: AnyArray  # probability that `better` is preferred: 1, or 0.5 for a tie
    weights: AnyArray

    @classmethod
    def from_ranking(
        cls,
        episodes: Sequence[Trajectory],
        ranks: Sequence[int],
        preferences: Sequence[tuple[Trajectory, Trajectory, bool]],
        settings: TRexSettings,
        rng: np.random.Generator,
    ) -> Self:
        """Build pairs from `episodes` (best first), their `ranks`, and `preferences`.

        Each preference has the weight of one ranked episode. `rng` samples pairs beyond MAX_PAIRS
        and applies any label noise in `settings`.
        """
        count = len(episodes)
        if count * (count - 1) // 2 <= MAX_PAIRS:
            better, worse = np.triu_indices(count, 1)
        else:
            better, worse = np.sort(rng.integers(count, size=(2, MAX_PAIRS)), axis=0)
        ties = np.take(ranks, better) == np.take(ranks, worse)
        weights = np.r_[np.ones(len(better)), np.full(len(preferences), 2 * len(better) / count)]

        preference_indices = count + 2 * np.arange(len(preferences))
        pairs = cls(
            episodes=[
                *episodes,
                *(episode for preference in preferences for episode in preference[:2]),
            ],
            better=np.r_[better, preference_indices],
            worse=np.r_[worse, preference_indices + 1],
            labels=np.where(np.r_[ties, [tie for *_, tie in preferences]], 0.5, 1),
            weights=weights / weights.sum(),
        )
        return pairs._corrupt_labels(count, settings, rng)

    def _corrupt_labels(
        self, ranked_count: int, settings: TRexSettings, rng: np.random.Generator
    ) -> Self:
        """Shuffle or flip pairs per `settings`. The first `ranked_count` episodes are ranked."""
        episodes, is_flipped = (
            list(self.episodes),
            np.full(len(self.labels), settings.ranks == "reversed"),
        )
        if settings.ranks == "shuffled":
            order = rng.permutation(ranked_count)
            order = np.roll(order, 1) if (order == range(ranked_count)).all() else order
            episodes[:ranked_count] = [episodes[index] for index in order]
            is_preference = self.better >= ranked_count
            is_flipped[is_preference] = rng.random(is_preference.sum()) < 0.5
        strict = np.flatnonzero(self.labels == 1)
        is_flipped[rng.choice(strict, round(settings.wrong_pairs * len(strict)), False)] ^= True
        better, worse = np.where(is_flipped, [self.worse, self.better], [self.better, self.worse])
        return self._replace(episodes=episodes, better=better, worse=worse)

    def has_strict_preference(self) -> bool:
        """Return whether any episode is ranked above one that differs from it."""
        is_strict = self.labels == 1
        return any(
            not _are_identical(self.episodes[better], self.episodes[worse])
            for better, worse in zip(self.better[is_strict], self.worse[is_strict], strict=True)
        )

    def compute_win_rates(self, groups: AnyArray) -> AnyArray:
        """Return each group's weighted win rate against other groups; `groups` is per episode."""
        first, second, group_count = groups[self.better], groups[self.worse], groups.max() + 1
        weights = self.weights * (first != second)
        wins = np.bincount(first, weights * self.labels, group_count)
        wins += np.bincount(second, weights * (1 - self.labels), group_count)
        totals = np.bincount(first, weights, group_count) + np.bincount(
            second, weights, group_count
        )
        return np.asarray(wins / np.maximum(totals, 1e-12))

    def compute_accuracy(self, returns: AnyArray) -> float:
        """Return the fraction of strict pairs that `returns` orders correctly; NaN if none."""
        is_strict = self.labels == 1
        margins = returns[self.better[is_strict]] - returns[self.worse[is_strict]]
        return float(np.mean(margins > 0)) if is_strict.any() else np.nan


def _are_identical(first: Trajectory, second: Trajectory) -> bool:
    return (
        first.outcome is second.outcome
        and np.array_equal(first.actions, second.actions)
        and np.array_equal(first.cells, second.cells)
    )
