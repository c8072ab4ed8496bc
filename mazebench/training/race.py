"""Several runs that advance in lockstep, synchronized by real steps or by backups."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Literal, NamedTuple

import numpy as np

from mazebench.algorithms.base import START_VALUE, Curve, Progress, Snapshot, StopReason
from mazebench.core.errors import InputError
from mazebench.training.result import Result
from mazebench.training.run import SLICE_SECONDS, Run
from mazebench.training.run_config import RunConfig
from mazebench.worlds.maze import MAX_STEPS

MAX_SNAPSHOT_CELLS = 256**2  # in a larger maze, a snapshot per sample would slow the race
Clock = Literal["steps", "backups"]


class LaneStatus(NamedTuple):
    snapshot: Snapshot | None
    curves: dict[str, Curve]  # curves by step are rescaled to the race's clock
    result: Result | None  # once it has stopped
    error_message: str | None


class Lane:
    """One run of a race. An InputError stops only this lane."""

    def __init__(self, run_config: RunConfig, clock: Clock) -> None:
        self._run_config, self._clock = run_config, clock
        self._max_backups_per_step = 1 + int(run_config.settings.get("planning_steps") or 0)
        self._samples = [(0, 0, np.nan)]  # (steps, ticks, value of the start state)
        self._status, self._is_stale = LaneStatus(None, {}, None, None), True
        with self._capture_errors():
            self._run = Run(run_config)

    @property
    def is_finished(self) -> bool:
        return bool(self._status.result or self._status.error_message)

    @contextmanager
    def _capture_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._status = self._status._replace(error_message=str(error))

    def advance_to(self, target_ticks: int) -> bool:
        """Advance for about one slice. Return whether it has reached `target_ticks` or finished."""
        start_time = perf_counter()
        with self._capture_errors():
            while (
                not self.is_finished
                and (remaining := target_ticks - self._get_ticks(self._run.get_progress())) > 0
            ):
                if perf_counter() - start_time > SLICE_SECONDS:
                    return False
                self._advance_run(
                    remaining
                    if self._clock == "steps"
                    else remaining // (2 * self._max_backups_per_step) or 1
                )
        return True

    def _get_ticks(self, progress: Progress) -> int:
        return int(getattr(progress, self._clock))

    def _advance_run(self, steps: int) -> None:
        before, step_count = self._run.get_progress(), self._run.advance(steps)
        after, self._is_stale = self._run.get_progress(), True
        self._max_backups_per_step = max(
            self._max_backups_per_step, (after.backups - before.backups) // (step_count or 1)
        )
        if after.stop:
            result = self._run.get_result()
            self._update_status(result.snapshot, result)

    def record_sample(self) -> None:
        if not self.is_finished:
            is_small = (
                self._run_config.maze.tiles.size <= MAX_SNAPSHOT_CELLS
                and not self._run_config.maze.has_heading
            )
            self._samples.append(
                self._create_sample(self.get_status().snapshot if is_small else None)
            )

    def _create_sample(self, snapshot: Snapshot | None) -> tuple[int, int, float]:
        progress, value = self._run.get_progress(), np.nan
        if snapshot and snapshot.paths and snapshot.action_values:
            value = snapshot.q[divmod(snapshot.paths[0][0], snapshot.tiles.shape[1])].max()
        return progress.steps, self._get_ticks(progress), value

    def _update_status(self, snapshot: Snapshot, result: Result | None) -> None:
        steps, ticks, values = np.array([*self._samples, self._create_sample(snapshot)]).T
        unit, curves = self._clock.removesuffix("s"), {}
        for name, curve in snapshot.curves.items():
            if curve.x_label in ("step", "sweep"):
                reference_x = (
                    None
                    if curve.reference_x is None
                    else np.interp(curve.reference_x, steps, ticks)
                )
                curve = curve.replace_fields(
                    x_label=unit, x=np.interp(curve.x, steps, ticks), reference_x=reference_x
                )
            curves[name] = curve
        if np.isfinite(values[1:]).all():
            curves[START_VALUE] = Curve(x_label=unit, x=ticks[1:], y=values[1:])
        self._status, self._is_stale = LaneStatus(snapshot, curves, result, None), False

    def get_status(self) -> LaneStatus:
        if self._is_stale and not self.is_finished:
            with self._capture_errors():
                self._update_status(self._run.get_snapshot(), None)
        return self._status


class Race:
    """Advances like a Run. Its steps are the ticks of a clock that every lane has reached.

    Each time the clock grows by 10%, every lane records a sample, to be plotted against it.
    """

    def __init__(self, run_configs: Sequence[RunConfig], clock: Clock) -> None:
        self._lanes = [Lane(run_config, clock) for run_config in run_configs]
        self._ticks = self._target_ticks = 0
        self._next_sample_tick = 1

    def advance(self, steps: int = MAX_STEPS, episodes: int = MAX_STEPS) -> int:
        """Advance each lane for about one slice, by at most `steps` ticks.

        Return the ticks gained.
        """
        before = self._ticks
        if self._target_ticks == before:
            self._target_ticks = min(before + steps, self._next_sample_tick)
        if not sum(not lane.advance_to(self._target_ticks) for lane in self._lanes):
            self._ticks = self._target_ticks
        if self._ticks == self._next_sample_tick:
            self._next_sample_tick += max(1, self._next_sample_tick // 10)
            for lane in self._lanes:
                lane.record_sample()
        return self._ticks - before

    def get_progress(self) -> Progress:
        is_finished = all(lane.is_finished for lane in self._lanes)
        return Progress(steps=self._ticks, stop=StopReason.BUDGET if is_finished else None)

    def get_statuses(self) -> list[LaneStatus]:
        return [lane.get_status() for lane in self._lanes]
