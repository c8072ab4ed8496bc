"""Settings of the algorithms that learn from a reward."""

from enum import IntEnum
from math import sqrt
from typing import Any, ClassVar, Literal, Self

import numpy as np

from mazebench.algorithms.base import BUDGET_SETTINGS, AlgorithmSettings, Progress, StopReason
from mazebench.algorithms.defaults import (
    DEFAULT_BACKUPS,
    compute_value_bound,
    count_open_cells,
    estimate_action_gap,
    estimate_gymnasium_budget,
    estimate_state_count,
    estimate_step_budget,
    get_finite_horizon,
    get_last_change_step,
    has_stochastic_transitions,
    round_to_one_digit,
)
from mazebench.core.settings import Scalar, declare_setting
from mazebench.evaluation.default_gamma import estimate_gamma, has_tradeoffs, requires_solving
from mazebench.worlds.maze import ACTION_COUNT, MAX_HEADING_SIDE, MAX_STEPS, Maze
from mazebench.worlds.rules import Rules

MAX_SWEEPS = 10**6
MAX_MODEL_ENTRIES = 2**22  # default upper bound on cells × memory
MAX_MEMORY = 1024
PPO_NOVELTY = 2  # in units of the goal reward
KAPPA_HELP = "Weight of the bonus κ√τ for an action last tried τ steps ago"


class UpdateRule(IntEnum):
    """The variant of the TD control loop: its backup target and planning method."""

    Q_LEARNING = 0
    SARSA = 1
    EXPECTED_SARSA = 2
    SWEEPING = 3

    @property
    def is_on_policy(self) -> bool:
        return self in (UpdateRule.SARSA, UpdateRule.EXPECTED_SARSA)


def _create_gamma_field() -> Any:
    help = "What a reward is worth one step earlier."
    return declare_setting(0.95, "γ discount", help, (0, 1), slider=(0.5, 1))


def _create_initial_value_field(default: float) -> Any:
    help = "What every value starts at. A high one makes the agent try everything."
    return declare_setting(default, "Initial value", help, (-1e15, 1e15), folded=True, live=False)


def _create_budget_field(label: str, noun: str) -> Any:
    help = f"Stop after this many {noun}, or none."
    return declare_setting(None, label, help, (1, MAX_STEPS), folded=True)


class BudgetSettings(AlgorithmSettings):
    steps: int | None = _create_budget_field("Step budget", "steps")
    episodes: int | None = _create_budget_field("Episode budget", "episodes")

    def extend_budget(self, progress: Progress) -> Self:
        budgets = {name: budget for name in BUDGET_SETTINGS if (budget := getattr(self, name))}
        return self.replace_fields(
            **{name: max(budget, 2 * getattr(progress, name)) for name, budget in budgets.items()}
        )


