"""The base reward trainer and its optimizer. A trainer never sees the true reward."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.core.values import AnyArray
from mazebench.policies.learned_reward import LearnedReward
from mazebench.worlds.step_encoder import StepEncoder

NO_TERMINALS = np.zeros(0, int)


class RewardTrainer:
    """The base trainer, and the constant-cost control: every step costs 1."""

    def __init__(
        self, encoder: StepEncoder, pairs: PreferencePairs, settings: TRexSettings, seed: int
    ) -> None:
        self._encoder, self._pairs, self._settings = encoder, pairs, settings
        self._rng = np.random.default_rng(seed)
        self.losses: list[float] = []
        self.accuracies: list[float] = []
        # observed terminal states that the agent should reach
        self.target_terminals: list[int] | None = None

    def get_remaining_steps(self) -> int:
        return 0

    def train_step(self) -> None:
        raise NotImplementedError

    def compute_reward(self, encoder: StepEncoder) -> LearnedReward:
        """Return the reward in `encoder`'s world, which may be edited but has the same size."""
        return create_step_reward(np.full((1, encoder.index_count), -1, np.float32))


def create_step_reward(step_rewards: AnyArray) -> LearnedReward:
    """Return a reward with `step_rewards` (members × step codes) and no terminal values."""
    values = np.zeros((len(step_rewards), 0))
    return LearnedReward(
        steps=step_rewards, endings=NO_TERMINALS, ending_values=values, otherwise=None
    )


class Adam:
    """Wraps torch's functional Adam: the class takes seconds to import torch's compiler."""

    def __init__(self, weights: Iterable[Tensor], learning_rate: float) -> None:
        self._weights, self._learning_rate = list(weights), learning_rate
        self._moments = [[torch.zeros_like(tensor) for tensor in self._weights] for _ in range(2)]
        self._step_counts = [torch.zeros(()) for _ in self._weights]

    def minimize_loss(self, loss: Tensor) -> None:
        """Take one gradient step on `loss`."""
        gradients = list(torch.autograd.grad(loss, self._weights))
        means, squares = self._moments
        with torch.no_grad():
            adam(
                *(self._weights, gradients, means, squares, [], self._step_counts),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=self._learning_rate,
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )
