"""Q-learning, SARSA, Dyna and prioritized sweeping as one loop (Sutton and Barto, 2018, 6 and 8).

The update rules see only the result of a step: next state, reward and termination flag.
"""

from math import nan
from typing import Protocol

from mazebench.algorithms.history import History, record_episode, record_sample
from mazebench.algorithms.tabular.action_selection import (
    compute_expected_value,
    compute_exploration_bonus,
    get_max_value,
    select_action,
)
from mazebench.algorithms.tabular.agent_state import (
    EXPECTED_SARSA,
    PLANNED_CAPACITY,
    SARSA,
    SWEEPING,
    TRAIL_CAPACITY,
    AgentState,
    Parameters,
)
from mazebench.algorithms.tabular.priority_queue import add_predecessor, pop_pair, push_pair
from mazebench.algorithms.tabular.residual import (
    ConvergenceCheck,
    compute_path_residual,
    is_converged,
)
from mazebench.algorithms.tabular.sample_model import (
    Transition,
    count_outcomes,
    get_memory_length,
    get_outcome,
    get_row,
    sample_model,
    store_outcome,
    update_model,
)
from mazebench.core.jit import Bits, Index, draw_bits, inlined, kernel, to_bounded_int, to_index
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import Grid

# x + -0.0 is x for every x, so the compiler drops the addition; it may not drop x + 0.0.
NO_BONUS = -0.0


class Simulator(Protocol):
    """The environment that the loop steps: a `Grid` or a `TabularMiniGridEnv`."""

    @property
    def episode_limit(self) -> int: ...

    def get_action_count(self) -> int:
        """Return the number of actions."""

    def sample_initial_state(self, key: Bits, step: int) -> Index: ...

    def sample_transition(
        self, state: Index, action: Index, key: Bits, step: int
    ) -> tuple[Index, float, bool, bool]:
        """Return (next state, reward, terminated, is_success) for `action` in `state`."""


@inlined
def count_backup(agent: AgentState, pair: Index, parameters: Parameters) -> float:
    """Count one backup of `pair`, and return its step size."""
    if not len(agent.backup_counts):
        return parameters.alpha
    count = agent.backup_counts[pair]
    agent.backup_counts[pair] = count + 1
    return float(parameters.alpha / (1 + parameters.alpha_pair_decay * count))


@inlined
def update_q_value(
    q: AnyArray, action_count: int, transition: Transition, bonus: float, alpha: float, gamma: float
) -> None:
    """Move `q` towards r + `bonus` + `gamma` max Q(s′, ·) by `alpha` (Watkins, 1989)."""
    target = (
        transition.reward + bonus + gamma * get_max_value(q[transition.next_state], action_count)
    )
    q.flat[transition.state_action] += alpha * (target - q.flat[transition.state_action])


@inlined
def compute_next_value(
    agent: AgentState, action_count: int, state: Index, parameters: Parameters
) -> float:
    """Return the bootstrap value of `state` under the update rule in `parameters`.

    That is the maximum; for SARSA the next action's value; for Expected SARSA the policy's mean.
    """
    if parameters.rule != SARSA and parameters.rule != EXPECTED_SARSA:
        return get_max_value(agent.q[state], action_count)
    if state == len(agent.q) - 1:
        return 0.0
    counters = agent.counters[0]
    next_action = select_action(
        agent, parameters, state, action_count, draw_bits(agent.agent_key, counters.backups + 1)
    )
    if parameters.rule == EXPECTED_SARSA:
        return compute_expected_value(agent, parameters, state, action_count, next_action)
    counters.intent = next_action + to_index(1)
    return float(agent.q[state, next_action])


@inlined
def record_transition(
    agent: AgentState, action_count: int, transition: Transition, state: Index
) -> None:
    """Add `transition`, taken from `state`, to the model of `agent`."""
    if len(agent.plain_q) and not agent.model.rows[transition.state_action]:
        # Dyna-Q+ also plans with untried actions, modelled as zero-reward self-loops.
        for action in range(action_count):
            pair = state * to_index(action_count) + to_index(action)
            store_outcome(agent.model, Transition(pair, state, 0.0), 0)
    update_model(agent.model, transition, agent.visit_counts[transition.state_action])


