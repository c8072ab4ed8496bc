"""Exact discounted policy iteration (Howard, 1960), with detection of tied actions.

Far from a goal, action values differ by much less than their rounding error. So a value is stored
as its excess over the cell's baseline, the return of staying there for ever: among cells with equal
rewards, the large part is then exactly 0. Each number is paired with the magnitude of the terms
summed to produce it, which bounds its rounding error.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from mazebench.core.jit import inlined, kernel
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.maze_mdp import MazeMDP, check_gamma
from mazebench.worlds.maze import ACTION_COUNT
from mazebench.worlds.tabular_mdp import TabularMDP

RELATIVE_TOLERANCE = 1e-13  # fraction of a magnitude
ABSOLUTE_TOLERANCE = 1e-300
MAX_SWEEPS = 200  # between two exact evaluations
MAX_ITERATIONS = 500  # only rounding error could keep a policy changing for so long


class ShapedReward(NamedTuple):
    """A reward expressed as each action's gain over its state's baseline."""

    baselines: AnyArray
    gains: AnyArray
    magnitudes: AnyArray

    @classmethod
    def from_rewards(cls, mdp: MazeMDP, rewards: AnyArray, gamma: float) -> Self:
        check_gamma(gamma)
        model = mdp.model
        baselines = np.where(model.is_terminal, rewards, rewards / (1 - gamma))
        current, successor = baselines[:, None, None], baselines[model.next_states]
        terms = successor - current, (np.abs(successor) + np.abs(current)) * (successor != current)
        return cls(
            baselines, *(np.einsum("sao,sao->sa", model.transition_probs, term) for term in terms)
        )


class PolicyEvaluation(NamedTuple):
    """A policy's values and action gaps. The first reward is undiscounted."""

    values: AnyArray
    action_gaps: AnyArray  # states × actions: V(s) − Q(s, a)
    tolerance: AnyArray  # a gap within this may be rounding error

    @property
    def is_optimal(self) -> AnyArray:
        return np.asarray(self.action_gaps <= self.tolerance)


class MarkovChain:
    """A policy's Markov chain, factored once for any reward."""

    def __init__(self, mdp: MazeMDP, policy: AnyArray, gamma: float) -> None:
        self.policy, self._mdp, self._gamma = policy, mdp, gamma
        model, states = mdp.model, np.arange(len(policy))
        self._state_actions = state_actions = model.decision_states, policy[model.decision_states]
        entries = np.append(np.ones(len(states)), -gamma * model.transition_probs[state_actions])
        rows = np.append(states, model.decision_states.repeat(model.transition_probs.shape[2]))
        matrix = csc_array((entries, (rows, np.append(states, model.next_states[state_actions]))))
        # Pivoting would mix large values into tiny ones, and this matrix needs none.
        self._factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)

    def compute_excess(self, reward: ShapedReward) -> AnyArray:
        """Return each state's value minus its baseline under `reward`, and the magnitude."""
        right_side = np.zeros((len(self.policy), 2))
        right_side[self._state_actions[0]] = np.transpose(
            [reward.gains[self._state_actions], reward.magnitudes[self._state_actions]]
        )
        return np.ascontiguousarray(self._factors.solve(right_side))

    def evaluate_policy(self, reward: ShapedReward) -> PolicyEvaluation:
        """Return the policy's values and action gaps under `reward`."""
        excess = self.compute_excess(reward)
        gaps, tolerance = _compute_action_gaps(
            self._mdp.model, reward, float(self._gamma), self.policy, excess
        )
        return PolicyEvaluation(
            np.where(self._mdp.model.is_terminal, 0, reward.baselines + excess[:, 0]),
            gaps,
            tolerance,
        )


def run_policy_iteration(
    mdp: MazeMDP,
    reward: ShapedReward,
    gamma: float,
    initial_policy: AnyArray | None = None,
    mutable_states: AnyArray | None = None,
) -> MarkovChain:
    """Return the chain of the best policy for `reward` and `gamma` in `mdp`.

    It differs from `initial_policy` only in `mutable_states`, by default all free states.
    """
    policy = mdp.find_paths_to_goal()[1] if initial_policy is None else initial_policy
    states = mdp.model.decision_states if mutable_states is None else mutable_states
    is_mutable = np.zeros(len(policy), bool)
    is_mutable[states] = True
    for _ in range(MAX_ITERATIONS):
        chain, policy = MarkovChain(mdp, policy, gamma), policy.copy()
        if not _improve_policy(
            mdp.model, reward, float(gamma), policy, chain.compute_excess(reward), is_mutable
        ):
            break
    return chain


