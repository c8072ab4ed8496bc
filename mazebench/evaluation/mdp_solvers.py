"""Discounted values and occupancy of a TabularMDP, with rewards given on entering a state."""

from math import exp, log
from typing import NamedTuple

import numpy as np

from mazebench.core.jit import inlined, kernel
from mazebench.core.values import AnyArray
from mazebench.worlds.tabular_mdp import TabularMDP

MAX_HORIZONS = 40  # after this many horizons, the discount is below rounding error


class StoppingCriteria(NamedTuple):
    """Stop when the largest change is within `tolerance`, or after `max_sweeps`."""

    tolerance: float
    max_sweeps: int = 10**9


@inlined
def _compute_soft_value(q: AnyArray, max_value: float) -> float:
    """Return log-mean-exp of `q`. Log-sum-exp would add a bonus that rewards long episodes."""
    total = 0.0
    for value in q:
        total += exp(value - max_value)
    return max_value + log(total / len(q))


@kernel
def run_value_iteration(
    mdp: TabularMDP,
    rewards: AnyArray,
    gamma: float,
    is_soft: bool,
    values: AnyArray,
    criteria: StoppingCriteria,
) -> AnyArray:
    """Run value iteration on `values` in place until `criteria` are met; return the Q table.

    `rewards` is by next state of `mdp`, discounted by `gamma`. `is_soft` selects soft value
    iteration (Ziebart, 2010).
    """
    state_count, action_count, outcome_count = mdp.next_states.shape
    q, entry_values = np.zeros((state_count, action_count)), np.empty(state_count)
    for state in range(state_count):
        values[state] = rewards[state] / (1 - gamma) if mdp.is_terminal[state] else values[state]
        entry_values[state] = rewards[state] + gamma * values[state]
    for sweep in range(min(criteria.max_sweeps, int(MAX_HORIZONS / (1 - gamma)))):
        change = 0.0
        for position in range(len(mdp.decision_states)):
            state, max_value = (
                mdp.decision_states[position if sweep % 2 else -1 - position],
                -np.inf,
            )
            for action in range(action_count):
                total = 0.0
                for outcome in range(outcome_count):
                    next_state = mdp.next_states[state, action, outcome]
                    total += mdp.transition_probs[state, action, outcome] * entry_values[next_state]
                q[state, action], max_value = total, max(max_value, total)
            new_value = _compute_soft_value(q[state], max_value) if is_soft else max_value
            change, values[state] = max(change, abs(new_value - values[state])), new_value
            entry_values[state] = rewards[state] + gamma * new_value
        if change <= criteria.tolerance:
            break
    return q


def compute_optimal_q(mdp: TabularMDP, rewards: AnyArray, gamma: float) -> AnyArray:
    """Return the optimal Q table of `mdp` for `rewards` and `gamma`.

    Values start at a lower bound, so they converge once the best rewards have propagated. In a
    stochastic MDP without terminal states they start at the value of staying, which is close.
    """
    if not mdp.is_stochastic:
        values, tolerance = _compute_cycle_values(mdp, rewards, gamma), 1e-12
    elif mdp.is_terminal.any():
        values, tolerance = np.full(len(rewards), rewards.min() / (1 - gamma)), 1e-9
    else:
        values, tolerance = rewards / (1 - gamma), 1e-3
    return run_value_iteration(
        mdp, rewards, gamma, False, values, StoppingCriteria(tolerance * np.abs(rewards).max())
    )


def _compute_cycle_values(mdp: TabularMDP, rewards: AnyArray, gamma: float) -> AnyArray:
    """Return each state's best two-step cycle value (slow to reach by sweeps), or a lower bound."""
    next_states = mdp.next_states[..., 0]
    is_reversible = (next_states[next_states] == np.arange(len(next_states))[:, None, None]).any(
        axis=2
    ) & ~mdp.is_terminal[next_states]
    cycle_values = (rewards[next_states] + gamma * rewards[:, None]) / (1 - gamma**2)
    return np.asarray(
        np.where(is_reversible, cycle_values, rewards.min() / (1 - gamma)).max(axis=1)
    )


@kernel
def compute_occupancy(
    mdp: TabularMDP, policy: AnyArray, pending: AnyArray, gamma: float, criteria: StoppingCriteria
) -> AnyArray:
    """Return the discounted state occupancy of `policy` in `mdp`, from the mass in `pending`.

    Mass that is not yet propagated when `criteria` are met is counted once, and left in `pending`.
    """
    _, action_count, outcome_count = mdp.next_states.shape
    occupancy = np.zeros(len(pending))
    for sweep in range(min(criteria.max_sweeps, int(MAX_HORIZONS / (1 - gamma)))):
        has_changed = False
        for position in range(len(mdp.decision_states)):
            state = mdp.decision_states[position if sweep % 2 else -1 - position]
            mass = pending[state]
            if abs(mass) <= criteria.tolerance:
                continue
            pending[state], has_changed = 0.0, True
            occupancy[state] += mass
            for action in range(action_count):
                outflow = gamma * mass * policy[state, action]
                for outcome in range(outcome_count if outflow else 0):
                    next_state = mdp.next_states[state, action, outcome]
                    pending[next_state] += outflow * mdp.transition_probs[state, action, outcome]
        if not has_changed:
            break
    for state in range(len(occupancy)):
        occupancy[state] += pending[state] / (1 - gamma if mdp.is_terminal[state] else 1)
    return occupancy


@kernel
def _find_reachable(mdp: TabularMDP, policy: AnyArray, start_probs: AnyArray) -> AnyArray:
    """Return a mask of the states that `policy` can reach from the support of `start_probs`."""
    state_count, action_count, outcome_count = mdp.next_states.shape
    is_reached, stack, size = np.zeros(state_count, np.bool_), np.empty(state_count, np.int64), 0
    for state in range(state_count):
        if start_probs[state]:
            is_reached[state], stack[size], size = True, state, size + 1
    while size:
        state, size = stack[size - 1], size - 1
        for action in range(action_count):
            for outcome in range(outcome_count if policy[state, action] else 0):
                next_state = mdp.next_states[state, action, outcome]
                if not is_reached[next_state]:
                    is_reached[next_state], stack[size], size = True, next_state, size + 1
    return is_reached


def compute_greedy_occupancy(
    mdp: TabularMDP, q: AnyArray, starts: AnyArray, gamma: float
) -> AnyArray:
    """Return the occupancy in `mdp` under `gamma` of the greedy policy of `q`, over `starts`."""
    policy, start_probs = (
        compute_greedy_probs(q),
        np.bincount(starts, minlength=len(q)) / len(starts),
    )
    pending = mdp.propagate_weights(policy * start_probs[:, None])
    # A cycling policy needs thousands of sweeps but reaches few states, so sweep only those.
    mdp = mdp._replace(
        decision_states=mdp.decision_states[
            _find_reachable(mdp, policy, start_probs)[mdp.decision_states]
        ]
    )
    if mdp.is_terminal.any():
        return compute_occupancy(mdp, policy, pending, gamma, StoppingCriteria(1e-12))
    # Without terminal states, the remaining mass is assumed to be stationary.
    occupancy = compute_occupancy(
        mdp, policy, pending, gamma, StoppingCriteria(1e-7, max(200, int(2 / (1 - gamma))))
    )
    return np.asarray(occupancy + pending * gamma / (1 - gamma))


def compute_greedy_probs(q: AnyArray) -> AnyArray:
    """Return the greedy policy of `q` as one-hot action probabilities."""
    return np.asarray(np.eye(q.shape[1])[q.argmax(axis=1)])
