"""The step cost model: an ensemble of small networks, evaluated as one batch."""

from math import sqrt
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from mazebench.algorithms.imitation.trex_settings import TRexSettings

INITIAL_WEIGHT_STD = 2.0  # sets the spatial resolution of the untrained networks
PRIOR_STD = 0.05  # spread of the members' log costs before training


class CostRegularization(NamedTuple):
    """Penalties and limits on how much learned costs vary between steps."""

    # minimum logit of a preference between episodes that differ by the typical length
    min_logit_scale: float
    max_step_logit: float  # maximum logit per extra step, where that exceeds `min_logit_scale`
    kind_penalty: float
    position_penalty: float
    max_log_cost: float  # a policy's convergence time grows with the largest step cost


# Terrain can have any cost, and explains most compass rankings. A heading world has no terrain, so
# a ranking that length cannot explain is due to position or to noise.
COST_REGULARIZATION = {
    "compass": CostRegularization(30, 0, 3e-4, 2.5, 5),
    "heading": CostRegularization(3, 10, 0.7, 0.08, 1.5),
}


class CostEnsemble(torch.nn.Module):
    def __init__(
        self,
        features: list[Tensor],
        regularization: CostRegularization,
        settings: TRexSettings,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        member_count, hidden_units = settings.ensemble, settings.hidden_units
        kind_count, position_count = (matrix.shape[1] for matrix in features)
        self._regularization, self._position_penalty = regularization, settings.position_penalty

        def sample_normal(std: float, *shape: int) -> Tensor:
            return torch.from_numpy(rng.normal(0, std, (member_count, *shape))).float()

        self.hidden_weights = torch.nn.Parameter(
            sample_normal(INITIAL_WEIGHT_STD, position_count, hidden_units)
        )
        self.hidden_bias = torch.nn.Parameter(sample_normal(INITIAL_WEIGHT_STD, 1, hidden_units))
        self.output_weights = torch.nn.Parameter(torch.zeros(member_count, hidden_units, 1))
        self.kind_weights = torch.nn.Parameter(torch.zeros(member_count, kind_count))
        # A fixed random prior per member (Osband, Aslanides and Cassirer, 2018), with zero mean.
        priors = sample_normal(PRIOR_STD, kind_count + position_count)
        self._prior_weights = priors - priors.mean(0)

    def forward(self, kinds: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log costs (members × steps) at `kinds` and `positions`, and the penalty."""
        position_term, regularization = self._compute_position_term(positions), self._regularization
        log_costs = self._compute_log_costs(kinds, positions, position_term)
        penalty = (
            regularization.position_penalty * self._position_penalty * position_term.square().mean()
        )
        penalty += regularization.kind_penalty * self.kind_weights.square().sum(1).mean()
        return log_costs, penalty

    @torch.no_grad()
    def tabulate_log_costs(self, kinds: Tensor, positions: Tensor) -> Tensor:
        """Return the log costs at `kinds` and `positions`, evaluating repeated positions once."""
        is_new = pad((positions[1:] != positions[:-1]).any(1), (1, 0), value=True)
        return self._compute_log_costs(
            kinds,
            positions,
            self._compute_position_term(positions[is_new])[:, is_new.cumsum(0) - 1],
        )

    def _compute_position_term(self, positions: Tensor) -> Tensor:
        hidden = torch.tanh(positions @ self.hidden_weights + self.hidden_bias)
        return (hidden @ self.output_weights)[..., 0] / (5 * sqrt(hidden.shape[-1]))

    def _compute_log_costs(self, kinds: Tensor, positions: Tensor, position_term: Tensor) -> Tensor:
        total = (
            position_term
            + self.kind_weights @ kinds.T
            + self._prior_weights @ torch.hstack([kinds, positions]).T
        )
        return total.clamp(-self._regularization.max_log_cost, self._regularization.max_log_cost)