def solve_mdp(mdp: MazeMDP, rewards: AnyArray, gamma: float) -> tuple[AnyArray, PolicyEvaluation]:
    """Return an optimal policy for `rewards` and `gamma` in `mdp`, and its evaluation."""
    shaped_reward = ShapedReward.from_rewards(mdp, rewards, gamma)
    chain = run_policy_iteration(mdp, shaped_reward, gamma)
    return chain.policy, chain.evaluate_policy(shaped_reward)


class _ActionValue(NamedTuple):
    """An action value, with the immediate gain separate so that equal gains cancel exactly."""

    immediate: float
    immediate_magnitude: float
    future: float
    future_magnitude: float


@inlined
def _compute_action_value(
    model: TabularMDP, reward: ShapedReward, gamma: float, excess: AnyArray, state: int, action: int
) -> _ActionValue:
    future = magnitude = 0.0
    for outcome in range(model.next_states.shape[2]):
        next_state, probability = (
            model.next_states[state, action, outcome],
            model.transition_probs[state, action, outcome],
        )
        future, magnitude = (
            future + probability * excess[next_state, 0],
            magnitude + probability * excess[next_state, 1],
        )
    return _ActionValue(
        reward.gains[state, action],
        reward.magnitudes[state, action],
        gamma * future,
        gamma * magnitude,
    )


@inlined
def _compute_margin(first: _ActionValue, second: _ActionValue) -> tuple[float, float]:
    """Return `first` minus `second`, and the rounding tolerance of that difference."""
    magnitude = (first.immediate_magnitude + second.immediate_magnitude) * (
        first.immediate != second.immediate
    )
    magnitude += first.future_magnitude + second.future_magnitude
    return (first.immediate - second.immediate) + (
        first.future - second.future
    ), RELATIVE_TOLERANCE * magnitude + ABSOLUTE_TOLERANCE


@kernel
def _compute_action_gaps(
    model: TabularMDP, reward: ShapedReward, gamma: float, policy: AnyArray, excess: AnyArray
) -> tuple[AnyArray, AnyArray]:
    gaps, tolerance = np.zeros(reward.gains.shape), np.zeros(reward.gains.shape)
    for state in model.decision_states:
        taken = _compute_action_value(model, reward, gamma, excess, state, policy[state])
        for action in range(ACTION_COUNT):
            other = _compute_action_value(model, reward, gamma, excess, state, action)
            gaps[state, action], tolerance[state, action] = _compute_margin(taken, other)
    return gaps, tolerance


@kernel
def _improve_policy(
    model: TabularMDP,
    reward: ShapedReward,
    gamma: float,
    policy: AnyArray,
    excess: AnyArray,
    is_mutable: AnyArray,
) -> bool:
    """Improve `policy` by in-place sweeps until they settle; return whether it changed.

    Propagating values between sweeps saves most exact evaluations.
    """
    for sweep in range(MAX_SWEEPS):
        has_changed = False
        for index in range(len(model.decision_states)):
            state = model.decision_states[index if sweep % 2 else -1 - index]
            best = _compute_action_value(model, reward, gamma, excess, state, policy[state])
            for action in range(ACTION_COUNT if is_mutable[state] else 0):
                other = _compute_action_value(model, reward, gamma, excess, state, action)
                margin, tolerance = _compute_margin(other, best)
                if margin > tolerance / 4:
                    policy[state], best, has_changed = action, other, True
            value, magnitude = (
                best.immediate + best.future,
                best.immediate_magnitude + best.future_magnitude,
            )
            has_changed |= (
                sweep > 0 and abs(value - excess[state, 0]) > magnitude / 100 + ABSOLUTE_TOLERANCE
            )
            excess[state, 0], excess[state, 1] = value, magnitude
        if not has_changed:
            return sweep > 0
    return True
