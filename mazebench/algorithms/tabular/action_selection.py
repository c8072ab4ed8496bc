"""Action selection: greedy, exploration bonus, ε-greedy and Boltzmann.

In a compass maze `action_count` is a compile-time constant, so these loops unroll.
"""

from math import exp, sqrt

import numpy as np

from mazebench.algorithms.tabular.agent_state import (
    BOLTZMANN,
    EPSILON_GREEDY,
    EXPLORATION_BONUS,
    AgentState,
    Parameters,
)
from mazebench.core.jit import Bits, Index, inlined, to_bounded_int, to_index, to_uniform
from mazebench.core.values import AnyArray

MAX_ACTIONS = 6

# For each bit mask of actions, its members repeated to length 60, a multiple of every set size.
_TIED_ACTIONS = np.array(
    [
        np.resize([action for action in range(MAX_ACTIONS) if ties >> action & 1], 60)
        for ties in range(2**MAX_ACTIONS)
    ],
    np.uint8,
)


@inlined
def get_max_value(values: AnyArray, action_count: int) -> float:
    """Return the maximum of the first `action_count` `values`."""
    max_value = values[0]
    for action in range(1, action_count):
        max_value = max_value if max_value > values[action] else values[action]
    return float(max_value)


@inlined
def get_best_action(values: AnyArray, action_count: int) -> int:
    """Return the first argmax of the first `action_count` `values`."""
    best_action = 0
    for action in range(1, action_count):
        if values[action] > values[best_action]:
            best_action = action
    return best_action


@inlined
def sample_greedy_action(values: AnyArray, action_count: int, bits: Bits) -> Index:
    """Return an argmax of `values`, breaking ties with the random `bits`."""
    max_value, tie_mask = get_max_value(values, action_count), 0
    for action in range(action_count):
        tie_mask |= (values[action] == max_value) << action
    return to_index(
        _TIED_ACTIONS[to_index(tie_mask), to_bounded_int(bits, 12 if action_count <= 4 else 60)]
    )


@inlined
def compute_exploration_bonus(agent: AgentState, pair: Index, kappa: float) -> float:
    """Return `kappa` × √τ, where `agent` last tried `pair` τ steps ago (Sutton, 1990)."""
    return kappa * sqrt(agent.counters[0].steps - agent.last_visit_steps[pair])


@inlined
def sample_boltzmann_action(
    values: AnyArray,
    action_count: int,
    temperature: float,
    bits: Bits,
    cumulative_weights: AnyArray,
) -> Index:
    """Return an action with probability proportional to exp(`values` / `temperature`)."""
    max_value, total, selected_action = get_max_value(values, action_count), 0.0, 0
    for action in range(action_count):
        cumulative_weights[action] = total = total + exp((values[action] - max_value) / temperature)
    for action in range(action_count - 1):
        selected_action += to_uniform(bits) * total >= cumulative_weights[action]
    return to_index(selected_action)


@inlined
def select_action(
    agent: AgentState, parameters: Parameters, state: Index, action_count: int, bits: Bits
) -> Index:
    """Return the action of `agent` in `state` under `parameters.policy`, using random `bits`."""
    values = agent.q[state]
    if parameters.policy == EPSILON_GREEDY:
        if to_uniform(bits) < parameters.epsilon:
            return to_bounded_int(bits, action_count)
    elif parameters.policy == EXPLORATION_BONUS:
        for action in range(action_count):
            pair = to_index(np.int64(state) * action_count + action)
            agent.scratch[action] = values[action] + compute_exploration_bonus(
                agent, pair, parameters.kappa
            )
        return sample_greedy_action(agent.scratch, action_count, bits)
    elif parameters.policy == BOLTZMANN:
        return sample_boltzmann_action(
            values, action_count, _get_temperature(agent, parameters), bits, agent.scratch
        )
    return sample_greedy_action(values, action_count, bits)


@inlined
def _get_temperature(agent: AgentState, parameters: Parameters) -> float:
    return float(parameters.temperature / (1 + parameters.cooling * agent.counters[0].episodes))


@inlined
def compute_expected_value(
    agent: AgentState,
    parameters: Parameters,
    state: Index,
    action_count: int,
    selected_action: Index,
) -> float:
    """Return the mean action value in `state` under `select_action`.

    For a greedy policy, with or without a bonus, that is the value of `selected_action`.
    """
    values = agent.q[state]
    if parameters.policy != EPSILON_GREEDY and parameters.policy != BOLTZMANN:
        return float(values[selected_action])
    max_value, total, total_weight = get_max_value(values, action_count), 0.0, 0.0
    for action in range(action_count):
        weight = 1.0
        if parameters.policy == BOLTZMANN:
            weight = exp((values[action] - max_value) / _get_temperature(agent, parameters))
        total, total_weight = total + weight * values[action], total_weight + weight
    random_fraction = 1.0 if parameters.policy == BOLTZMANN else parameters.epsilon
    return max_value + random_fraction * (total / total_weight - max_value)