@inlined
def _run_planning_loop(
    agent: AgentState, action_count: int, parameters: Parameters, is_noisy: bool
) -> None:
    counters, model, gamma = agent.counters[0], agent.model, parameters.gamma
    backups, row_count = counters.backups, model.row_count[0]
    for iteration in range(parameters.planning_steps):
        bits = draw_bits(agent.agent_key, backups + iteration)
        row = to_bounded_int(bits, row_count)
        min_tries = min(parameters.min_tries, get_memory_length(model))
        if is_noisy and 0 < count_outcomes(model, row) < min_tries:
            continue
        transition = (
            sample_model(model, row, bits) if is_noisy else get_outcome(model, row, to_index(0))
        )
        alpha = (
            count_backup(agent, transition.state_action, parameters)
            if is_noisy
            else parameters.alpha
        )
        agent.planned_pairs[to_index(iteration) % to_index(PLANNED_CAPACITY)] = (
            transition.state_action
        )
        if len(agent.plain_q):
            update_q_value(
                agent.q,
                action_count,
                transition,
                compute_exploration_bonus(agent, transition.state_action, parameters.kappa),
                alpha,
                gamma,
            )
            update_q_value(agent.plain_q, action_count, transition, NO_BONUS, alpha, gamma)
        else:
            update_q_value(agent.q, action_count, transition, NO_BONUS, alpha, gamma)
    counters.backups, counters.planned = (
        backups + parameters.planning_steps,
        parameters.planning_steps,
    )


@inlined
def run_planning(agent: AgentState, action_count: int, parameters: Parameters) -> None:
    """Make Dyna's planning backups. The constant argument specialises each inlined loop."""
    if get_memory_length(agent.model) > 1 or len(agent.backup_counts):
        _run_planning_loop(agent, action_count, parameters, True)
    else:
        _run_planning_loop(agent, action_count, parameters, False)


@inlined
def get_expected_outcome(agent: AgentState, action_count: int, pair: Index) -> tuple[float, float]:
    """Return the mean reward and the mean max Q(s′, ·) over the stored outcomes of `pair`."""
    model, row = agent.model, get_row(agent.model, pair)
    if get_memory_length(model) == 1:
        outcome = get_outcome(model, row, 0)
        return outcome.reward, get_max_value(agent.q[outcome.next_state], action_count)
    reward, value, total = 0.0, 0.0, 0.0
    for slot in range(model.counts.shape[1]):
        count = model.counts[row, slot]
        if count:
            stored_outcome = get_outcome(model, row, to_index(slot))
            reward += count * stored_outcome.reward
            value += count * get_max_value(agent.q[stored_outcome.next_state], action_count)
            total += count
    return reward / total, value / total


@inlined
def compute_expected_error(
    agent: AgentState, action_count: int, pair: Index, gamma: float
) -> float:
    """Return the TD error of `pair` under `gamma`, averaged over its stored outcomes."""
    reward, value = get_expected_outcome(agent, action_count, pair)
    return float(reward + gamma * value - agent.q.flat[pair])


@inlined
def _enqueue_pair(
    agent: AgentState, action_count: int, pair: Index, parameters: Parameters
) -> None:
    """Queue `pair` with its absolute TD error as the priority, if that exceeds θ."""
    if agent.visit_counts[pair] < parameters.min_tries:
        return
    priority = abs(compute_expected_error(agent, action_count, pair, parameters.gamma))
    if priority > parameters.theta:
        push_pair(agent.queue, pair, priority)


