"""The default T-REX reward trainer, which fits a ranking of whole episodes.

Episodes terminate here, so the sign of the reward alone could make an agent avoid termination or
jump into a hole. Hence every step has a cost, and every terminal state has its own learned value.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize, softplus

from mazebench.algorithms.imitation.cost_ensemble import COST_REGULARIZATION, CostEnsemble
from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.algorithms.imitation.reward_trainer import Adam, RewardTrainer
from mazebench.algorithms.imitation.terminal_states import RankedTerminals
from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.algorithms.torch_threads import use_single_thread
from mazebench.core.values import AnyArray
from mazebench.policies.learned_reward import HORIZON, LearnedReward
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.rollout import rollout_policy
from mazebench.worlds.step_encoder import TRUNCATED_CODE, StepEncoder
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import Trajectory

RANDOM_WALK_COUNT, RANDOM_WALK_WEIGHT = 64, 0.1


class TerminalRewardTrainer(RewardTrainer):
    @use_single_thread()
    def __init__(
        self, encoder: StepEncoder, pairs: PreferencePairs, settings: TRexSettings, seed: int
    ) -> None:
        super().__init__(encoder, pairs, settings, seed)
        episodes = pairs.episodes
        self._typical_length = float(np.median([len(episode.actions) for episode in episodes]))
        best = episodes[pairs.compute_win_rates(np.arange(len(episodes))).argmax()]
        walks = (
            [] if encoder.maze.has_heading else [best, *_sample_random_walks(encoder, best, seed)]
        )
        counts, self._features = _count_steps(encoder, [*episodes, *walks])
        frequencies = normalize(counts[len(episodes) :], p=1)
        self._step_counts, self._random_walk_excess = (
            counts[: len(episodes)],
            frequencies[1:] - frequencies[:1],
        )

        self._observed_terminals, self._terminal_indices, preferred_index, self.target_terminals = (
            RankedTerminals.from_pairs(encoder, pairs, settings.uses_ranking)
        )
        # Initialize the preferred terminal state above all others; training may change that.
        terminal_values = torch.zeros(len(self._observed_terminals))
        if preferred_index is not None:
            terminal_values -= len(best.actions) / self._typical_length
            terminal_values[preferred_index] = 0
        self._terminal_values = terminal_values.repeat(settings.ensemble, 1).requires_grad_()

        # Each member has its own pair weights: the Bayesian bootstrap (Rubin, 1981).
        weights = pairs.weights * self._rng.exponential(size=(settings.ensemble, len(pairs.labels)))
        self._pair_weights = normalize(torch.from_numpy(weights).float(), p=1) / settings.ensemble
        self._labels = torch.from_numpy(pairs.labels).float().expand_as(self._pair_weights)
        regularization = COST_REGULARIZATION[encoder.maze.rules.moves]
        self._logit_scales = torch.from_numpy(
            self._fit_logit_scales(regularization.min_logit_scale, regularization.max_step_logit)
        ).float()
        self._cost_ensemble = CostEnsemble(self._features, regularization, settings, self._rng)
        self._optimizer = Adam(
            [*self._cost_ensemble.parameters(), self._terminal_values], settings.learning_rate
        )

    def _fit_logit_scales(self, min_logit_scale: float, max_step_logit: float) -> AnyArray:
        """Return each pair's logit scale, fitted to lengths for pairs with the same terminal.

        If length explains those pairs, costs stay uniform. Otherwise single pairs have little
        weight, and the costs follow what the better episodes have in common.
        """
        pairs = self._pairs
        lengths = (
            np.array([len(episode.actions) for episode in pairs.episodes]) / self._typical_length
        )
        has_same_terminal = (
            self._terminal_indices[pairs.better] == self._terminal_indices[pairs.worse]
        )
        scales = np.geomspace(
            max(max_step_logit * self._typical_length, min_logit_scale), min_logit_scale, 30
        )
        logits = np.outer(scales, (lengths[pairs.worse] - lengths[pairs.better])[has_same_terminal])
        losses = (
            np.logaddexp(0, logits) - pairs.labels[has_same_terminal] * logits
        ) @ pairs.weights[has_same_terminal]
        return np.where(has_same_terminal, scales[losses.argmin()], min_logit_scale)

    def get_remaining_steps(self) -> int:
        return self._settings.fit_steps - len(self.losses)

    @use_single_thread()
    def train_step(self) -> None:
        log_costs, penalty = self._cost_ensemble(*self._features)
        costs = log_costs.exp() @ self._step_counts.T / self._typical_length
        returns = self._terminal_values[:, self._terminal_indices] - costs
        margins = self._logit_scales * (
            returns[:, self._pairs.better] - returns[:, self._pairs.worse]
        )
        # Bradley and Terry (1952), on whole episodes.
        loss = binary_cross_entropy_with_logits(
            margins, self._labels, self._pair_weights, reduction="sum"
        )
        if len(self._random_walk_excess):
            # Random steps should cost more than the best demonstration's, so what it avoids is
            # costly.
            random_walk_loss = softplus(-10 * log_costs @ self._random_walk_excess.T).mean()
            penalty += RANDOM_WALK_WEIGHT * random_walk_loss
        self._optimizer.minimize_loss(loss + penalty)
        self.losses.append(loss.item())
        self.accuracies.append(self._pairs.compute_accuracy(returns.detach().mean(0).numpy()))

    @use_single_thread()
    def compute_reward(self, encoder: StepEncoder) -> LearnedReward:
        """Return the reward for `encoder`, shifted so that the best target terminal is 0."""
        costs = self._compute_step_costs(encoder)
        learned = self._terminal_values.detach().double().numpy().T * self._typical_length
        observed = dict(zip(self._observed_terminals, learned, strict=True))
        values = {
            terminal: observed[terminal]
            for terminal in self.target_terminals or ()
            if encoder.is_possible_terminal(terminal)
        }
        values = values or dict.fromkeys(encoder.get_goal_codes(), 0 * learned[0])
        max_value, min_value = (extreme(map(np.mean, values.values())) for extreme in (max, min))
        # Any other terminal state is worse than the longest path to a target terminal.
        maze, mean_costs = encoder.maze, costs.mean(0)[encoder.encode_all_cells()]
        max_path_cost = mean_costs[maze.tiles != Tile.WALL.value].sum(dtype=float)
        if maze.is_view_only:
            max_path_cost = 1.2 * HORIZON * float(mean_costs.mean())  # exceeds the agent's horizon
        if TRUNCATED_CODE in observed:
            values[TRUNCATED_CODE] = observed[TRUNCATED_CODE]
        return LearnedReward(
            steps=-costs,
            endings=np.array(list(values)),
            ending_values=np.array(list(values.values())).T - max_value,
            otherwise=min_value - max_value - max_path_cost,
        )

    def _compute_step_costs(self, encoder: StepEncoder) -> AnyArray:
        """Return the costs, scaled to the members' geometric mean, in which the priors cancel."""
        features = encoder.compute_features(np.arange(encoder.index_count))
        log_costs = self._cost_ensemble.tabulate_log_costs(*map(torch.from_numpy, features))
        return np.asarray((log_costs.mean(0).exp() * len(log_costs) * log_costs.softmax(0)).numpy())


