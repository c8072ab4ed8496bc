"""The linear programs of Ng and Russell (2000). Weights lie between −1 and 1."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import block_array, csr_array, eye_array

from mazebench.algorithms.imitation.irl_problem import IRLProblem
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.worlds.tabular_mdp import TabularMDP

VIOLATION_WEIGHT = 2  # weight of a negative margin relative to a positive one
MIN_MARGIN, SHORTFALL_COST = 0.01, 10  # the cost is multiplied by 1 + λ


def get_weight_bounds(problem: IRLProblem) -> tuple[AnyArray, AnyArray]:
    """Return the magnitudes of each weight's upper and lower bounds in `problem`.

    In an episodic problem, only terminal states that a demonstration reached may be positive.
    """
    lower = np.asarray(abs(problem.features).sum(axis=0) > 0, float)
    return lower * (problem.reached_feature_mask | (not problem.is_episodic)), lower


def _solve_program(costs: AnyArray, **constraints: object) -> AnyArray:
    result = linprog(costs, **constraints)
    if not result.success:
        raise InputError(f"the linear program has no solution: {result.message}")
    return np.asarray(result.x)


def _build_selection_matrix(states: AnyArray, state_count: int) -> csr_array:
    return eye_array(state_count, format="csr")[states]


def _build_transition_matrix(model: TabularMDP) -> csr_array:
    """Return the transition probabilities as state-action pairs × states."""
    state_count, action_count, outcome_count = model.next_states.shape
    indices = np.arange(state_count * action_count).repeat(outcome_count), model.next_states.ravel()
    return csr_array(
        (model.transition_probs.ravel(), indices), (state_count * action_count, state_count)
    )


def _build_advantage_matrices(
    problem: IRLProblem, transitions: csr_array
) -> tuple[csr_array, csr_array]:
    """Return Q(s, a) − V(s) per pair and −V(s) per state, as matrices over (w⁺, w⁻, V)."""
    model, gamma = problem.model, problem.gamma
    state_count, action_count, _ = model.next_states.shape
    reward_terms = transitions @ problem.features.multiply(
        np.where(model.is_terminal, 1 / (1 - gamma), 1)[:, None]
    )
    source_states = _build_selection_matrix(
        np.arange(state_count).repeat(action_count), state_count
    )
    advantages = block_array(
        [
            [
                reward_terms,
                -reward_terms,
                (gamma * transitions - source_states)[:, model.decision_states],
            ]
        ],
        format="csr",
    )
    zeros = csr_array((state_count, 2 * reward_terms.shape[1]))
    return advantages, block_array(
        [[zeros, -_build_selection_matrix(model.decision_states, state_count).T]], format="csr"
    )


class StateMarginProgram:
    """Maximizes the demonstrated actions' summed margins over the next best, minus λ‖w‖₁.

    The variables are w⁺, w⁻, the values, the margins, each margin's shortfall below 0 and below
    MIN_MARGIN, and each value's shortfall below MIN_MARGIN. Values as variables keep the program
    sparse, and an undemonstrated state needs no action: its value is at least every action value.
    """

    def __init__(self, problem: IRLProblem, strict: bool) -> None:
        votes, free, transitions = (
            problem.votes,
            problem.model.decision_states,
            _build_transition_matrix(problem.model),
        )
        (state_count, action_count), (advantages, negated_values) = (
            votes.shape,
            _build_advantage_matrices(problem, transitions),
        )
        demonstrated, best_actions = np.flatnonzero(votes.any(axis=1)), votes.argmax(axis=1)
        chosen_pairs = np.arange(state_count) * action_count + best_actions
        other_pairs = np.setdiff1d(
            free[:, None] * action_count + range(action_count), chosen_pairs[demonstrated]
        )
        # No margin is required over an equivalent action, or over one that was also demonstrated.
        differs = (
            abs(
                transitions[other_pairs] - transitions[chosen_pairs[other_pairs // action_count]]
            ).sum(axis=1)
            > 0
        )
        needs_margin = (differs & (votes.ravel()[other_pairs] == 0))[:, None]
        margin_selector, identity = (
            _build_selection_matrix(other_pairs // action_count, state_count)[:, demonstrated],
            eye_array(count := len(demonstrated)),
        )
        upper = block_array(
            [
                [
                    advantages[other_pairs],
                    margin_selector.multiply(needs_margin),
                    None,
                    -margin_selector.multiply(~needs_margin),
                    None,
                ],
                [None, -identity, -identity, None, None],
                [None, -identity, None, -identity, None],
                # With step costs, looping has value at most 0, so a positive value excludes it.
                [negated_values[demonstrated] * problem.is_episodic, None, None, None, -identity],
            ]
        )
        self._block_sizes = 2 * problem.features.shape[1], len(free), *[count] * 4
        max_value = 1 / (1 - problem.gamma)
        low = np.repeat(
            [0, -max_value, 0 if strict else -2 * max_value, 0, 0, 0], self._block_sizes
        )
        high = np.repeat(
            [0, max_value, 1, 0 if strict else np.inf, np.inf, np.inf], self._block_sizes
        )
        high[: self._block_sizes[0]] = np.concatenate(get_weight_bounds(problem))
        self._constraints = {
            "A_eq": block_array(
                [[advantages[chosen_pairs[demonstrated]], csr_array((count, 4 * count))]]
            ),
            "b_eq": np.zeros(count),
            "A_ub": upper,
            "b_ub": np.repeat([0, -MIN_MARGIN], [len(other_pairs) + count, 2 * count]),
            "bounds": np.column_stack([low, high]),
        }

    def solve_weights(self, penalty: float) -> AnyArray:
        """Return the optimal reward weights for the L1 coefficient `penalty`."""
        shortfall_cost = SHORTFALL_COST * (1 + penalty)
        costs = [
            penalty,
            0,
            -1,
            VIOLATION_WEIGHT - 1,
            shortfall_cost,
            SHORTFALL_COST**2 * shortfall_cost,
        ]
        solution = _solve_program(np.repeat(costs, self._block_sizes), **self._constraints)
        positive, negative = np.split(solution[: self._block_sizes[0]], 2)
        return np.asarray(positive - negative)


def maximize_policy_margins(problem: IRLProblem, feature_gaps: AnyArray) -> AnyArray:
    """Return the weights in `problem` that maximize the total margin over other policies.

    Each row of `feature_gaps` is the expert's feature counts minus one policy's.
    """
    (upper, lower), identity = get_weight_bounds(problem), eye_array(len(feature_gaps))
    used = np.flatnonzero(np.abs(feature_gaps).max(axis=0) > 1e-9)
    limits = [*zip(-lower[used], upper[used], strict=True), *[(0, None)] * len(feature_gaps)]
    costs = np.r_[
        -feature_gaps[:, used].sum(axis=0), np.full(len(feature_gaps), VIOLATION_WEIGHT - 1)
    ]
    rows = block_array([[csr_array(-feature_gaps[:, used]), -identity]])
    weights = np.zeros(len(upper))
    weights[used] = _solve_program(
        costs, A_ub=rows, b_ub=np.zeros(len(feature_gaps)), bounds=limits
    )[: len(used)]
    return weights
