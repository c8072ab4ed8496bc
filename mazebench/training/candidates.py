"""The rewards that inverse runs have learned, as candidates."""

from collections.abc import Iterable

import numpy as np

from mazebench.algorithms import registry
from mazebench.core.errors import InputError
from mazebench.reward_analysis.candidate import Candidate
from mazebench.training.result import Result
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import is_terminal_tile

NEAR_UNDISCOUNTED_GAMMA = 0.999


def create_true_candidate(maze: Maze) -> Candidate:
    """Return the true reward of `maze` as a candidate."""
    return Candidate(name="True reward", rewards=maze.get_rewards(), note="The maze's own.")


def get_latest_inverse_runs(runs: Iterable[Result], maze: Maze) -> list[Result]:
    """Return the latest of `runs` in `maze` for each inverse method."""
    matching = (
        run for run in runs if run.recipe.demonstrations and run.maze.has_same_dynamics(maze)
    )
    return list({run.recipe.algorithm: run for run in matching}.values())


def get_results_gamma(results: Iterable[Result]) -> float:
    """Return the first γ among `results`: at another, a reward may not explain its data."""
    return next(
        filter(None, (result.snapshot.measures.get("gamma") for result in results)),
        NEAR_UNDISCOUNTED_GAMMA,
    )


def create_learned_candidate(result: Result, gamma: float) -> Candidate:
    """Return the reward of `result` as a candidate, scaled to a magnitude of at most 1.

    A classic method's terminal states are absorbing, so their rewards are summed at `gamma`.
    """
    if (learned := result.reward) is None or result.maze.has_heading or result.maze.vehicle:
        raise InputError("only a reward that was learned in a compass maze can be a candidate")
    rewards, algorithm = np.nan_to_num(learned), registry.get_algorithm(result.recipe.algorithm)
    if training_gamma := result.snapshot.measures.get("gamma"):
        rewards[is_terminal_tile(result.maze.tiles)] /= 1 - gamma
    note = (
        f"{algorithm.assumption} Learned "
        f"{f'at γ {training_gamma:.3g}' if training_gamma else 'undiscounted'}."
    )
    return Candidate(
        name=algorithm.title, rewards=rewards / (np.abs(rewards).max() or 1), note=note
    )
