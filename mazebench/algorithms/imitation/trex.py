"""T-REX as a learner: fit a reward to the ranking, then learn a policy from that reward alone."""

from typing import Protocol

import numpy as np

from mazebench.algorithms.base import (
    TRUE_RETURN,
    AlgorithmSettings,
    Curve,
    Learner,
    Progress,
    Snapshot,
)
from mazebench.algorithms.imitation.diagnostics import (
    diagnose_policy,
    diagnose_ranking,
    diagnose_reward,
)
from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.algorithms.imitation.reward_trainer import RewardTrainer
from mazebench.algorithms.imitation.snippet_trainer import (
    EpisodeRewardTrainer,
    SnippetRewardTrainer,
)
from mazebench.algorithms.imitation.terminal_trainer import TerminalRewardTrainer
from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.algorithms.settings import BudgetSettings, PpoSettings, QLearningSettings
from mazebench.algorithms.tabular import compass_learner
from mazebench.algorithms.tabular.q_lambda import QLambdaLearner
from mazebench.core.values import AnyArray
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.evaluation.score import Score
from mazebench.policies.learned_reward import LearnedReward, RewardProvider
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.tiles import Tile
lazy from mazebench.algorithms.approximate.ppo import PpoLearner

REWARD_TRAINERS = {
    "endings": TerminalRewardTrainer,
    "original": SnippetRewardTrainer,
    "plain": EpisodeRewardTrainer,
    "constant-cost": RewardTrainer,
}


class Solver(Learner, Protocol):
    """A learner that can train on a learned reward."""

    def reset_policy(self) -> None: ...

    def evaluate_policy(self) -> Score: ...


def create_solver(
    maze: Maze, settings: BudgetSettings, seed: int, reward: RewardProvider
) -> Solver:
    """Return the learner that `settings` selects, to train in `maze` on `reward`."""
    if isinstance(settings, PpoSettings):
        return PpoLearner(maze, settings, seed, reward)
    if isinstance(settings, QLearningSettings):
        return compass_learner.create_td_learner(maze, settings, seed, reward)
    return QLambdaLearner(maze, settings, seed, reward)


class _CachedRewardProvider:
    """Caches the trainer's reward for a maze.

    It is separate from `TRex`, so that no reference cycle keeps a solver's tables alive.
    """

    def __init__(self, trainer: RewardTrainer) -> None:
        self._trainer = trainer
        self._cached: tuple[int, Maze, LearnedReward] | None = None

    def __call__(self, maze: Maze) -> LearnedReward:
        cached, step_count = self._cached, len(self._trainer.losses)
        if not (cached and cached[0] == step_count and cached[1].has_same_dynamics(maze)):
            self._cached = cached = (
                step_count,
                maze,
                self._trainer.compute_reward(StepEncoder(maze)),
            )
        return cached[2]


