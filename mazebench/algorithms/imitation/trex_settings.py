"""T-REX's settings, in a separate module so that reading them does not import torch."""

from typing import Literal, Self

import numpy as np

from mazebench.algorithms.base import AlgorithmSettings, Progress
from mazebench.algorithms.defaults import has_stochastic_transitions
from mazebench.algorithms.settings import BudgetSettings, DynaSettings, PpoSettings
from mazebench.core.settings import Scalar, declare_setting
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.rules import Rules

MAX_CELLS_FOR_CONTROLS = 64**2  # in a larger maze, three control runs take too long
TRACE_STEP_RANGE = (1.5 * 10**6, 2 * 10**7)


class TRexSettings(AlgorithmSettings):
    stage: int | None = declare_setting(
        None,
        "Last stage",
        "Learn from the demonstrations up to this stage; with none, from all.",
        (1, 10_000),
        live=False,
    )
    method: Literal["endings", "original", "plain", "constant-cost"] = declare_setting(
        "endings",
        "Method",
        "Endings: whole episodes, steps that cost, and a value for each ending. "
        "Original: the paper's snippets. Plain: its networks on whole episodes, with no sigmoid. "
        "Constant cost: −1 a step, with no ranking.",
        live=False,
    )
    solver: Literal["tables", "ppo"] = declare_setting(
        "tables", "Policy by", "What learns a policy from the reward.", live=False
    )
    controls: Literal["on", "off"] = declare_setting(
        "off",
        "Controls",
        "Afterwards, also run with a constant cost, with shuffled ranks and with the prior only.",
        live=False,
    )
    ranks: Literal["as-given", "shuffled", "reversed"] = declare_setting(
        "as-given", "Ranks", "Spoil the ranking, to see what it did.", folded=True, live=False
    )
    wrong_pairs: float = declare_setting(
        0.0,
        "Wrong pairs",
        "The share of ranked pairs to turn round at random.",
        (0, 1),
        slider=(0, 0.5),
        folded=True,
        live=False,
    )
    fit_steps: int = declare_setting(
        200,
        "Fit steps",
        "Gradient steps that fit the reward to the ranking. With 0, the ranking is not used.",
        (0, 100_000),
        slider=(0, 1000),
        folded=True,
        live=False,
    )
    learning_rate: float = declare_setting(
        0.05,
        "Learning rate",
        "Adam's step size.",
        (1e-6, 1),
        slider=(1e-4, 1),
        logarithmic=True,
        folded=True,
        live=False,
    )
    position_penalty: float = declare_setting(
        2.0,
        "Position penalty",
        "How much it prefers to explain a ranking by kinds of step, not by places.",
        (0, 1000),
        slider=(0, 10),
        folded=True,
        live=False,
        only_with=("method", "endings"),
    )
    snippet_length: int = declare_setting(
        50,
        "Snippet length",
        "The most steps in a snippet.",
        (1, 1000),
        folded=True,
        live=False,
        only_with=("method", "original"),
    )
    ensemble: int = declare_setting(
        5, "Networks", "How many networks are averaged.", (1, 32), folded=True, live=False
    )
    hidden_units: int = declare_setting(
        32, "Hidden units", "The width of each network.", (1, 256), folded=True, live=False
    )
    policy_steps: int = declare_setting(
        100_000,
        "Policy budget",
        "The most steps of learning a policy from the reward.",
        (1, MAX_STEPS),
        folded=True,
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        solver = (
            overrides.solver
            if maze.is_compiled or "solver" in overrides.model_fields_set
            else "ppo"
        )
        is_fast = solver == "tables" and maze.tiles.size <= MAX_CELLS_FOR_CONTROLS
        is_original = overrides.method in ("original", "plain")
        return {
            "solver": solver,
            "controls": "on" if is_fast else "off",
            "fit_steps": 1000 if is_original else 200,
            "learning_rate": 1e-3 if is_original else 0.05,
            "policy_steps": overrides.replace_fields(solver=solver).get_solver_settings(maze).steps,
        }

    def get_solver_settings(self, maze: Maze) -> BudgetSettings:
        """Return the policy solver's settings for `maze`, independent of the true reward."""
        if self.solver == "ppo":
            return PpoSettings.resolve_settings(maze, {}, {"discount": 0.99, "novelty": 0})
        if maze.is_view_only:
            return BudgetSettings(
                steps=int(round(np.clip(800 * maze.tiles.size**2, *TRACE_STEP_RANGE), -5))
            )
        if not maze.has_heading:
            maze = maze.replace_fields(rules=Rules(slip=maze.rules.slip, slips=maze.rules.slips))
        # With step costs and a best terminal value of 0, looping is never optimal at gamma=1.
        gamma, initial_value = (0.95, 20) if self.method in ("original", "plain") else (1, 0)
        alpha = 0.5 if has_stochastic_transitions(maze) else 1
        overrides = {
            "gamma": gamma,
            "initial_value": initial_value,
            "planning_steps": 100,
            "alpha": alpha,
        }
        return DynaSettings.resolve_settings(maze, {}, overrides)

    def _get_incompatibility(self, maze: Maze) -> str | None:
        if maze.is_continuing:
            return "T-REX needs a maze with a goal; try apprenticeship"
        return (PpoSettings() if self.solver == "ppo" else DynaSettings()).get_incompatibility(maze)

    @property
    def uses_ranking(self) -> bool:
        """Whether the reward depends on the ranks and the preferences."""
        return self.fit_steps > 0 and self.method != "constant-cost"

    def get_control_settings(self) -> dict[str, Self]:
        if self.controls == "off":
            return {}
        base = self.without_controls()
        return {
            "constant_cost": base.replace_fields(method="constant-cost"),
            "shuffled_ranks": base.replace_fields(ranks="shuffled"),
            "prior_only": base.replace_fields(fit_steps=0),
        }

    def without_controls(self) -> Self:
        return self.replace_fields(controls="off")

    def extend_budget(self, progress: Progress) -> Self:
        return self.replace_fields(policy_steps=max(self.policy_steps, 2 * progress.steps))
