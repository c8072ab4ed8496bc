"""The measures and curves that a study records for each run."""

from collections.abc import Collection
from math import nan
from typing import NamedTuple

import numpy as np

from mazebench.algorithms.base import CUMULATIVE_REWARD, Curve, get_log_spaced_counts
from mazebench.core.formatting import slugify
from mazebench.training.result import Result
from mazebench.worlds.driving.tasks import DRIVING_METRICS
lazy from mazebench.training.optimality import is_optimal
lazy from mazebench.training.recovery_metrics import compute_recovery_metrics

DENSE_POINT_COUNT = 128  # this many initial points of a curve are not downsampled


class Measure(NamedTuple):
    label: str
    is_binary: bool = False  # whether each run's value is 0 or 1
    is_logarithmic: bool = False
    bounds: tuple[float, float] | None = None
    is_optional: bool = False  # whether tables omit it if no run has it


MEASURES = {
    "mean_return": Measure("Return"),
    "optimal": Measure("Ends on the optimum", is_binary=True, bounds=(0, 1)),
    "success_rate": Measure("Success rate", bounds=(0, 1)),
    "collision_rate": Measure("Collision rate", bounds=(0, 1)),
    "converged": Measure("Converged", is_binary=True, bounds=(0, 1)),
    "episodes_to_convergence": Measure("Episodes to convergence", is_logarithmic=True),
    "steps_to_convergence": Measure("Steps to convergence", is_logarithmic=True),
    "backups_to_convergence": Measure("Backups to convergence", is_logarithmic=True),
    "episodes": Measure("Episodes", is_logarithmic=True),
    "steps": Measure("Steps", is_logarithmic=True),
    "backups": Measure("Backups", is_logarithmic=True),
    "training_reward": Measure("Reward while learning"),
    "path_length": Measure("Path length"),
    "agreement": Measure("Agreement", bounds=(0, 1), is_optional=True),
    "value_share": Measure("Share of the expert's value", is_optional=True),
    "reward_peak": Measure(
        "Reward peaks where the true one does", True, bounds=(0, 1), is_optional=True
    ),
    "skill_order": Measure("Rank correlation of skills", bounds=(-1, 1), is_optional=True),
    "own_style": Measure("Closest to its own driver", True, bounds=(0, 1), is_optional=True),
    **{
        name: Measure(label, bounds=(0, 1), is_optional=True)
        for name, label in DRIVING_METRICS.items()
    },
    "memory_bytes": Measure("Memory (bytes)", is_logarithmic=True),
    "seconds": Measure("Seconds", is_logarithmic=True),
}
CONVERGENCE_MEASURES = "episodes_to_convergence", "steps_to_convergence", "backups_to_convergence"
COST_MEASURES = ("seconds", "memory_bytes")


class Trace(NamedTuple):
    """A downsampled curve."""

    x_label: str
    is_logarithmic: bool
    points: bytes  # float64: every x, then every y


class RunRecord(NamedTuple):
    condition_index: int
    seed: int
    metrics: tuple[float, ...] = ()  # in the order of MEASURES; NaN where a run has none
    traces: tuple[tuple[str, Trace], ...] = ()
    error_message: str | None = None


def compute_metrics(result: Result, memory_bytes: int) -> tuple[float, ...]:
    """Return the value of each of MEASURES for `result` and `memory_bytes`; NaN if undefined."""
    rewards = result.snapshot.curves.get(CUMULATIVE_REWARD)
    derived = {name: None for name, measure in MEASURES.items() if measure.is_optional} | {
        **result.snapshot.measures,
        **compute_recovery_metrics(result),
        "optimal": is_optimal(result),
        "memory_bytes": memory_bytes,
        "training_reward": rewards.y[-1] if rewards and len(rewards.y) else None,
        "path_length": result.path_length if result.recipe.maze.has_one_path else None,
    }
    for counter in ("episodes", "steps", "backups"):
        derived[f"{counter}_to_convergence"] = (
            getattr(result, counter) if result.converged else None
        )
    values = (derived[name] if name in derived else getattr(result, name) for name in MEASURES)
    return tuple(nan if value is None else float(value) for value in values)


def extract_traces(result: Result, names: Collection[str] | None) -> tuple[tuple[str, Trace], ...]:
    """Return the non-empty curves of `result` that are in `names` (None for all), downsampled."""
    curves = result.snapshot.curves.items()
    requested = (
        (name, curve)
        for name, curve in curves
        if names is None or slugify(name) in map(slugify, names)
    )
    return tuple((name, _downsample_curve(curve)) for name, curve in requested if len(curve.x))


def _downsample_curve(curve: Curve) -> Trace:
    """All runs keep the same indices, so that a mean over runs uses measured points."""
    indices = np.union1d(get_log_spaced_counts(len(curve.x), DENSE_POINT_COUNT), len(curve.x)) - 1
    points = np.array([curve.x[indices], curve.y[indices]], float)
    return Trace(curve.x_label, curve.logarithmic, points.tobytes())
