"""Each cell's minimum and maximum reward, by linear programs over rewards and values.

V(s) >= Q(s, a), with equality for demonstrated actions (Ng and Russell, 2000). If the evidence is
not closed, the values of undemonstrated states have no tight upper bound, so the ranges may be too
wide. They are never too narrow.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from mazebench.core.values import AnyArray
from mazebench.reward_analysis.evidence import Evidence, compute_discounts
from mazebench.reward_analysis.maze_mdp import check_bounds, check_gamma
from mazebench.worlds.maze import ACTION_COUNT
from mazebench.worlds.tiles import Tile

INFEASIBLE_STATUS = 2
SOLVER_OPTIONS = {"time_limit": 5.0}  # seconds per program, which cannot be cancelled
GROUP_STRIDE = 3  # cells this far apart rarely keep each other from reaching a bound


class RewardRanges(NamedTuple):
    low: AnyArray  # rows × columns; NaN on walls, and where it is not yet known
    high: AnyArray
    progress: float  # from 0 to 1
    is_exact: bool
    is_empty: bool = False  # no reward within the bounds explains the evidence


def iterate_ranges(
    evidence: Evidence,
    gamma: float,
    bounds: tuple[float, float] = (-1.0, 1.0),
    held: AnyArray | None = None,
) -> Iterator[RewardRanges]:
    """Yield the ranges within `bounds` after each program; the last result is complete.

    They satisfy `evidence` at `gamma`. `held` fixes rewards, and is NaN in the other cells.
    """
    check_gamma(gamma)
    mdp = evidence.mdp
    limits = np.repeat(check_bounds(bounds), len(evidence.demonstrated_actions)).reshape(2, -1)
    if held is not None:
        values = mdp.flatten_table(np.where(np.isnan(held), 0, held), "held reward")
        limits = np.where(np.isnan(held).ravel(), limits, values)
    return _solve_ranges(evidence, _RangeProgram(evidence, gamma, limits))


def _solve_ranges(evidence: Evidence, program: _RangeProgram) -> Iterator[RewardRanges]:
    """Yield partial ranges. A cell that reaches a bound in any solution needs no program."""
    mdp, limits, is_exact = evidence.mdp, program.limits, evidence.is_closed
    extremes = np.full(limits.shape, np.nan)
    low, high = (extreme.reshape(mdp.shape) for extreme in extremes)
    cells = mdp.grid.tiles != Tile.WALL.value
    unknown = np.array([cells, cells])
    for side, selected in _generate_objectives(unknown, mdp.shape):
        rewards = program.minimize_cost(selected * (-1.0 if side else 1.0))
        if rewards is None and program.is_infeasible and np.isnan(extremes).all():
            yield RewardRanges(low, high, 1.0, is_exact=True, is_empty=True)
            return
        if rewards is not None:
            reached = unknown & (np.abs(rewards - limits) <= 1e-9 * program.scale)
            extremes[reached], unknown[reached] = limits[reached], False
        if selected.sum() == 1 and unknown[side, selected].all():
            is_exact &= rewards is not None
            extremes[side, selected] = (limits[side] if rewards is None else rewards)[selected]
            unknown[side, selected] = False
        progress = 1 - unknown.sum() / (2 * cells.sum())
        yield RewardRanges(low.copy(), high.copy(), float(progress), is_exact)


def _generate_objectives(
    unknown: AnyArray, shape: tuple[int, int]
) -> Iterator[tuple[int, AnyArray]]:
    """Yield (0 for low or 1 for high, mask of `unknown` cells): all, groups, then singles."""
    cells = np.arange(unknown.shape[1])
    rows, columns = np.divmod(cells, shape[1])
    for groups in (0 * cells, rows % GROUP_STRIDE * GROUP_STRIDE + columns % GROUP_STRIDE, cells):
        for side, group in product(range(2), np.unique(groups)):
            if (selected := unknown[side] & (groups == group)).any():
                yield side, selected


class _RangeProgram:
    """Its variables are each cell's reward, then each cell's value, in units of `scale`."""

    def __init__(self, evidence: Evidence, gamma: float, limits: AnyArray) -> None:
        self.limits, self.scale, self.is_infeasible = limits, np.abs(limits).max() or 1.0, False
        self._constraints = [
            _build_bellman_constraint(evidence, gamma),
            *_build_preference_constraints(evidence, gamma),
        ]
        values = np.zeros(limits.shape)
        for side, reduce in enumerate((np.min, np.max)):
            values[side, evidence.mdp.model.decision_states] = reduce(
                [limits, limits / (1 - gamma)]
            )
        self._bounds = tuple(np.hstack([limits, values]) / self.scale)

    def minimize_cost(self, costs: AnyArray) -> AnyArray | None:
        """Return the rewards that minimize `costs`; None if infeasible or the solver fails."""
        padded = np.append(costs, 0 * costs)
        result = milp(
            padded, constraints=self._constraints, bounds=self._bounds, options=dict(SOLVER_OPTIONS)
        )
        self.is_infeasible = result.status == INFEASIBLE_STATUS
        if not result.success:
            return None
        return np.asarray((result.x[: len(costs)] * self.scale).clip(*self.limits))


def _build_bellman_constraint(evidence: Evidence, gamma: float) -> LinearConstraint:
    model = evidence.mdp.model
    shape = len(model.decision_states) * ACTION_COUNT, len(model.is_terminal)
    pairs = np.arange(shape[0])
    indices = (
        pairs.repeat(model.transition_probs.shape[2]),
        model.next_states[model.decision_states].ravel(),
    )
    transitions = sparse.csr_array(
        (model.transition_probs[model.decision_states].ravel(), indices), shape
    )
    source_states = sparse.csr_array(
        (np.ones(len(pairs)), (pairs, model.decision_states.repeat(ACTION_COUNT))), shape
    )
    gaps = sparse.hstack([-transitions, source_states - gamma * transitions], "csc")
    return LinearConstraint(
        gaps, 0, np.where(evidence.demonstrated_actions[model.decision_states].ravel(), 0, np.inf)
    )


def _build_preference_constraints(evidence: Evidence, gamma: float) -> Iterator[LinearConstraint]:
    for better, worse, tie in evidence.preferences:
        weights = np.zeros(2 * len(evidence.demonstrated_actions))
        steps = min(len(better.cells), len(worse.cells))
        # Drop the common prefix, whose discount would shrink the other coefficients towards 0.
        prefix_length = int(np.cumprod(better.cells[1:steps] == worse.cells[1:steps]).sum())
        for sign, episode in ((1, better), (-1, worse)):
            cells = episode.cells[1 + prefix_length :]
            np.add.at(weights, cells, sign * compute_discounts(len(cells), gamma) / gamma)
        yield LinearConstraint(sparse.csc_array(weights[None]), 0, 0 if tie else np.inf)
