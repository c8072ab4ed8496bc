"""Snapshot layers that project a driving policy onto its task's grid."""

import numpy as np

from mazebench.algorithms.base import Snapshot
from mazebench.core.values import AnyArray
from mazebench.evaluation.vehicle_score import DrivingEvaluation
from mazebench.policies.driving_policy import DrivingPolicy
from mazebench.worlds.driving.tasks import LEFT, RIGHT, STRAIGHT, DrivingTask

POLICY_LAYER = "Policy (left to right)"


def average_by_cell(cells: AnyArray, values: AnyArray, shape: tuple[int, ...]) -> AnyArray:
    """Return the mean of `values` grouped by `cells`, in `shape`; NaN for empty cells."""
    size = shape[0] * shape[1]
    counts = np.bincount(cells, minlength=size)
    return (np.bincount(cells, values, size) / np.where(counts, counts, np.nan)).reshape(shape)


def add_driving_policy(base: Snapshot, task: DrivingTask, policy: DrivingPolicy) -> Snapshot:
    """Return `base` with the values, steering and greedy path of `policy` in `task`."""
    points = task.get_observations()
    q, cells = policy.compute_values(points, task), task.get_cells(np.arange(len(points)))
    steering = np.where(q[:, STRAIGHT] == q.max(axis=1), 0, np.sign(q[:, RIGHT] - q[:, LEFT]))
    state_values, mean_steering, *action_values = (
        average_by_cell(cells, values, task.shape) for values in (q.max(axis=1), steering, *q.T)
    )
    terminal_mask = np.where(base.tiles, np.nan, 0)
    return base.replace_fields(
        layers={"Values": state_values + terminal_mask, POLICY_LAYER: mean_steering + terminal_mask}
        | base.layers,
        action_values={"Q": np.stack(action_values, axis=-1)},
        paths=[task.get_cells(DrivingEvaluation(task, policy.to_table(task), 1).states[0])],
        driver=policy,
    )
