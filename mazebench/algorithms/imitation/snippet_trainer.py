"""T-REX as published (Brown, Goo, Nagarajan and Niekum, 2019).

An ensemble of networks learns a state-only reward from snippets of equal length. The agent receives
its sigmoid, which is positive; with no terminal values, that rewards survival.
"""

from itertools import pairwise
from math import sqrt

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.algorithms.imitation.reward_trainer import Adam, RewardTrainer, create_step_reward
from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.algorithms.torch_threads import use_single_thread
from mazebench.core.values import AnyArray
from mazebench.policies.learned_reward import LearnedReward
from mazebench.worlds.step_encoder import StepEncoder

BATCH_SIZE = 64
HIDDEN_LAYERS = 3


class SnippetRewardTrainer(RewardTrainer):
    @use_single_thread()
    def __init__(
        self, encoder: StepEncoder, pairs: PreferencePairs, settings: TRexSettings, seed: int
    ) -> None:
        super().__init__(encoder, pairs, settings, seed)
        states = [
            encoder.drop_action_group(encoder.encode_trajectory(episode))
            for episode in pairs.episodes
        ]
        unique_states, input_indices = np.unique(np.concatenate(states), return_inverse=True)
        self._inputs, self._input_indices = (
            self._build_inputs(unique_states),
            torch.from_numpy(input_indices),
        )
        self._lengths = np.array([len(episode_states) for episode_states in states])
        self._offsets = self._lengths.cumsum() - self._lengths
        sizes = [self._inputs.shape[1], *[settings.hidden_units] * HIDDEN_LAYERS, 1]
        self._layers = [self._create_layer(*shape) for shape in pairwise(sizes)]
        self._optimizer = Adam(self._layers, settings.learning_rate)

    def _build_inputs(self, states: AnyArray) -> Tensor:
        return torch.from_numpy(np.hstack(self._encoder.compute_features(states)))

    def _create_layer(self, input_size: int, output_size: int) -> Tensor:
        """Return random weights, with the biases as the last row."""
        weights = self._rng.uniform(-1, 1, (self._settings.ensemble, input_size + 1, output_size))
        return torch.from_numpy(weights / sqrt(input_size)).float().requires_grad_()

    def _compute_outputs(self, inputs: Tensor) -> Tensor:
        """Return the network outputs, members × inputs."""
        for index, layer in enumerate(self._layers):
            inputs = (inputs.relu() if index else inputs) @ layer[:, :-1] + layer[:, -1:]
        return inputs[..., 0]

    def get_remaining_steps(self) -> int:
        return self._settings.fit_steps - len(self.losses)

    def _select_snippets(
        self, better: AnyArray, worse: AnyArray
    ) -> list[tuple[AnyArray, AnyArray]]:
        """Return the (offsets, lengths) of the snippets of `better`, and those of `worse`."""
        shorter_length = np.minimum(self._lengths[better], self._lengths[worse])
        max_length = np.minimum(shorter_length, self._settings.snippet_length)
        length = self._rng.integers((max_length + 1) // 2, max_length + 1)
        # The better episode's snippet begins no earlier than the worse one's.
        worse_start = self._rng.integers(shorter_length - length + 1)
        better_start = self._rng.integers(worse_start, self._lengths[better] - length + 1)
        return [
            (self._offsets[better] + better_start, length),
            (self._offsets[worse] + worse_start, length),
        ]

    def _transform_outputs(self, outputs: Tensor) -> Tensor:
        return outputs.sigmoid()

    @use_single_thread()
    def train_step(self) -> None:
        pairs, rng = self._pairs, self._rng
        batch = rng.choice(
            len(pairs.labels), (self._settings.ensemble, BATCH_SIZE), p=pairs.weights
        )
        sums = torch.nn.functional.pad(
            self._compute_outputs(self._inputs)[:, self._input_indices].cumsum(1), (1, 0)
        )
        first, second = (
            sums.gather(1, torch.from_numpy(start + length))
            - sums.gather(1, torch.from_numpy(start))
            for start, length in self._select_snippets(pairs.better[batch], pairs.worse[batch])
        )
        labels = torch.from_numpy(pairs.labels[batch]).float()
        loss = binary_cross_entropy_with_logits(first - second, labels)
        self._optimizer.minimize_loss(loss)
        totals = sums.detach().mean(0).numpy()
        self.losses.append(loss.item())
        self.accuracies.append(
            pairs.compute_accuracy(totals[self._offsets + self._lengths] - totals[self._offsets])
        )

    @use_single_thread()
    def compute_reward(self, encoder: StepEncoder) -> LearnedReward:
        states, state_indices = np.unique(
            encoder.drop_action_group(np.arange(encoder.index_count)), return_inverse=True
        )
        with torch.no_grad():
            return create_step_reward(
                self._transform_outputs(self._compute_outputs(self._build_inputs(states))).numpy()[
                    :, state_indices
                ]
            )


class EpisodeRewardTrainer(SnippetRewardTrainer):
    """The `plain` method: whole episodes, whose unequal lengths may imply step costs."""

    def _select_snippets(
        self, better: AnyArray, worse: AnyArray
    ) -> list[tuple[AnyArray, AnyArray]]:
        return [(self._offsets[indices], self._lengths[indices]) for indices in (better, worse)]

    def _transform_outputs(self, outputs: Tensor) -> Tensor:
        return outputs
