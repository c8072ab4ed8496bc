"""A run's learning curves, in bounded memory."""

from math import nan
from typing import NamedTuple, Self

import numpy as np

from mazebench.algorithms.base import Curve
from mazebench.algorithms.tabular.agent_state import Record
from mazebench.core.jit import inlined, kernel
from mazebench.core.values import AnyArray

MAX_BINS = 2**20  # one episode per bin up to this; then adjacent bins are merged
INITIAL_BINS = 2**12
INITIAL_STRIDE = 10
MAX_SAMPLES = 12_000  # 900 for every factor of ten, up to the largest budget

CURSOR_DTYPE = np.dtype(
    [("bin", "i8"), ("bins", "i8"), ("samples", "i8"), ("stride", "i8"), ("next_sample", "i8")]
)
BIN_END_DTYPE = np.dtype([("step", "i8"), ("total_reward", "f8")])
MAX_HISTORY_BYTES = MAX_BINS * BIN_END_DTYPE.itemsize
SAMPLE_DTYPE = np.dtype([("step", "i8"), ("total_reward", "f8"), ("residual", "f8")])


class History(NamedTuple):
    cursor: AnyArray  # one CURSOR_DTYPE record
    bin_ends: AnyArray  # a record of zeros, then a BIN_END_DTYPE record per bin of episodes
    samples: AnyArray

    @classmethod
    def create_empty(cls) -> Self:
        cursor = np.array([(1, 0, 0, INITIAL_STRIDE, INITIAL_STRIDE)], CURSOR_DTYPE)
        return cls(
            cursor, np.zeros(INITIAL_BINS + 1, BIN_END_DTYPE), np.zeros(MAX_SAMPLES, SAMPLE_DTYPE)
        )

    def ensure_capacity(self, episode_count: int) -> Self:
        """Return a history that can hold `episode_count` more episodes.

        The full array is allocated on demand, because zeroing it would slow a short run.
        """
        capacity = len(self.bin_ends) - 1
        if capacity == MAX_BINS or self.cursor["bins"][0] + episode_count <= capacity:
            return self
        bin_ends = np.zeros(MAX_BINS + 1, BIN_END_DTYPE)
        bin_ends[: capacity + 1] = self.bin_ends
        return self._replace(bin_ends=bin_ends)

    def _get_totals(self, field_name: str) -> tuple[AnyArray, int]:
        """Return the cumulative `field_name` after each bin, and the episodes per bin."""
        return self.bin_ends[field_name][: self.cursor["bins"][0] + 1], int(self.cursor["bin"][0])

    def get_episode_steps(self) -> AnyArray:
        totals, bin_size = self._get_totals("step")
        return np.diff(totals) if bin_size == 1 else np.diff(totals) / bin_size

    def get_length_curve(self) -> Curve:
        return Curve.from_episode_totals(*self._get_totals("step"), logarithmic=True)

    def get_return_curve(self) -> Curve:
        return Curve.from_episode_totals(*self._get_totals("total_reward"))

    def get_reward_curve(self) -> Curve:
        samples = self.get_samples()
        return Curve(x_label="step", x=samples["step"].copy(), y=samples["total_reward"].copy())

    def get_samples(self) -> AnyArray:
        return self.samples[: self.cursor["samples"][0]]


@inlined
def record_episode(history: History, counters: Record) -> None:
    """Count a finished episode in `counters`, and add it to `history`."""
    cursor = history.cursor[0]
    counters.episodes += 1
    counters.trail_began, counters.episode_began = counters.episode_began, counters.steps
    if counters.episodes != (cursor.bins + 1) * cursor.bin:
        return
    if cursor.bins < MAX_BINS:
        cursor.bins += 1
        end = history.bin_ends[cursor.bins]
        end.step, end.total_reward = counters.steps, counters.total_reward
    else:
        cursor.bin, cursor.bins = 2 * cursor.bin, MAX_BINS // 2
        for bin_index in range(cursor.bins + 1):
            history.bin_ends[bin_index] = history.bin_ends[2 * bin_index]


@inlined
def record_sample(history: History, counters: Record, residual: float) -> None:
    """Add `counters` and `residual` to the samples of `history`.

    Samples are taken every 10 steps up to 10,000, every 100 up to 100,000, and so on.
    """
    cursor = history.cursor[0]
    sample = history.samples[cursor.samples]
    sample.step, sample.total_reward, sample.residual = (
        counters.steps,
        counters.total_reward,
        residual,
    )
    cursor.samples += 1
    if counters.steps == 1000 * cursor.stride:
        cursor.stride *= 10
    cursor.next_sample += cursor.stride


@kernel
def record_step(history: History, counters: AnyArray, is_episode_done: bool) -> int:
    """Update `history` from `counters` for a Python learner; return the next sample's step."""
    if is_episode_done:
        record_episode(history, counters[0])
    if counters[0].steps == history.cursor[0].next_sample:
        record_sample(history, counters[0], nan)
    return int(history.cursor[0].next_sample)
