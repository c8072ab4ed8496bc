"""The rewards that explain the evidence, along one entry or in the plane of two.

Under a fixed policy, every action gap is linear in the entries. So the best policy that follows the
demonstrations at one point gives cuts that are exact wherever it remains the best. If the evidence
is closed they hold everywhere, and only the remaining vertices need to be checked.
"""

import heapq
from collections.abc import Callable
from itertools import count
from math import isfinite
from typing import NamedTuple

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.candidate import (
    Entry,
    get_entry_mask,
    get_entry_value,
    replace_entry_value,
)
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.maze_mdp import check_bounds
from mazebench.reward_analysis.policy_iteration import ShapedReward, run_policy_iteration
from mazebench.reward_analysis.polygons import (
    CANCELLATION_TOLERANCE,
    HalfPlanes,
    add_with_tolerance,
    clip_polygon,
    split_polygon,
)

WORK, SOLVE_OVERHEAD = 300_000, 200  # budget, and fixed cost per solve, in cells
MIN_SOLVES, MAX_VERTICES = 30, 1000
BOUNDARY_PRIORITY = 1000  # split priority factor of a polygon in which the verdict flips

# Called before each solve. It may raise, to cancel.
CancellationCheck = Callable[[], object]


class Thresholds(NamedTuple):
    value: float  # the entry's current value
    intervals: tuple[tuple[float, float], ...]  # inclusive; at most one for closed evidence
    is_exact: bool  # False if the budget was exhausted

    @property
    def flips(self) -> tuple[float, ...]:
        return tuple(
            sorted({end for interval in self.intervals for end in interval if isfinite(end)})
        )


class Region(NamedTuple):
    polygons: tuple[AnyArray, ...]  # convex, vertices × 2; at most one for closed evidence
    is_exact: bool


def find_thresholds(
    evidence: Evidence,
    rewards: AnyArray,
    gamma: float,
    entry: Entry,
    check_cancelled: CancellationCheck = lambda: None,
) -> Thresholds:
    """Return the values of `entry` at which `evidence` does not rule out `rewards`."""
    flat_rewards, value = evidence.mdp.flatten_table(rewards), get_entry_value(rewards, entry)
    line = _RewardSlice(
        evidence,
        np.array([flat_rewards, get_entry_mask(entry, rewards.shape).ravel()]),
        gamma,
        check_cancelled,
    )
    intervals = []
    for direction in (-1.0, 1.0):
        for segment in line.find_feasible_polygons(np.array([[1.0, 0.0], [0.0, direction]])):
            if segment[:, 0].any():
                with np.errstate(divide="ignore", over="ignore"):
                    values = add_with_tolerance(np.array(value), segment[:, 1] / segment[:, 0])
                intervals.append((float(values.min()), float(values.max())))
    return Thresholds(value, _merge_intervals(intervals), line.is_exact)


