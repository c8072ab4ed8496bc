"""The base learner of the classic inverse methods. One step is one iteration."""

from abc import ABC, abstractmethod
from collections import defaultdict
from copy import copy
from typing import NamedTuple

import numpy as np

from mazebench.algorithms.base import TRUE_RETURN, AlgorithmSettings, Curve, Progress, Snapshot
from mazebench.algorithms.imitation.classic_settings import ClassicSettings
from mazebench.algorithms.imitation.irl_problem import IRLProblem, create_world_mdp
from mazebench.core.formatting import format_count
from mazebench.core.values import AnyArray
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.policies.learned_reward import LEARNED_REWARD
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.tiles import Tile

AGREEMENT = "Agreement"
EVALUATION_INTERVAL = 10  # iterations between evaluations, for methods that produce no policy
Point = tuple[int, float]


class IterationResult(NamedTuple):
    metrics: dict[str, float]  # to be plotted
    q: AnyArray | None = None  # of this iteration's policy, in the demonstrations' world
    is_final: bool = False


class ClassicLearner[SettingsT: ClassicSettings](ABC):
    """Fits a reward in the demonstrations' maze, and solves it again after each edit.

    The true reward is read only to plot the return of each iteration's policy.
    """

    def __init__(
        self, maze: Maze, settings: SettingsT, seed: int, dataset: DemonstrationDataset
    ) -> None:
        self._settings, self._seed, self._best_return = settings, seed, dataset.best_return
        self._problem = self._current_problem = IRLProblem(maze, dataset, settings)
        driving_metrics = (
            maze.driving_task.compute_driving_metrics(
                [episode.cells for episode in dataset.episodes]
            )
            if maze.driving_task
            else {}
        )
        self._demonstration_metrics = {
            f"shown_{name}": value for name, value in driving_metrics.items()
        } | dataset.baseline_metrics
        self._iteration_count, self._is_done = 0, False
        self._metric_history: defaultdict[str, list[Point]] = defaultdict(list)
        self._problem.compute_expected_visits(
            self._problem.solve_q(self._create_zero_weights())
        )  # loads the kernels
        self._initialize_state()

    @abstractmethod
    def _initialize_state(self) -> None: ...

    @abstractmethod
    def _run_iteration(self) -> IterationResult: ...

    @abstractmethod
    def _get_weights(self) -> AnyArray | None:
        """Return the current reward weights, or None if the method learns no reward."""

    def _create_zero_weights(self) -> AnyArray:
        return np.zeros(self._problem.features.shape[1])

    def _compute_q(self, problem: IRLProblem) -> AnyArray:
        """Return the Q table of the current policy in `problem`."""
        weights = self._get_weights()
        assert weights is not None
        return problem.solve_q(weights)

    def _get_mixture(self) -> list[tuple[float, AnyArray]]:
        """Return each mixture member's probability and reward weights; empty if no mixture."""
        return []

    def _compute_layers(self) -> dict[str, AnyArray]:
        """Return additional layers, indexed by state."""
        return {}

    def _get_metrics(self) -> dict[str, float]:
        return {}

    def _describe_status(self) -> list[str]:
        """Return the method's own parts of the progress text."""
        return []

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, type(self._settings))
        if not maze.has_same_dynamics(self._current_problem.world_mdp.maze):
            self._current_problem = copy(self._problem)
            self._current_problem.set_world_mdp(create_world_mdp(maze))
        self._settings = settings
        self._problem.solution_cache_size = self._current_problem.solution_cache_size = (
            settings.solution_cache_size
        )

    def advance(self, steps: int, episodes: int) -> int:
        initial_count, problem, budget = (
            self._iteration_count,
            self._problem,
            self._settings.iterations,
        )
        while (
            self._iteration_count < min(initial_count + min(steps, episodes), budget)
            and not self._is_done
        ):
            metrics, q, self._is_done = self._run_iteration()
            self._iteration_count = count = self._iteration_count + 1
            if q is None and (
                self._is_done or count in (1, budget) or not count % EVALUATION_INTERVAL
            ):
                q = self._compute_q(problem)
            if q is not None:
                metrics[AGREEMENT] = problem.compute_agreement(q)
                metrics[TRUE_RETURN] = problem.world_mdp.evaluate_true_return(q, self._seed)
            for name, value in metrics.items():
                self._metric_history[name].append((count, value))
        return self._iteration_count - initial_count

    def get_progress(self) -> Progress:
        count, budget = self._iteration_count, (self._settings.iterations, MAX_STEPS)
        stage = " · ".join([format_count(count, "iteration"), *self._describe_status()])
        return Progress.from_budget(budget, self._is_done, steps=count, episodes=count, stage=stage)

    def get_memory_bytes(self) -> int:
        return sum(array.nbytes for array in (*self._problem.model, self._problem.features.data))

    def get_episode_steps(self) -> AnyArray:
        return np.zeros(0, int)

    def get_snapshot(self) -> Snapshot:
        problem, weights, q = (
            self._current_problem,
            self._get_weights(),
            self._compute_q(self._current_problem),
        )
        tiles = problem.world_mdp.maze.tiles
        rewards = (
            {}
            if weights is None
            else {LEARNED_REWARD: problem.world_mdp.map_to_cells(problem.compute_rewards(weights))}
        )
        layers = rewards | {
            name: self._problem.world_mdp.map_to_cells(values)
            for name, values in self._compute_layers().items()
        }
        base = Snapshot(progress=self.get_progress(), tiles=tiles)
        snapshot, mixture = problem.world_mdp.attach_policy(base, q), self._get_mixture()
        agreements = (
            probability * self._problem.compute_agreement(self._problem.solve_q(member_weights))
            for probability, member_weights in mixture
        )
        agreement = sum(agreements) or self._problem.compute_agreement(
            self._compute_q(self._problem)
        )
        metrics = self._demonstration_metrics | {"agreement": agreement, "gamma": problem.gamma}
        walls = np.where(tiles == Tile.WALL.value, np.nan, 0)
        return snapshot.replace_fields(
            layers={name: layer + walls for name, layer in layers.items()} | snapshot.layers,
            curves=self._create_curves(),
            measures=metrics | self._get_metrics(),
            members=[
                (
                    probability,
                    problem.world_mdp.attach_policy(base, problem.solve_q(member_weights)),
                )
                for probability, member_weights in mixture
            ],
        )

    def _create_curves(self) -> dict[str, Curve]:
        history = self._metric_history or {name: list[Point]() for name in (AGREEMENT, TRUE_RETURN)}
        curves = {
            name: Curve.from_step_points(points).replace_fields(x_label="iteration")
            for name, points in history.items()
        }
        return curves | {
            TRUE_RETURN: curves[TRUE_RETURN].with_reference(
                self._best_return, self._iteration_count
            )
        }
