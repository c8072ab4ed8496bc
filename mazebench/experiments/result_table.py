"""A study's results so far, in memory. No query depends on the order in which they arrived."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from mazebench.core.formatting import slugify
from mazebench.core.values import AnyArray
from mazebench.experiments.measures import (
    CONVERGENCE_MEASURES,
    COST_MEASURES,
    MEASURES,
    RunRecord,
    Trace,
)
from mazebench.experiments.plan import Plan
from mazebench.experiments.statistics import Estimate, estimate_mean

DEFAULT_MEASURES = (
    "mean_return",
    "optimal",
    "success_rate",
    "collision_rate",
    "training_reward",
    "converged",
)
NOT_CONVERGED_VALUE = 1e300


class CurveBand(NamedTuple):
    """A curve's mean over runs, up to the end of the shortest run."""

    x_label: str
    is_logarithmic: bool
    x: AnyArray
    y: Estimate


class ResultTable:
    def __init__(self, plan: Plan, file_notes: Sequence[str] = ()) -> None:
        """`file_notes` is not copied, so it may grow while the report is written."""
        self.plan, self._file_notes = plan, file_notes
        shape = len(plan.conditions), len(plan.study.seeds)
        self._seed_indices = {seed: index for index, seed in enumerate(plan.study.seeds)}
        self.metrics = np.full((*shape, len(MEASURES)), np.nan)
        self.is_finished = np.zeros(shape, bool)
        self.errors: dict[tuple[int, int], str] = {}  # by condition index and seed
        self._traces: dict[str, AnyArray] = {}  # by name: conditions × seeds of Trace or None
        self._first_occurrences: dict[str, tuple[int, int, int]] = {}

    def add_records(self, records: Iterable[RunRecord]) -> None:
        for record in records:
            run_index = record.condition_index, self._seed_indices[record.seed]
            if record.error_message:
                self.errors[record.condition_index, record.seed] = record.error_message
                continue
            self.metrics[run_index], self.is_finished[run_index] = record.metrics, True
            for trace_index, (name, trace) in enumerate(record.traces):
                self._first_occurrences[name] = min(
                    self._first_occurrences.get(name, (*run_index, trace_index)),
                    (*run_index, trace_index),
                )
                if name not in self._traces:
                    self._traces[name] = np.empty(self.is_finished.shape, object)
                self._traces[name][run_index] = trace

    def create_snapshot(self) -> Self:
        """Return a copy that another thread may read."""
        snapshot = copy(self)
        snapshot.metrics, snapshot.is_finished = self.metrics.copy(), self.is_finished.copy()
        snapshot.errors, snapshot._traces = (
            dict(self.errors),
            {name: traces.copy() for name, traces in self._traces.items()},
        )
        snapshot._first_occurrences = dict(self._first_occurrences)
        return snapshot

    @property
    def completed_count(self) -> int:
        return int(self.is_finished.sum()) + len(self.errors)

    def get_pending_tasks(self) -> list[tuple[int, int]]:
        """Return the unfinished (condition index, seed) pairs, by seed so conditions fill
        evenly.
        """
        seeds = self.plan.study.seeds
        return [
            (condition_index, seeds[seed_index])
            for seed_index, condition_index in np.argwhere(~self.is_finished.T).tolist()
        ]

    def get_values(self, measure: str) -> AnyArray:
        """Return `measure` as a conditions × seeds array, with NaN for missing values."""
        return self.metrics[..., list(MEASURES).index(measure)]

    def get_rank_values(self, measure: str) -> AnyArray:
        """Return `measure` for rank tests, where a run that never converged ranks as slowest."""
        values = self.get_values(measure)
        is_unconverged = np.isnan(values) & self.is_finished & (measure in CONVERGENCE_MEASURES)
        return np.where(is_unconverged, NOT_CONVERGED_VALUE, values)

    def estimate_measure(self, measure: str) -> Estimate:
        """Return the mean and confidence interval of `measure`, per condition."""
        definition = MEASURES[measure]
        result, bounds = (
            estimate_mean(self.get_values(measure), definition.is_binary),
            definition.bounds or (-np.inf, np.inf),
        )
        return result._replace(low=result.low.clip(*bounds), high=result.high.clip(*bounds))

    @property
    def reported_measures(self) -> list[str]:
        """The measures that are plotted and tested: the study's, or the informative defaults."""
        if requested := self.plan.study.measures:
            return list(dict.fromkeys(requested))
        converged_count = np.nansum(self.get_values("converged"))
        defaults = [
            *DEFAULT_MEASURES,
            *(CONVERGENCE_MEASURES if converged_count else ("episodes", "steps", "backups")),
        ]
        varying = (
            name
            for name in defaults[2:]
            if len(np.unique(self.get_values(name)[self.is_finished])) > 1
        )
        return [*defaults[:2], *varying]

    @property
    def exported_measures(self) -> list[str]:
        """The measures in the CSV and JSON tables."""
        return [
            name
            for name, measure in MEASURES.items()
            if not (measure.is_optional and np.isnan(self.get_values(name)).all())
        ]

    @property
    def summary_measures(self) -> list[str]:
        return list(dict.fromkeys([*self.reported_measures, *COST_MEASURES]))

    @property
    def curve_names(self) -> list[str]:
        """The curve names, ordered by the first run that has each."""
        return sorted(self._first_occurrences, key=self._first_occurrences.__getitem__)

    @property
    def notes(self) -> list[str]:
        requested = self.plan.study.curves if self.completed_count == self.plan.run_count else None
        missing = (
            name for name in requested or () if slugify(name) not in map(slugify, self.curve_names)
        )
        notes = [*self.plan.notes, *(f'No run has a curve called "{name}".' for name in missing)]
        is_heading = [condition.run_config.maze.has_heading for condition in self.plan.conditions]
        if set(self.reported_measures) & set(CONVERGENCE_MEASURES) and np.nansum(
            self.get_values("converged")[is_heading]
        ):
            notes.append("In a heading world, convergence is checked at steps 15% apart.")
        return [*notes, *self._file_notes]

    def group_failures(self) -> list[tuple[str, str]]:
        """Return a (description of the runs, error message) pair for each distinct error."""
        runs = defaultdict(list)
        for run, error_message in sorted(self.errors.items()):
            runs[error_message].append(run)
        failures = []
        for error_message, ((index, seed), *other_runs) in runs.items():
            first_run = (
                f"{self.plan.conditions[index].format_title(self.plan.factors)}, seed {seed}"
            )
            failures.append(
                (first_run + f", and {len(other_runs):,} more" * bool(other_runs), error_message)
            )
        return failures

    def sample_curve(
        self, curve: str, condition_index: int, x_values: AnyArray | None = None
    ) -> tuple[Trace, AnyArray, AnyArray] | None:
        """Return the first trace, x, and `curve` as points × runs; None if no run has it.

        The runs are those of `condition_index`. `x_values` defaults to the x of the shortest run.
        Values past the end of a run are NaN.
        """
        traces = (
            list(filter(None, self._traces[curve][condition_index]))
            if curve in self._traces
            else []
        )
        if not traces:
            return None
        lines = [np.frombuffer(trace.points).reshape(2, -1) for trace in traces]
        x = min((line[0] for line in lines), key=lambda x: x[-1]) if x_values is None else x_values
        return (
            traces[0],
            x,
            np.column_stack([np.interp(x, line[0], line[1], right=np.nan) for line in lines]),
        )

    def compute_band(self, curve: str, condition_index: int) -> CurveBand | None:
        """Return the mean and interval of `curve` for `condition_index`, or None if no run has
        it.
        """
        if not (samples := self.sample_curve(curve, condition_index)):
            return None
        trace, x, values = samples
        return CurveBand(trace.x_label, trace.is_logarithmic, x, estimate_mean(values))