def _merge_intervals(intervals: list[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
    merged: list[tuple[float, float]] = []
    for low, high in sorted(intervals):
        if merged and low - merged[-1][1] <= CANCELLATION_TOLERANCE * abs(low):
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)


def find_region(
    evidence: Evidence,
    rewards: AnyArray,
    gamma: float,
    entries: tuple[Entry, Entry],
    bounds: tuple[float, float] = (-1.0, 1.0),
    check_cancelled: CancellationCheck = lambda: None,
) -> Region:
    """Return the values of `entries` in `bounds` where `evidence` does not rule out `rewards`."""
    low, high = check_bounds(bounds)
    x_mask, y_mask = (get_entry_mask(entry, evidence.mdp.shape) for entry in entries)
    if (x_mask & y_mask).any():
        raise InputError("the two entries must have no cell in common")
    rewards = evidence.mdp.flatten_table(rewards).reshape(x_mask.shape)
    origin = replace_entry_value(replace_entry_value(rewards, x_mask, 0), y_mask, 0)
    plane = _RewardSlice(
        evidence, np.reshape([origin, x_mask, y_mask], (3, -1)), gamma, check_cancelled
    )
    box = np.array([[1, low, low], [1, high, low], [1, high, high], [1, low, high]], float)
    polygons = tuple(
        polygon[:, 1:].clip(low, high) for polygon in plane.find_feasible_polygons(box)
    )
    return Region(polygons, plane.is_exact)


class _RewardSlice:
    """The rewards that are weighted sums of the rows of `basis`."""

    def __init__(
        self, evidence: Evidence, basis: AnyArray, gamma: float, check_cancelled: CancellationCheck
    ) -> None:
        self._evidence, self._basis, self._gamma, self._check_cancelled = (
            evidence,
            basis,
            gamma,
            check_cancelled,
        )
        mdp = evidence.mdp
        self._shaped_rewards = [ShapedReward.from_rewards(mdp, rewards, gamma) for rewards in basis]
        self._undemonstrated = np.setdiff1d(
            mdp.model.decision_states, np.flatnonzero(evidence.demonstrated_states)
        )
        demonstrated_policy = evidence.demonstrated_actions.argmax(axis=1).astype(np.uint8)
        self._policy = np.where(
            evidence.demonstrated_states, demonstrated_policy, mdp.find_paths_to_goal()[1]
        )
        self._preference_margins = np.stack(
            [evidence.compute_preference_margins(rewards, gamma) for rewards in basis], axis=-1
        )
        self.is_exact = True

    def find_feasible_polygons(self, vertices: AnyArray) -> list[AnyArray]:
        margins, tolerance = self._preference_margins
        vertices = clip_polygon(
            vertices,
            _build_cuts(margins, tolerance, np.ones(len(margins), bool), self._evidence.ties),
        )
        if not len(vertices):
            return []
        polygons = (
            [self._apply_cutting_planes(vertices)]
            if self._evidence.is_closed
            else self._partition_by_policy(vertices)
        )
        return [polygon for polygon in polygons if len(polygon)]

    def _compute_cuts(self, point: AnyArray) -> tuple[HalfPlanes, HalfPlanes]:
        """Return cuts for where `point`'s policy fits the demonstrations, and stays optimal."""
        self._check_cancelled()
        mdp, gamma = self._evidence.mdp, self._gamma
        shaped_reward = ShapedReward.from_rewards(
            mdp, (point[:, None] * self._basis).sum(axis=0), gamma
        )
        chain = run_policy_iteration(mdp, shaped_reward, gamma, self._policy, self._undemonstrated)
        self._policy, evaluations = (
            chain.policy,
            [chain.evaluate_policy(reward) for reward in self._shaped_rewards],
        )
        gaps = np.stack([evaluation.action_gaps for evaluation in evaluations], axis=-1)
        tolerance = np.stack([evaluation.tolerance for evaluation in evaluations], axis=-1)
        demonstration_cuts = _build_cuts(
            gaps, tolerance, self._evidence.demonstrated_states, self._evidence.demonstrated_actions
        )
        return demonstration_cuts, _build_cuts(
            gaps, tolerance, self._undemonstrated, self._undemonstrated[:0]
        )

    def _apply_cutting_planes(self, vertices: AnyArray) -> AnyArray:
        """Clip until every vertex explains the evidence (Kelley, 1960)."""
        visited: set[tuple[float, ...]] = set()
        while unvisited := [vertex for vertex in vertices if tuple(vertex) not in visited]:
            if len(visited) == MAX_VERTICES:
                self.is_exact = False
                break
            visited.add(tuple(unvisited[0]))
            vertices = clip_polygon(vertices, self._compute_cuts(unvisited[0])[0])
        return vertices

    def _partition_by_policy(self, polygon: AnyArray) -> list[AnyArray]:
        """Split `polygon`, largest parts first, until one policy is optimal throughout each."""
        remaining_solves = max(WORK // (len(self._policy) + SOLVE_OVERHEAD), MIN_SOLVES)
        order, parts, resolved = count(), [polygon], []
        unresolved: list[tuple[float, int, AnyArray, list[AnyArray]]] = []
        while True:
            for vertices in parts:
                demonstration_cuts, optimality_cuts = self._compute_cuts(vertices.mean(axis=0))
                kept, remaining_solves = (
                    clip_polygon(vertices, demonstration_cuts),
                    remaining_solves - 1,
                )
                if split := split_polygon(vertices, optimality_cuts):
                    has_boundary = len(kept) and not np.array_equal(kept, vertices)
                    priority = np.ptp(vertices, axis=0).max() * (
                        BOUNDARY_PRIORITY if has_boundary else 1
                    )
                    heapq.heappush(unresolved, (-priority, next(order), kept, split))
                else:
                    resolved.append(kept)
            if not unresolved or remaining_solves <= 0:
                self.is_exact &= not unresolved
                return resolved + [kept for _, _, kept, _ in unresolved]
            *_, parts = heapq.heappop(unresolved)


def _build_cuts(
    margins: AnyArray, tolerance: AnyArray, non_negative: AnyArray, non_positive: AnyArray
) -> HalfPlanes:
    """Return the half-planes `margins[non_negative]` >= 0 and `margins[non_positive]` <= 0."""
    margins, width = np.where(np.abs(margins) <= tolerance, 0, margins), margins.shape[-1]
    rows = np.append(margins[non_negative], -margins[non_positive]).reshape(-1, width)
    return HalfPlanes(
        rows, np.append(tolerance[non_negative], tolerance[non_positive]).reshape(-1, width)
    )
