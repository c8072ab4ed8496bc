"""A network that predicts the action from a state's features and local context."""

from functools import lru_cache

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from mazebench.algorithms.imitation.irl_problem import IRLProblem
from mazebench.algorithms.imitation.reward_trainer import Adam
from mazebench.algorithms.torch_threads import use_single_thread
from mazebench.core.values import AnyArray

HIDDEN_UNITS, LEARNING_RATE = 64, 0.03


class CloneNetwork:
    def __init__(self, problem: IRLProblem, action_probs: AnyArray, seed: int) -> None:
        demonstrated, rng = np.flatnonzero(action_probs.any(axis=1)), np.random.default_rng(seed)
        inputs = _build_inputs(problem)[demonstrated]
        self._active_inputs = np.unique(inputs.indices)  # the other inputs get no gradient
        self._inputs = torch.from_numpy(inputs[:, self._active_inputs].toarray()).float()
        self._targets = torch.from_numpy(action_probs[demonstrated]).float()
        self._layers = [
            torch.from_numpy(rng.normal(0, 0.2, shape)).float().requires_grad_()
            for shape in (
                (len(self._active_inputs), HIDDEN_UNITS),
                (HIDDEN_UNITS, action_probs.shape[1]),
            )
        ]
        self._optimizer = Adam(self._layers, LEARNING_RATE)

    def _compute_logits(self, preactivations: Tensor) -> Tensor:
        return preactivations.tanh() @ self._layers[1]

    @use_single_thread()
    def train_step(self) -> float:
        """Take one gradient step and return the cross-entropy loss."""
        logits = self._compute_logits(self._inputs @ self._layers[0])
        loss = torch.nn.functional.cross_entropy(logits, self._targets)
        self._optimizer.minimize_loss(loss)
        return loss.item()

    @use_single_thread()
    def predict_probabilities(self, problem: IRLProblem) -> AnyArray:
        """Return the action probabilities in every state of `problem`."""
        preactivations = (
            _build_inputs(problem)[:, self._active_inputs] @ self._layers[0].detach().numpy()
        )
        with torch.no_grad():
            action_probs = (
                self._compute_logits(torch.from_numpy(preactivations).float())
                .softmax(1)
                .double()
                .numpy()
            )
        return np.asarray(
            action_probs * np.isin(range(len(action_probs)), problem.model.decision_states)[:, None]
        )


@lru_cache(2)
def _build_inputs(problem: IRLProblem) -> csr_array:
    dense = np.column_stack(
        [problem.world_mdp.compute_context(), np.ones(len(problem.model.is_terminal))]
    )
    return hstack([problem.features, csr_array(dense)], format="csr")
