"""Proximal policy optimisation (Schulman and others, 2017), by Stable-Baselines3."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from mazebench.algorithms.approximate.ppo_env import NoveltyBonus, PpoEnv
from mazebench.algorithms.base import (
    EPISODE_STEPS,
    TRUE_RETURN,
    AlgorithmSettings,
    Curve,
    Progress,
    Snapshot,
)
from mazebench.algorithms.defaults import estimate_gymnasium_budget
from mazebench.algorithms.global_rng import GlobalRngScope
from mazebench.algorithms.settings import PpoSettings
from mazebench.algorithms.snapshot_layers import add_action_values
from mazebench.algorithms.torch_threads import use_single_thread
from mazebench.core.values import AnyArray
from mazebench.evaluation.score import Score
from mazebench.policies.heading_policy import NetworkPolicy, encode_cells
from mazebench.policies.learned_reward import RewardProvider
from mazebench.worlds.episode_runner import EpisodeSummary
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS, Maze
from mazebench.worlds.minigrid.view import Action
from mazebench.worlds.tiles import TERMINAL_TILES, Tile

ENV_COUNT, ROLLOUT_STEPS, BATCH_SIZE = 8, 128, 64
STEPS_PER_UPDATE = ENV_COUNT * ROLLOUT_STEPS
SCORED_EPISODES = 50


class _CopyableVecNormalize(VecNormalize):
    """A VecNormalize whose copies keep their environments, which the base class drops."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"class_attributes": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


