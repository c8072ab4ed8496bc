"""Watkins' Q(λ) on hashed view features, for an agent that observes only its view.

Different states can have the same view, which biases one-step backups; λ-returns bootstrap less.
The coarse features generalise to unseen views.
"""

from typing import NamedTuple

import numpy as np

from mazebench.algorithms.base import AlgorithmSettings
from mazebench.algorithms.history import History, record_episode
from mazebench.algorithms.settings import BudgetSettings
from mazebench.algorithms.tabular.action_selection import get_max_value, sample_greedy_action
from mazebench.algorithms.tabular.heading_base import HeadingLearnerBase, get_max_episode_steps
from mazebench.algorithms.tabular.minigrid_env import TabularMiniGridEnv, observe_state
from mazebench.core.jit import (
    Bits,
    RandomStream,
    draw_bits,
    get_stream_key,
    inlined,
    kernel,
    to_bounded_int,
    to_uniform,
)
from mazebench.core.values import AnyArray
from mazebench.policies.learned_reward import HORIZON, RewardProvider
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.minigrid.observation_hash import FULL_VIEW, LANDMARKS, WITHIN_ONE, WITHIN_TWO
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.tiles import Tile

HASH_KINDS = (FULL_VIEW, LANDMARKS, WITHIN_TWO, WITHIN_ONE)
STATE_CAPACITY = 2**20  # maximum number of indexed features
SMALL_TASK_CELLS, SMALL_STATE_CAPACITY = (
    6 * 6,
    2**16,
)  # zeroing STATE_CAPACITY would take a tenth of such a run
LAMBDA = 0.85
ALPHA, EPSILON = 0.05, 0.1  # initial values
FINAL_RATE_FRACTION = 0.2  # of ALPHA and EPSILON, at the end of the first budget
MIN_IMPROVEMENT = 0.01  # a smaller relative gain is ignored

STEP_DTYPE = np.dtype(
    [("rows", "u4", len(HASH_KINDS)), ("action", "u4"), ("greedy", "?"), ("reward", "f8")],
    align=True,
)


class QLambdaState(NamedTuple):
    counters: AnyArray
    weights: AnyArray  # by feature index and action
    feature_cache: AnyArray  # by full-view index: the indices of all its features
    steps: AnyArray  # of this episode
    values: AnyArray  # scratch, by action
    annealing_steps: int
    gamma: float
    world_key: Bits
    agent_key: Bits


@inlined
def _look_up_features(env: TabularMiniGridEnv, agent: QLambdaState, rows: AnyArray) -> None:
    view_index = agent.counters[0].state
    cached_rows = agent.feature_cache[view_index]
    for kind_index in range(len(HASH_KINDS)):
        if not (view_index and cached_rows[kind_index]):
            cached_rows[kind_index] = observe_state(env, kind_index, True)
        rows[kind_index] = cached_rows[kind_index]
    _compute_action_values(agent, rows)


@inlined
def _compute_action_values(agent: QLambdaState, rows: AnyArray) -> None:
    """Set `agent.values` to the sum of the weights in `rows`."""
    for action in range(len(agent.values)):
        total = 0.0
        for kind_index in range(len(HASH_KINDS)):
            total += agent.weights[rows[kind_index], action]
        agent.values[action] = total


@inlined
def _apply_lambda_returns(
    agent: QLambdaState, length: int, next_value: float, alpha: float
) -> None:
    """Move each step's value towards its λ-return, which is cut at exploratory actions."""
    for step_index in range(length - 1, -1, -1):
        step = agent.steps[step_index]
        _compute_action_values(agent, step.rows)
        target, values = step.reward + agent.gamma * next_value, agent.values
        delta = alpha * (target - values[step.action])
        for kind_index in range(len(HASH_KINDS)):
            if step.rows[kind_index]:
                agent.weights[step.rows[kind_index], step.action] += delta / len(HASH_KINDS)
        values[step.action] += delta
        max_value = get_max_value(values, len(values))
        next_value = max_value + LAMBDA * step.greedy * (target - max_value)