class TRex:
    """The T-REX learner. It reads the true reward only to plot the policy's return."""

    def __init__(
        self, maze: Maze, settings: TRexSettings, seed: int, dataset: DemonstrationDataset
    ) -> None:
        self._maze, self._settings, self._best_return = maze, settings, dataset.best_return
        self._encoder, self._baseline_metrics = StepEncoder(maze), dataset.baseline_metrics
        rng = np.random.default_rng([seed, len(dataset.episodes)])
        preferences = dataset.preferences if settings.uses_ranking else []
        pairs = PreferencePairs.from_ranking(
            dataset.episodes, dataset.ranks, preferences, settings, rng
        )
        self._ranking_notes = diagnose_ranking(pairs) if settings.uses_ranking else ()
        self._trainer = REWARD_TRAINERS[settings.method](self._encoder, pairs, settings, seed)
        self._reward_provider = _CachedRewardProvider(self._trainer)
        self._solver_settings = settings.get_solver_settings(maze).replace_fields(
            steps=settings.policy_steps
        )
        self._solver = create_solver(maze, self._solver_settings, seed, self._reward_provider)
        self._return_history: list[tuple[int, float]] = []
        # In a heading world the solver records its own return curve.
        self._next_evaluation_step = (
            MAX_STEPS if maze.has_heading or settings.solver == "ppo" else 10
        )

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, TRexSettings)
        is_edited = not np.array_equal(maze.tiles, self._maze.tiles)
        self._maze, self._settings = maze, settings
        self._solver.reconfigure(
            maze, self._solver_settings.replace_fields(steps=settings.policy_steps)
        )
        if is_edited:
            # The reward transfers to an edited maze; the policy does not.
            self._solver.reset_policy()

    def advance(self, steps: int, episodes: int) -> int:
        """Train for up to `steps` or `episodes`; during reward fitting, in gradient steps."""
        if fit_steps := min(steps, self._trainer.get_remaining_steps()):
            for _ in range(fit_steps):
                self._trainer.train_step()
            if not self._trainer.get_remaining_steps():
                self._solver.reset_policy()
            return fit_steps
        steps_taken = self._solver.advance(
            min(steps, self._next_evaluation_step - self.get_progress().steps), episodes
        )
        if self.get_progress().steps == self._next_evaluation_step:
            self._return_history.append(
                (self._next_evaluation_step, self._solver.evaluate_policy().mean_return)
            )
            self._next_evaluation_step += max(10, self._next_evaluation_step // 10)
        return steps_taken

    def get_progress(self) -> Progress:
        if not self._trainer.get_remaining_steps():
            return self._solver.get_progress()
        completed, total = len(self._trainer.losses), self._settings.fit_steps
        return Progress(
            stage=f"fitting the reward: {completed:,} of {total:,}", spent=completed / total
        )

    def get_memory_bytes(self) -> int:
        return self._solver.get_memory_bytes()

    def get_episode_steps(self) -> AnyArray:
        return self._solver.get_episode_steps()

    def get_snapshot(self) -> Snapshot:
        maze, base, reward = (
            self._maze,
            self._solver.get_snapshot(),
            self._reward_provider(self._maze),
        )
        if self._trainer.get_remaining_steps():
            shortest = base.shortest_paths
            base = Snapshot(progress=self.get_progress(), tiles=maze.tiles, shortest_paths=shortest)
        notes = self._ranking_notes + diagnose_reward(self._trainer, self._encoder)
        if base.progress.stop:
            score = self._solver.evaluate_policy()
            notes += diagnose_policy(score, self._trainer, reward, self._encoder)
        return base.replace_fields(
            layers=({} if maze.has_heading else self._compute_layers(reward)) | base.layers,
            curves=self._create_curves(base),
            reward=reward,
            measures=self._get_metrics(),
            notes=notes + base.notes,
        )

    def _compute_layers(self, reward: LearnedReward) -> dict[str, AnyArray]:
        walls = self._maze.tiles == Tile.WALL.value
        layers = reward.compute_layers(StepEncoder(self._maze))
        return {name: np.where(walls, np.nan, layer) for name, layer in layers.items()}

    def _get_metrics(self) -> dict[str, float]:
        metrics = dict(self._baseline_metrics)
        if self._trainer.accuracies and not np.isnan(self._trainer.accuracies[-1]):
            metrics["ranking_accuracy"] = round(self._trainer.accuracies[-1], 4)
        return metrics

    def _create_curves(self, base: Snapshot) -> dict[str, Curve]:
        fit_steps, step_count = np.arange(1, len(self._trainer.losses) + 1), base.progress.steps
        if not (returns := base.curves.get(TRUE_RETURN)):
            scores = (
                [*self._return_history, (step_count, self._solver.evaluate_policy().mean_return)]
                if step_count
                else []
            )
            returns = Curve.from_step_points(scores)
        return {
            "Ranking loss": Curve(
                x_label="fit step", x=fit_steps, y=np.array(self._trainer.losses)
            ),
            "Ranking accuracy": Curve(
                x_label="fit step", x=fit_steps, y=np.array(self._trainer.accuracies)
            ),
            TRUE_RETURN: returns.with_reference(self._best_return, step_count),
        }