class PpoLearner:
    """PPO, updated every 1,024 steps. Steps are only counted until an update is due."""

    def __init__(
        self, maze: Maze, settings: PpoSettings, seed: int, reward: RewardProvider | None = None
    ) -> None:
        self._maze, self._settings, self._seed, self._reward_provider = maze, settings, seed, reward
        self._actions = maze.useful_actions if maze.has_heading else tuple(Action)[:ACTION_COUNT]
        self._steps = 0
        self._episode_log: list[EpisodeSummary] = []
        self._returns: list[tuple[int, float]] = []
        self._entropies: list[float] = []
        seeds = np.random.SeedSequence(self._seed).generate_state(2)
        generator = torch.Generator().manual_seed(int(seeds[0]))
        self._torch_rng_state, self._rng_scope = (
            generator.get_state(),
            GlobalRngScope(int(seeds[1])),
        )
        self.reset_policy()

    @contextmanager
    def _use_run_rng(self) -> Iterator[None]:
        """Install this run's states in the global generators, which Stable-Baselines3 uses."""
        with self._rng_scope.activate_states(), use_single_thread():
            outer_state = torch.get_rng_state()
            torch.set_rng_state(self._torch_rng_state)
            try:
                yield
            finally:
                self._torch_rng_state = torch.get_rng_state()
                torch.set_rng_state(outer_state)

    def reset_policy(self) -> None:
        """Reset the networks and reload the reward. Counters and curves continue."""
        settings = self._settings
        with self._use_run_rng():
            self._model = PPO(
                "MlpPolicy",
                self._create_vec_env(),
                learning_rate=settings.policy_rate,
                n_steps=ROLLOUT_STEPS,
                batch_size=BATCH_SIZE,
                n_epochs=settings.epochs,
                gamma=settings.discount,
                ent_coef=settings.entropy,
                device="cpu",
            )
        self._model.set_logger(Logger(None, []))  # the default logger creates a directory

    def _create_vec_env(self) -> VecNormalize:
        reward = self._reward_provider(self._maze) if self._reward_provider else None
        seeds = np.random.SeedSequence([self._seed, self._steps]).spawn(ENV_COUNT)
        novelty = NoveltyBonus(0 if self._maze.has_heading else self._settings.novelty)
        envs = [
            PpoEnv(
                self._maze,
                self._actions,
                seed,
                self._episode_log,
                reward,
                self._settings.discount,
                novelty,
            )
            for seed in seeds
        ]
        vec_env = DummyVecEnv([iter(envs).__next__] * ENV_COUNT)
        self._vec_env = _CopyableVecNormalize(vec_env, gamma=self._settings.discount)
        return self._vec_env

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, PpoSettings)
        previous_maze, self._maze, self._settings = self._maze, maze, settings
        if not maze.has_same_dynamics(previous_maze):
            statistics = self._vec_env.obs_rms, self._vec_env.ret_rms
            self._model.set_env(self._create_vec_env())
            self._vec_env.obs_rms, self._vec_env.ret_rms = statistics

    def _get_budget(self) -> tuple[int, int]:
        settings = self._settings
        has_no_limit = not (self._maze.has_heading or self._maze.rules.episode_limit)
        default_budget = estimate_gymnasium_budget(self._maze) if has_no_limit else MAX_STEPS
        return settings.steps or default_budget, settings.episodes or MAX_STEPS

    def advance(self, steps: int, episodes: int) -> int:
        if self.get_progress().stop or not episodes:
            return 0
        step_count = min(
            steps,
            STEPS_PER_UPDATE - self._steps % STEPS_PER_UPDATE,
            self._get_budget()[0] - self._steps,
        )
        self._steps += step_count
        if step_count and self._steps % STEPS_PER_UPDATE == 0:
            with self._use_run_rng():
                self._model.learn(STEPS_PER_UPDATE, reset_num_timesteps=False)
            del self._model.policy.action_dist.distribution  # its graph cannot be deep-copied
            self._returns.append(
                (self._steps, self.evaluate_policy().mean_return if self._episode_log else np.nan)
            )
            self._entropies.append(-self._model.logger.name_to_value["train/entropy_loss"])
        return step_count

    def evaluate_policy(self) -> Score:
        """Return the score of the latest training episodes, which include exploration."""
        recent = self._episode_log[-SCORED_EPISODES:] or [EpisodeSummary(0, False, False, 0)]
        return Score.from_episodes(*map(np.array, list(zip(*recent, strict=True))[:3]))

    def get_progress(self) -> Progress:
        backups = self._steps // STEPS_PER_UPDATE * STEPS_PER_UPDATE * self._settings.epochs
        counts = {"steps": self._steps, "episodes": len(self._episode_log), "backups": backups}
        return Progress.from_budget(self._get_budget(), False, **counts)

    def get_episode_steps(self) -> AnyArray:
        return np.array([episode.steps for episode in self._episode_log], int)

    def get_memory_bytes(self) -> int:
        return 8 * self._model.rollout_buffer.observations.nbytes

    def _create_policy(self) -> NetworkPolicy:
        networks: Any = self._model.policy
        statistics: Any = self._vec_env.obs_rms
        *hidden_layers, output_layer = _extract_layers(
            *networks.mlp_extractor.value_net, networks.value_net
        )
        return NetworkPolicy(
            actions=self._actions,
            centre=statistics.mean.astype(np.float32),
            spread=np.sqrt(statistics.var + self._vec_env.epsilon).astype(np.float32),
            actor=_extract_layers(*networks.mlp_extractor.policy_net, networks.action_net),
            critic=(*hidden_layers, output_layer * np.float32(np.sqrt(self._vec_env.ret_rms.var))),
        )

    def get_snapshot(self) -> Snapshot:
        maze, policy = self._maze, self._create_policy()
        base = Snapshot(
            progress=self.get_progress(), tiles=maze.tiles, curves=self._create_curves()
        )
        if maze.has_heading:
            return base.replace_fields(policy=policy)
        q = policy.compute_input_values(encode_cells(np.arange(maze.tiles.size), maze))
        has_value = ~np.isin(maze.tiles, (Tile.WALL, *TERMINAL_TILES)).ravel()
        return add_action_values(base, maze, "preference", q, has_value)

    def _create_curves(self) -> dict[str, Curve]:
        totals = np.append(0, self.get_episode_steps().cumsum())
        returns = Curve.from_step_points(self._returns)
        return {
            EPISODE_STEPS: Curve.from_episode_totals(totals, logarithmic=True),
            TRUE_RETURN: returns,
            "Policy entropy": Curve(x_label="step", x=returns.x, y=np.array(self._entropies)),
        }


def _extract_layers(*modules: torch.nn.Module) -> tuple[AnyArray, ...]:
    linear_layers = (module for module in modules if isinstance(module, torch.nn.Linear))
    return tuple(
        torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in linear_layers
    )