class QLearningSettings(BudgetSettings):
    plans_with_bonus: ClassVar[bool] = False
    rule: ClassVar[UpdateRule] = UpdateRule.Q_LEARNING
    gamma_setting: ClassVar[str] = "gamma"

    policy: Literal["greedy", "exploration-bonus", "epsilon-greedy", "boltzmann"] = declare_setting(
        "epsilon-greedy", "Policy", "How an action is chosen. Ties are broken at random."
    )
    alpha: float = declare_setting(
        0.5, "α step size", "How far a backup moves a value to its target.", (0, 1), slider=(0, 1)
    )
    gamma: float = _create_gamma_field()
    epsilon: float = declare_setting(
        0.1,
        "ε exploration",
        "Chance of a random action.",
        (0, 1),
        slider=(0, 1),
        only_with=("policy", "epsilon-greedy"),
    )
    kappa: float = declare_setting(
        1e-3,
        "κ bonus",
        f"{KAPPA_HELP}, when choosing.",
        (0, 1e6),
        slider=(1e-8, 0.1),
        logarithmic=True,
        only_with=("policy", "exploration-bonus"),
    )
    temperature: float = declare_setting(
        0.1,
        "Temperature",
        "Boltzmann's temperature in the first episode.",
        (1e-12, 1e9),
        slider=(1e-4, 10),
        logarithmic=True,
        only_with=("policy", "boltzmann"),
    )
    cooling: float = declare_setting(
        1.0,
        "Cooling",
        "After n episodes the temperature is divided by 1 + cooling × n.",
        (0, 1e6),
        folded=True,
        only_with=("policy", "boltzmann"),
    )
    alpha_decay: float = declare_setting(
        0.0,
        "α decay",
        "After t steps α is divided by 1 + decay × t.",
        (0, 1),
        folded=True,
    )
    alpha_pair_decay: float = declare_setting(
        0.0,
        "α decay by pair",
        "After n backups of a state and action, its α is divided by 1 + decay × n, which "
        "averages slip away.",
        (0, 1),
        folded=True,
        live=False,
    )
    planning_steps: int = declare_setting(0, "k planning", "Q-learning does not plan.", (0, 0))
    memory: int = declare_setting(1, "Memory", "Q-learning has no learned model.", (1, 1))
    initial_value: float = _create_initial_value_field(1.0)
    tolerance: float = declare_setting(
        1e-4,
        "Tolerance",
        "Stop when the relative Bellman residual falls under this. 0 never stops.",
        (0, 1),
        folded=True,
    )
    max_regret: float = declare_setting(
        0.0,
        "Maximum regret",
        "Where values never settle, stop when the greedy policy's return stays within this "
        "fraction of the goal reward of the optimum. 0 never stops.",
        (0, 1),
        folded=True,
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        rules = Rules() if maze.has_heading else maze.rules
        gamma = overrides.gamma
        action_gap = estimate_action_gap(rules, gamma)
        steps = get_last_change_step(maze) + estimate_step_budget(
            maze, overrides.planning_steps, gamma, cls.rule.is_on_policy
        )
        is_noisy = has_stochastic_transitions(maze) or cls.rule is UpdateRule.SARSA
        decays_by_pair = is_noisy and not (
            maze.has_heading or "alpha_decay" in overrides.model_fields_set
        )
        is_compass_sarsa = cls.rule is UpdateRule.SARSA and not maze.has_heading
        alpha = 0.3 if is_compass_sarsa else 0.5  # SARSA's targets have the noise of its own policy
        # Σα then grows fast enough to reach 1 / (1 − γ), which optimistic values need to decay.
        discount_rate = 1 - (gamma if gamma < 1 else estimate_gamma(maze))
        pair_decay = float(f"{discount_rate / (7 if is_compass_sarsa else 3):.2g}")
        # An on-policy learner avoids a route on which its own exploration is costly.
        on_policy_epsilon = min(round_to_one_digit(0.1 / sqrt(count_open_cells(maze))), 0.01)
        kappa = action_gap / sqrt(16 * ACTION_COUNT * estimate_state_count(maze))
        if cls.plans_with_bonus and rules.slip and not maze.changes:
            kappa /= 30  # a larger bonus keeps the agent off the route that it must sample
        return {
            "alpha": alpha,
            "alpha_decay": round_to_one_digit(50 / steps) if is_noisy and maze.has_heading else 0.0,
            "alpha_pair_decay": pair_decay if decays_by_pair else 0.0,
            "epsilon": on_policy_epsilon if cls.rule.is_on_policy and not maze.has_heading else 0.1,
            "max_regret": 0.03 if rules.slip else 1e-9,
            "kappa": round_to_one_digit(kappa),
            "temperature": max(round_to_one_digit(2 * action_gap), 1e-12),
            "initial_value": 1.0 if maze.has_heading else compute_value_bound(maze, gamma),
            "steps": min(steps, MAX_STEPS),
        }

    def get_advice(self, progress: Progress) -> str:
        if progress.stop is StopReason.CONVERGED:
            return "Raise initial_value, so that it tries every route, or set tolerance=0."
        advice = super().get_advice(progress)
        if self.rule.is_on_policy:
            return (
                f"{advice} Or explore less: this algorithm avoids routes where exploring is costly."
            )
        return f"{advice} In a compass maze, value-iteration is the fastest algorithm."

    def _get_incompatibility(self, maze: Maze) -> str | None:
        return None if maze.is_compiled else f"tables cannot learn {maze.task}; PPO can"


class SarsaSettings(QLearningSettings):
    rule: ClassVar[UpdateRule] = UpdateRule.SARSA


class ExpectedSarsaSettings(QLearningSettings):
    rule: ClassVar[UpdateRule] = UpdateRule.EXPECTED_SARSA


class DynaSettings(QLearningSettings):
    planning_steps: int = declare_setting(
        10,
        "k planning",
        "Backups from the learned model after each real step.",
        (0, 10_000),
        slider=(0, 100),
    )
    memory: int = declare_setting(
        1,
        "Memory",
        "How many of an action's latest outcomes the learned model keeps.",
        (1, MAX_MEMORY),
        folded=True,
        live=False,
    )
    min_tries: int = declare_setting(
        1,
        "Minimum tries",
        "Planning leaves out an action until it has been tried this often in that state.",
        (1, MAX_MEMORY),
        folded=True,
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        # A long memory estimates rare slips well, but adapts slowly to a moved wall.
        max_memory = 64 if maze.changes else MAX_MEMORY
        memory = (
            8
            if maze.has_heading
            else min(max(MAX_MODEL_ENTRIES // count_open_cells(maze), 4), max_memory)
        )
        return {
            **super().get_defaults(maze, overrides),
            "memory": memory if has_stochastic_transitions(maze) else 1,
            # Planning with one unrepresentative sample would end the exploration behind it.
            "min_tries": 32 if maze.rules.slip and not maze.has_heading else 1,
        }


class DynaPlusSettings(DynaSettings):
    plans_with_bonus: ClassVar[bool] = True

    kappa: float = declare_setting(
        1e-3,
        "κ bonus",
        f"{KAPPA_HELP}, on its planned reward.",
        (0, 1e6),
        slider=(1e-8, 0.1),
        logarithmic=True,
    )


class PrioritizedSweepingSettings(DynaSettings):
    rule: ClassVar[UpdateRule] = UpdateRule.SWEEPING

    theta: float = declare_setting(
        0.0, "θ threshold", "Only an error above this is queued.", (0, 1e6), folded=True
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        defaults = super().get_defaults(maze, overrides)
        if maze.has_heading or not maze.rules.slip:
            return defaults
        # An expected update has no sampling noise to average.
        theta = round_to_one_digit(0.1 * estimate_action_gap(maze.rules, overrides.gamma))
        defaults |= {"alpha": 1.0, "alpha_pair_decay": 0.0, "theta": theta}
        # It needs far fewer steps than Dyna, and each takes far longer.
        max_steps = int(round_to_one_digit(max(3e7, 2000 * count_open_cells(maze))))
        max_steps += get_last_change_step(maze)
        return defaults | {"steps": min(int(defaults["steps"] or 0), max_steps)}


class ValueIterationSettings(AlgorithmSettings):
    gamma_setting: ClassVar[str] = "gamma"

    gamma: float = _create_gamma_field()
    precision: float = declare_setting(
        1e-9,
        "Precision",
        "Stop when no value changes by this share of itself in a sweep. 0 never stops.",
        (0, 1),
    )
    sweeps: int = declare_setting(
        1000, "Sweep budget", "Stop after this many sweeps.", (1, MAX_SWEEPS), folded=True
    )
    finite_horizon: Literal["on", "off"] = declare_setting(
        "off",
        "Finite horizon",
        "Whether to plan for the episode limit, if the maze has one.",
        folded=True,
        live=False,
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        cell_count = count_open_cells(maze)
        sweeps = 5000 + 20 * cell_count + (20 / (1 - overrides.gamma) if overrides.gamma < 1 else 0)
        sweeps = max(
            round_to_one_digit(min(sweeps, DEFAULT_BACKUPS / cell_count)), get_finite_horizon(maze)
        )
        return {
            "sweeps": min(get_last_change_step(maze) + int(sweeps), MAX_SWEEPS),
            "finite_horizon": "on",
        }

    @classmethod
    def adapt_gamma(cls, maze: Maze, gamma: float) -> float:
        """Within an episode limit, γ need only break ties in favour of the shorter path."""
        return max(gamma, 0.999999) if get_finite_horizon(maze) and has_tradeoffs(maze) else gamma

    def _get_incompatibility(self, maze: Maze) -> str | None:
        return "value iteration needs a compass maze" if maze.has_heading else None

    def extend_budget(self, progress: Progress) -> Self:
        return self.replace_fields(sweeps=min(max(self.sweeps, 2 * progress.steps), MAX_SWEEPS))


class LinearQSettings(BudgetSettings):
    supports_driving: ClassVar[bool] = True

    alpha: float = declare_setting(
        0.1,
        "α step size",
        "Shared among the tilings. It falls to 0 as the budget is spent.",
        (0, 1),
        slider=(0, 1),
    )
    gamma: float = _create_gamma_field()
    trace_decay: float = declare_setting(
        0.8, "λ trace", "How much of an error goes to the step before.", (0, 1), slider=(0, 1)
    )
    epsilon: float = declare_setting(
        0.0, "ε exploration", "Chance of a random action.", (0, 1), slider=(0, 1)
    )
    tilings: int = declare_setting(
        16, "Tilings", "How many grids overlap.", (1, 64), folded=True, live=False
    )
    tiles: int = declare_setting(
        12, "Tiles", "Along each side of a tiling, for the car.", (1, 64), folded=True, live=False
    )
    initial_value: float = _create_initial_value_field(0.0)

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        horizon = maze.driving_task.horizon if maze.driving_task else 100
        value_bound = (
            max(float(np.nanmax(maze.get_rewards())), 0) * horizon if maze.driving_task else 0
        )
        return {
            "gamma": 1 - 1 / horizon,
            "epsilon": 0.05 if maze.is_continuing else 0.0,
            "initial_value": value_bound,
            "steps": 300_000,
        }

    def _get_incompatibility(self, maze: Maze) -> str | None:
        return None if maze.vehicle else "linear Q-learning needs the mountain car or the highway"


class PpoSettings(BudgetSettings):
    gamma_setting: ClassVar[str] = "discount"

    policy_rate: float = declare_setting(
        5e-4,
        "Learning rate",
        "Adam's step size.",
        (1e-7, 1),
        slider=(1e-5, 1e-2),
        logarithmic=True,
        live=False,
    )
    discount: float = declare_setting(
        0.99,
        "γ discount",
        "What a reward is worth one step earlier.",
        (0, 0.9999),
        slider=(0.5, 0.999),
        live=False,
    )
    entropy: float = declare_setting(
        0.01, "Entropy", "Weight of the bonus for randomness.", (0, 1), slider=(0, 0.1), live=False
    )
    novelty: float = declare_setting(
        0.0,
        "Novelty bonus",
        "In a compass maze, the nth visit to a cell adds this ÷ n to the training reward.",
        (0, 1e6),
        folded=True,
        live=False,
    )
    epochs: int = declare_setting(
        10, "Epochs", "Passes over each round of 1,024 steps.", (1, 100), folded=True, live=False
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        novelty = 0.0 if maze.has_heading else min(PPO_NOVELTY * abs(maze.rules.goal_reward), 1e6)
        return {"steps": estimate_gymnasium_budget(maze), "novelty": novelty}

    @classmethod
    def adapt_gamma(cls, maze: Maze, gamma: float) -> float:
        return min(max(gamma, 0.99), 0.9999) if requires_solving(maze) else 0.99

    def _get_incompatibility(self, maze: Maze) -> str | None:
        is_too_large = max(maze.shape) > MAX_HEADING_SIDE
        return f"PPO takes mazes up to {MAX_HEADING_SIDE} cells a side" if is_too_large else None
