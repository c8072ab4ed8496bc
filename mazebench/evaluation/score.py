"""A policy's performance under the true reward."""

from collections.abc import Iterable
from statistics import fmean
from typing import Self

import numpy as np

from mazebench.core.values import AnyArray, Value


class Score(Value):
    mean_return: float
    success_rate: float
    collision_rate: float  # any failed termination: collision, lava, hole or failed mission
    time_out_rate: float

    @classmethod
    def from_episodes(cls, returns: AnyArray, is_success: AnyArray, terminated: AnyArray) -> Self:
        """Return the score of episodes with these `returns`, `is_success` and `terminated`
        flags.
        """
        return cls(
            mean_return=round(fmean(returns), 10) + 0.0,
            success_rate=float(np.mean(is_success)),
            collision_rate=float(np.mean(terminated & ~is_success)),
            time_out_rate=float(np.mean(~terminated)),
        )

    @classmethod
    def from_mixture(cls, parts: Iterable[tuple[float, Self]]) -> Self:
        """Return the weighted mean of `parts`, each (weight, score)."""
        total = np.sum(
            [np.multiply(weight, list(dict(score).values())) for weight, score in parts], 0
        )
        return cls(**dict(zip(cls.model_fields, total.round(10).tolist(), strict=True)))