def _count_steps(
    encoder: StepEncoder, episodes: Sequence[Trajectory]
) -> tuple[Tensor, list[Tensor]]:
    """Return each episode's counts of non-terminal step codes, and those codes' features."""
    steps = [
        encoder.encode_trajectory(episode)[: -1 if episode.terminated else None]
        for episode in episodes
    ]
    unique_codes = np.unique(np.concatenate([encoder.encode_all_cells().ravel(), *steps]))
    counts = [
        np.bincount(unique_codes.searchsorted(codes), minlength=len(unique_codes))
        for codes in steps
    ]
    features = [torch.from_numpy(matrix) for matrix in encoder.compute_features(unique_codes)]
    return torch.from_numpy(np.array(counts, np.float32)), features


def _sample_random_walks(encoder: StepEncoder, best: Trajectory, seed: int) -> list[Trajectory]:
    """Return random walks as long as the demonstration `best`, starting from its cells."""
    grid = Grid.from_maze(encoder.maze)._replace(starts=best.cells[:-1].astype(np.int64))
    unused_policy = np.zeros(len(grid.tiles), np.uint8)
    seeds = range(seed * RANDOM_WALK_COUNT, (seed + 1) * RANDOM_WALK_COUNT)
    return [
        rollout_policy(grid, walk_seed, unused_policy, len(best.actions), noise=1.0)
        for walk_seed in seeds
    ]