@kernel
def run_training_steps(
    env: TabularMiniGridEnv, agent: QLambdaState, history: History, limits: tuple[int, int]
) -> None:
    """Train `agent` in `env` until `limits` (steps, episodes), recording to `history`."""
    counters, action_count = agent.counters[0], len(agent.values)
    while counters.steps < limits[0] and counters.episodes < limits[1]:
        step_index = counters.steps - counters.episode_began
        if not step_index:
            counters.alpha = FINAL_RATE_FRACTION ** min(counters.steps / agent.annealing_steps, 1.0)
        step, bits = agent.steps[step_index], draw_bits(agent.agent_key, counters.steps)
        _look_up_features(env, agent, step.rows)
        action = best_action = sample_greedy_action(agent.values, action_count, bits)
        if to_uniform(bits) < EPSILON * counters.alpha:
            action = to_bounded_int(draw_bits(bits, 1), action_count)
        step.action, step.greedy = action, action == best_action
        counters.state, step.reward, terminated, _ = env.sample_transition(
            0, action, agent.world_key, counters.steps
        )
        counters.steps += 1
        if terminated or step_index + 1 == env.episode_limit:
            next_value, final_rows = 0.0, agent.steps[step_index + 1].rows
            if not terminated:  # bootstrap through truncation
                _look_up_features(env, agent, final_rows)
                next_value = get_max_value(agent.values, action_count)
            _apply_lambda_returns(agent, step_index + 1, next_value, ALPHA * counters.alpha)
            counters.backups += step_index + 1
            record_episode(history, counters)
            counters.state = env.sample_initial_state(agent.world_key, counters.steps)


class QLambdaLearner(HeadingLearnerBase):
    """Q(λ) that finishes with the weights of the checkpoint with the highest return."""

    hash_kinds, checkpoint_growth, gamma = HASH_KINDS, 1.3, 1 - 1 / HORIZON

    def __init__(
        self, maze: Maze, settings: BudgetSettings, seed: int, reward: RewardProvider | None = None
    ) -> None:
        self.state_capacity = (
            SMALL_STATE_CAPACITY
            if maze.task and maze.tiles.size <= SMALL_TASK_CELLS
            else STATE_CAPACITY
        )
        self._annealing_steps = settings.steps or MAX_STEPS
        super().__init__(maze, seed, reward)
        self.reconfigure(maze, settings)
        self._next_checkpoint = 10_000

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, BudgetSettings)
        if not maze.has_same_dynamics(self._maze):
            self._set_maze(maze)
        self._maze, self._budget = maze, (settings.steps or MAX_STEPS, MAX_STEPS)
        self._is_finished &= self._get_counter("steps") >= self._budget[0]
        self._has_converged &= self._is_finished

    def reset_policy(self) -> None:
        self._agent = QLambdaState(
            counters=self._counters,
            weights=np.zeros((self.state_capacity, len(self._actions))),
            feature_cache=np.zeros((self.state_capacity, len(HASH_KINDS)), np.uint32),
            steps=np.zeros(0, STEP_DTYPE),
            values=np.zeros(len(self._actions)),
            annealing_steps=self._annealing_steps,
            gamma=self.gamma,
            world_key=get_stream_key(self._seed, RandomStream.WORLD),
            agent_key=get_stream_key(self._seed, RandomStream.AGENT),
        )
        super().reset_policy()

    def _set_maze(self, maze: Maze) -> None:
        super()._set_maze(maze)
        if self._reward_provider:
            self.gamma = self._reward_provider(maze).compute_gamma(StepEncoder(maze))
        steps = np.zeros(get_max_episode_steps(maze) + 1, STEP_DTYPE)
        self._agent = self._agent._replace(steps=steps, gamma=self.gamma)
        self._is_finished = False
        self._best_weights, self._best_return, self._last_improvement_step = self.q[:0], -np.inf, 0

    def _get_episode_limit(self, maze: Maze) -> int:
        return get_max_episode_steps(maze)

    @property
    def q(self) -> AnyArray:
        return self._best_weights if self._is_finished else self._agent.weights

    def _train_until(self, limits: tuple[int, int]) -> None:
        run_training_steps(self._env, self._agent, self._history, limits)

    def _process_evaluation(self, episodes: AnyArray) -> None:
        steps, terminated = self._get_counter("steps"), episodes["ending"] != Tile.FLOOR
        # Extrapolate a truncated episode as if it repeated forever.
        mean_return = np.mean(
            episodes["discounted"] / np.where(terminated, 1, 1 - self.gamma ** episodes["steps"])
        )
        if mean_return - self._best_return > MIN_IMPROVEMENT * abs(mean_return):
            self._last_improvement_step = steps
        if mean_return >= self._best_return:
            self._best_weights, self._best_return = (
                self.q[: self._observation_index.size[0]].copy(),
                mean_return,
            )
            self._all_terminate = bool(terminated.all())
        if steps == self._budget[0]:
            new_row_count = self._observation_index.size[0] - len(self._best_weights)
            self._best_weights, self._is_finished = (
                np.pad(self._best_weights, ((0, new_row_count), (0, 0))),
                True,
            )
            self._has_converged = self._all_terminate and 2 * self._last_improvement_step <= steps
            self._returns[-1] = steps, self.evaluate_policy().mean_return
