"""Inverse reinforcement learning by linear programs, in Ng and Russell's (2000) three forms."""

from math import sqrt

import numpy as np

from mazebench.algorithms.imitation.classic_learner import ClassicLearner, IterationResult
from mazebench.algorithms.imitation.classic_settings import LinearProgramSettings
from mazebench.algorithms.imitation.irl_problem import SEGMENT_HORIZONS
from mazebench.algorithms.imitation.margins import StateMarginProgram, maximize_policy_margins
from mazebench.core.errors import InputError
from mazebench.core.formatting import format_number
from mazebench.core.values import AnyArray

KNOWN_POLICY, SAMPLED_STATES, SAMPLED_TRAJECTORIES = (
    "known-policy",
    "sampled-states",
    "sampled-trajectories",
)
MAX_TERMS = 4000  # cells × features per cell × outcomes; larger programs are too slow
COLLAPSE_THRESHOLD = 0.5  # a reward has collapsed if all |weights| are below this
BISECTION_RATIO = 1.3  # stop when the bounds on λ are within this ratio
ROLLOUT_COUNT = 30  # or one per demonstration start


class LinearProgram(ClassicLearner[LinearProgramSettings]):
    def _initialize_state(self) -> None:
        problem, requested = self._problem, self._settings.form
        undemonstrated = problem.world_mdp.get_reachable_mask() & ~problem.votes.any(axis=1)
        missing_count = np.count_nonzero(undemonstrated[problem.model.decision_states])
        term_count = (
            max(problem.features.nnz, len(problem.model.decision_states))
            * problem.model.transition_probs.shape[2]
        )
        is_small = term_count <= MAX_TERMS
        allowed = (
            [KNOWN_POLICY] * (is_small and not missing_count)
            + [SAMPLED_STATES] * is_small
            + [SAMPLED_TRAJECTORIES]
        )
        if requested not in ("auto", *allowed):
            coverage_message = f"an action in every cell, and {missing_count:,} have none"
            size_message = f"at most {MAX_TERMS:,} terms, and this world has {term_count:,}"
            raise InputError(
                f"the form {requested} needs "
                f"{coverage_message if is_small else size_message}: try {allowed[0]}"
            )
        self._form, self._best_weights = (
            allowed[0] if requested == "auto" else requested,
            self._create_zero_weights(),
        )
        if self._form == SAMPLED_TRAJECTORIES:
            self._feature_gaps = [self._estimate_feature_gap(problem.create_random_q(self._seed))]
            self._min_error = np.inf, np.inf
        else:
            self._margins = StateMarginProgram(problem, strict=self._form == KNOWN_POLICY)
            self._penalty_low, self._penalty_high = (
                1e-3,
                10 * float(np.count_nonzero(problem.votes)),
            )

    def _run_iteration(self) -> IterationResult:
        return self._add_policy() if self._form == SAMPLED_TRAJECTORIES else self._bisect_penalty()

    def _bisect_penalty(self) -> IterationResult:
        """Take one bisection step towards the largest λ at which the reward does not collapse."""
        penalty = sqrt(self._penalty_low * self._penalty_high)
        weights = self._margins.solve_weights(penalty)
        is_nontrivial = np.abs(weights).max() >= COLLAPSE_THRESHOLD
        if is_nontrivial or np.abs(self._best_weights).max() < COLLAPSE_THRESHOLD:
            self._best_weights = weights
        self._penalty_low, self._penalty_high = (
            (penalty, self._penalty_high) if is_nontrivial else (self._penalty_low, penalty)
        )
        metrics = {"Weights that are not 0": float(np.sum(np.abs(weights) > 1e-9))}
        has_converged = self._penalty_high < BISECTION_RATIO * self._penalty_low
        return IterationResult(metrics, self._problem.solve_q(self._best_weights), has_converged)

    def _estimate_feature_gap(self, q: AnyArray) -> AnyArray:
        """Return the expert's feature counts minus those of sampled rollouts of `q`."""
        problem, rng = self._problem, np.random.default_rng([self._seed, self._iteration_count])
        starts = rng.permutation(problem.starts)[: 10 * ROLLOUT_COUNT]
        starts = starts.repeat(
            -(-ROLLOUT_COUNT // len(starts)) if problem.model.is_stochastic else 1
        )
        seeds, max_steps = (
            rng.integers(2**31, size=len(starts)),
            int(SEGMENT_HORIZONS / (1 - problem.gamma)),
        )
        trajectories = problem.world_mdp.rollout_policy(q, starts, seeds.tolist(), max_steps)
        return np.asarray(
            (problem.expert_visits - problem.compute_empirical_visits(trajectories))
            @ problem.features
        )

    def _add_policy(self) -> IterationResult:
        weights = maximize_policy_margins(self._problem, np.array(self._feature_gaps))
        self._feature_gaps.append(
            feature_gap := self._estimate_feature_gap(q := self._problem.compute_optimal_q(weights))
        )
        distance, problem = float(np.linalg.norm(feature_gap)), self._problem
        # In a stochastic MDP the distance is a noisy estimate, so compare action agreement first.
        if (
            error := (-problem.compute_agreement(q) * problem.model.is_stochastic, distance)
        ) < self._min_error:
            self._best_weights, self._min_error = weights, error
        return IterationResult({"Distance from the expert": distance}, q, distance < 1e-6)

    def _get_weights(self) -> AnyArray:
        return self._best_weights

    def _get_metrics(self) -> dict[str, float]:
        return {} if self._form == SAMPLED_TRAJECTORIES else {"lambda": self._penalty_low}

    def _describe_status(self) -> list[str]:
        return [
            f"form {self._form}",
            *(f"λ {format_number(value)}" for value in self._get_metrics().values()),
        ]