@inlined
def run_prioritized_sweeping(
    agent: AgentState, action_count: int, transition: Transition, parameters: Parameters
) -> None:
    """Plan backwards from `transition`, queueing the predecessors of each updated state."""
    counters, queue, pair = agent.counters[0], agent.queue, transition.state_action
    if transition.next_state < len(agent.q) - 1:
        add_predecessor(queue, pair, transition.next_state)
    _enqueue_pair(agent, action_count, pair, parameters)
    counters.planned = 0
    while parameters.planning_steps:
        link_index = queue.first_link[pair // to_index(action_count)]
        while link_index:
            _enqueue_pair(agent, action_count, to_index(queue.links[link_index].pair), parameters)
            link_index = queue.links[link_index].following
        if counters.planned == parameters.planning_steps or not queue.sizes[0].heap:
            break
        pair = pop_pair(queue)
        error = compute_expected_error(agent, action_count, pair, parameters.gamma)
        agent.q.flat[pair] += count_backup(agent, pair, parameters) * error
        agent.planned_pairs[to_index(counters.planned) % to_index(PLANNED_CAPACITY)] = pair
        counters.planned += 1
        counters.backups += 1


@inlined
def learn_transition(
    agent: AgentState,
    action_count: int,
    transition: Transition,
    state: Index,
    parameters: Parameters,
) -> None:
    """Update the model and values of `agent` with `transition` from `state`, then plan."""
    counters = agent.counters[0]
    if len(agent.model.rows):
        record_transition(agent, action_count, transition, state)
    if parameters.rule == SWEEPING:
        reward, bootstrap_value = get_expected_outcome(agent, action_count, transition.state_action)
    else:
        reward, bootstrap_value = (
            transition.reward,
            compute_next_value(agent, action_count, transition.next_state, parameters),
        )
    counters.pair, counters.reward, counters.next_value = (
        transition.state_action,
        reward,
        bootstrap_value,
    )
    counters.before = old_value = agent.q.flat[transition.state_action]
    try_count = agent.visit_counts[transition.state_action] + 1
    is_known = parameters.rule != SWEEPING or try_count >= parameters.min_tries
    counters.alpha = alpha = (
        count_backup(agent, transition.state_action, parameters) if is_known else 0.0
    )
    td_error = reward + parameters.gamma * bootstrap_value - old_value
    counters.after = agent.q.flat[transition.state_action] = old_value + alpha * td_error
    counters.backups += 1
    if len(agent.plain_q):
        update_q_value(agent.plain_q, action_count, transition, NO_BONUS, alpha, parameters.gamma)
    agent.visit_counts[transition.state_action] += 1
    agent.last_visit_steps[transition.state_action] = counters.steps
    if parameters.rule == SWEEPING:
        run_prioritized_sweeping(agent, action_count, transition, parameters)
    else:
        run_planning(agent, action_count, parameters)


@inlined
def run_training_steps(
    simulator: Simulator,
    agent: AgentState,
    base_parameters: Parameters,
    history: History,
    limits: tuple[int, int],
) -> None:
    """Train `agent` in `simulator` until `limits` (steps, episodes) or the next sample."""
    counters, action_count, next_sample_step = (
        agent.counters[0],
        simulator.get_action_count(),
        history.cursor[0].next_sample,
    )
    # α decays once per history sample, which keeps a division out of the inner loop.
    parameters = Parameters(
        base_parameters.alpha / (1 + base_parameters.alpha_decay * next_sample_step),
        *base_parameters[1:],
    )
    state, steps = counters.state, counters.steps
    while steps < min(limits[0], next_sample_step):
        if counters.intent:
            action, counters.intent = counters.intent - to_index(1), 0
        else:
            action = select_action(
                agent, parameters, state, action_count, draw_bits(agent.agent_key, counters.backups)
            )
        next_state, reward, terminated, is_success = simulator.sample_transition(
            state, action, agent.world_key, steps
        )
        agent.trail[to_index(steps) % to_index(TRAIL_CAPACITY)] = state
        counters.steps = steps = steps + 1
        counters.arrival, counters.ended = next_state, terminated
        counters.total_reward += reward

        next_row = to_index(len(agent.q) - 1) if terminated else next_state
        transition = Transition(state * to_index(action_count) + action, next_row, reward)
        learn_transition(agent, action_count, transition, state, parameters)

        state = next_state
        if terminated or steps - counters.episode_began >= simulator.episode_limit:
            counters.goals, counters.intent = counters.goals + is_success, 0
            record_episode(history, counters)
            state = simulator.sample_initial_state(agent.world_key, steps)
            if counters.episodes >= limits[1]:
                break
    counters.state = state


@kernel
def train_until_converged(
    grid: Grid,
    agent: AgentState,
    parameters: Parameters,
    history: History,
    check: ConvergenceCheck,
    limits: tuple[int, int],
) -> bool:
    """Train `agent` until `limits` (steps, episodes) or `check` passes; return whether it did."""
    counters, cursor = agent.counters[0], history.cursor[0]
    q = agent.plain_q if len(agent.plain_q) else agent.q
    while counters.steps < limits[0] and counters.episodes < limits[1]:
        run_training_steps(grid, agent, parameters, history, limits)
        if counters.steps == cursor.next_sample:
            residual, all_terminate = compute_path_residual(
                grid, q, parameters.gamma, check, cursor.samples + 1
            )
            record_sample(history, counters, residual)
            if (
                all_terminate
                and counters.goals
                and is_converged(grid, q, parameters.gamma, check, residual)
            ):
                return True
    return False


@kernel
def train_until_limits(
    simulator: Simulator,
    agent: AgentState,
    parameters: Parameters,
    history: History,
    limits: tuple[int, int],
) -> None:
    """Train `agent` until `limits`, in a `simulator` with no table to compute residuals from."""
    counters = agent.counters[0]
    while counters.steps < limits[0] and counters.episodes < limits[1]:
        run_training_steps(simulator, agent, parameters, history, limits)
        if counters.steps == history.cursor[0].next_sample:
            record_sample(history, counters, nan)
