"""Apprenticeship learning (Abbeel and Ng, 2004): match the expert's feature expectations."""

import numpy as np
from scipy.optimize import nnls

from mazebench.algorithms.base import Curve
from mazebench.algorithms.imitation.classic_learner import (
    AGREEMENT,
    ClassicLearner,
    IterationResult,
)
from mazebench.algorithms.imitation.classic_settings import ApprenticeshipSettings
from mazebench.algorithms.imitation.irl_problem import IRLProblem
from mazebench.core.values import AnyArray

MAX_PLOTTED_FEATURES = 40


def find_closest_mixture(offsets: AnyArray) -> AnyArray:
    """Return the weights of the convex combination of `offsets` rows with the least norm.

    Solves the max-margin quadratic program as least squares (Lawson and Hanson, 1974).
    """
    r_factor = np.linalg.qr(offsets.T / (np.abs(offsets).max() or 1), mode="r")
    weights = nnls(np.vstack([r_factor, np.ones(len(offsets))]), np.eye(len(r_factor) + 1)[-1])[0]
    return np.asarray(weights / weights.sum())


class Apprenticeship(ClassicLearner[ApprenticeshipSettings]):
    def _initialize_state(self) -> None:
        problem = self._problem
        self._expert_features = problem.expert_visits @ problem.features
        self._starts = (
            problem.world_mdp.get_start_states() if self._settings.starts == "all" else None
        )
        # Each policy's feature expectations minus the expert's. The first policy is random.
        self._offsets = [self._compute_offset(problem.create_random_q(self._seed))]
        self._nearest_offset = self._offsets[0]  # least-norm mixture of the offsets
        self._weight_history: list[AnyArray] = []  # reward weights of each later policy
        self._agreements: list[float] = []
        self._squared_distances: list[float] = []  # squared norms of their offsets
        self._cached_mixture_weights = np.zeros(0)
        self._is_stalled = False

    def _compute_offset(self, q: AnyArray) -> AnyArray:
        return np.asarray(
            self._problem.compute_expected_visits(q, self._starts) @ self._problem.features
            - self._expert_features
        )

    def _run_iteration(self) -> IterationResult:
        # Terminal rewards are raised above every step reward, which can hide a detour. If that
        # stalls the search, penalize only the features that the closest policy has in excess.
        weights = -self._nearest_offset
        if self._is_stalled:
            weights = np.minimum(-self._offsets[self._find_closest_iteration() + 1], 0)
        self._weight_history.append(weights / (np.linalg.norm(weights) or 1))
        q = self._problem.compute_optimal_q(self._weight_history[-1])
        self._offsets.append(offset := self._compute_offset(q))
        self._squared_distances.append(float(offset @ offset))
        self._agreements.append(self._problem.compute_agreement(q))
        previous = self._nearest_offset
        if self._settings.variant == "max-margin":
            self._nearest_offset = (
                find_closest_mixture(offsets := np.array(self._offsets)) @ offsets
            )
        else:
            direction = offset - previous
            self._nearest_offset = previous + direction * np.clip(
                -previous @ direction / (direction @ direction or 1), 0, 1
            )
        margin, is_unchanged = (
            float(np.linalg.norm(self._nearest_offset)),
            np.allclose(previous, self._nearest_offset),
        )
        self._is_stalled = is_unchanged and self._problem.is_episodic and not self._is_stalled
        is_done = (is_unchanged and not self._is_stalled) or margin < self._settings.least_margin
        return IterationResult({"Margin": margin}, q, is_done)

    def _select_iteration(self) -> int:
        """Return the zero-based index of the iteration that the settings select."""
        settings, last_index = self._settings, len(self._weight_history) - 1
        if settings.iteration or settings.pick == "last":
            return min((settings.iteration or last_index + 1) - 1, last_index)
        if settings.pick == "mixture":
            return int(self._get_mixture_weights().argmax())
        if settings.pick == "agrees-most":
            return int(np.argmax(self._agreements))
        return self._find_closest_iteration()

    def _find_closest_iteration(self) -> int:
        return int(np.argmin(self._squared_distances))

    def _get_mixture_weights(self) -> AnyArray:
        if len(self._cached_mixture_weights) != len(
            self._weight_history
        ):  # called on every progress query
            self._cached_mixture_weights = find_closest_mixture(np.array(self._offsets[1:]))
        return self._cached_mixture_weights

    def _get_mixture(self) -> list[tuple[float, AnyArray]]:
        if self._settings.iteration or self._settings.pick != "mixture" or not self._weight_history:
            return []
        mixture_weights = self._get_mixture_weights()
        order = np.argsort(-mixture_weights, kind="stable")[: np.count_nonzero(mixture_weights)]
        return [(float(mixture_weights[index]), self._weight_history[index]) for index in order]

    def _get_weights(self) -> AnyArray:
        return (
            self._weight_history[self._select_iteration()]
            if self._weight_history
            else self._create_zero_weights()
        )

    def _compute_q(self, problem: IRLProblem) -> AnyArray:
        """Return the Q table; an explicitly selected iteration gets no correction for loops."""
        return (
            problem.compute_optimal_q(self._get_weights())
            if self._settings.iteration
            else super()._compute_q(problem)
        )

    def _compute_layers(self) -> dict[str, AnyArray]:
        problem = self._problem
        tables = [
            (probability, problem.solve_q(weights)) for probability, weights in self._get_mixture()
        ] or [(1, self._compute_q(problem))]
        policy_visits = sum(
            probability * problem.compute_expected_visits(q, self._starts)
            for probability, q in tables
        )
        visits = {"Expected visits": policy_visits, "Expert's visits": problem.expert_visits}
        cells = problem.world_mdp.cells
        totals = {
            name: np.bincount(cells, state_visits)[cells] for name, state_visits in visits.items()
        }
        return {name: np.where(total > 1e-9, total, np.nan) for name, total in totals.items()}

    def _create_curves(self) -> dict[str, Curve]:
        """Add a curve of the largest feature expectations of the expert and the policy."""
        curves, selected_index = (
            super()._create_curves(),
            self._select_iteration() if self._weight_history else -1,
        )
        offset = (
            self._get_mixture_weights() @ self._offsets[1:]
            if self._get_mixture()
            else self._offsets[selected_index + 1]
        )
        policy_features = self._expert_features + offset
        plotted = np.argsort(-np.maximum(policy_features, self._expert_features), kind="stable")[
            :MAX_PLOTTED_FEATURES
        ]
        plotted = plotted[np.argsort(-self._expert_features[plotted], kind="stable")]
        x = np.arange(1, len(plotted) + 1)
        feature_curve = Curve(
            x_label="feature",
            x=x,
            y=policy_features[plotted],
            reference="expert",
            reference_x=x,
            reference_y=self._expert_features[plotted],
        )
        agreement = curves.pop(AGREEMENT)
        return curves | {"Feature expectations": feature_curve, AGREEMENT: agreement}

    def _get_metrics(self) -> dict[str, float]:
        return {"margin": float(np.linalg.norm(self._nearest_offset))}

    def _describe_status(self) -> list[str]:
        if len(mixture := self._get_mixture()) > 1:
            return [
                f"a mixture of {len(mixture)}, of which iteration "
                f"{self._select_iteration() + 1} is drawn"
            ]
        return (
            [f"policy of iteration {self._select_iteration() + 1}"] if self._weight_history else []
        )
