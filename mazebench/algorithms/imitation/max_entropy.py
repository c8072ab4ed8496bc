"""Maximum causal entropy (Ziebart, 2010), and IRLEED (Beliaev and Pedarsani, 2024)."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from mazebench.algorithms.imitation.classic_learner import ClassicLearner, IterationResult
from mazebench.algorithms.imitation.classic_settings import IrleedSettings, MaxEntropySettings
from mazebench.algorithms.imitation.irl_problem import IRLProblem
from mazebench.core.formatting import format_number
from mazebench.core.values import AnyArray
from mazebench.evaluation.mdp_solvers import (
    StoppingCriteria,
    compute_occupancy,
    run_value_iteration,
)
from mazebench.worlds.trajectory import Trajectory

# Value iteration is warm-started from the last gradient step, so it need not converge each time.
VALUE_TOLERANCE, MAX_BACKUPS = 1e-4, 4 * 10**6
DEFAULT_DEMONSTRATOR = "unnamed"
MAX_DISPLAYED_DEMONSTRATORS = 12  # those with a bias layer and a status entry


class Likelihood:
    """The discounted log likelihood of episodes' actions under the soft-optimal policy.

    The gradient is the episodes' feature counts minus the policy's, accumulated from each action
    onwards, so that neither slips nor truncated episodes are interpreted as preferences.
    """

    def __init__(self, problem: IRLProblem, episodes: Sequence[Trajectory]) -> None:
        self._problem, episodes = problem, problem.split_into_segments(episodes)
        self._action_counts = problem.count_actions(episodes, problem.gamma) / len(episodes)
        self._values = np.zeros(len(self._action_counts))  # warm start for value iteration

    def compute_with_gradient(
        self, weights: AnyArray, criteria: StoppingCriteria | None = None
    ) -> tuple[float, AnyArray]:
        """Return the mean log likelihood per episode at `weights`, and its gradient.

        `criteria` overrides the default stopping criteria of value iteration.
        """
        model, features, gamma = self._problem.model, self._problem.features, self._problem.gamma
        criteria = criteria or StoppingCriteria(
            VALUE_TOLERANCE, min(MAX_BACKUPS // model.transition_probs.size, 60)
        )
        q = run_value_iteration(model, features @ weights, gamma, True, self._values, criteria)
        policy = np.exp(log_probs := log_softmax(q, axis=1))
        residual = model.propagate_weights(
            self._action_counts - policy * self._action_counts.sum(axis=1, keepdims=True)
        )
        gradient = compute_occupancy(model, policy, residual, gamma, criteria) @ features
        return float((self._action_counts * log_probs).sum()), gradient


class AdamAscent:
    """Adam (Kingma and Ba, 2015). Torch's would cost these methods a second to import."""

    def __init__(self, shape: int | tuple[int, ...]) -> None:
        self.parameters, self._first_moment, self._second_moment, self._step_count = (
            *np.zeros((3, *np.atleast_1d(shape))),
            0,
        )

    def apply_gradient(self, gradient: AnyArray, learning_rate: float) -> None:
        self._step_count += 1
        self._first_moment += 0.1 * (gradient - self._first_moment)
        self._second_moment += 0.01 * (gradient**2 - self._second_moment)
        denominator = np.sqrt(self._second_moment / (1 - 0.99**self._step_count)) + 1e-3
        self.parameters = (
            self.parameters
            + learning_rate * self._first_moment / (1 - 0.9**self._step_count) / denominator
        )


def add_entropy_offset(problem: IRLProblem, weights: AnyArray) -> AnyArray:
    """Return `weights` with the terminal features of `problem` raised by log(action count).

    A deterministic policy forgoes the entropy bonus of each step. Without the offset, the greedy
    policy would loop where the soft one terminates.
    """
    return np.asarray(weights + np.log(problem.model.q_shape[1]) * problem.terminal_feature_mask)


class MaxEntropy(ClassicLearner[MaxEntropySettings]):
    def _initialize_state(self) -> None:
        self._likelihood = Likelihood(self._problem, self._problem.episodes)
        self._reward_optimizer = AdamAscent(len(self._create_zero_weights()))

    def _run_iteration(self) -> IterationResult:
        likelihood, gradient = self._likelihood.compute_with_gradient(
            self._reward_optimizer.parameters
        )
        gradient -= (
            self._settings.weight_penalty
            * self._reward_optimizer.parameters
            * ~self._problem.terminal_feature_mask
        )
        self._reward_optimizer.apply_gradient(gradient, self._settings.rate)
        return IterationResult({"Log likelihood": likelihood})

    def _get_weights(self) -> AnyArray:
        return add_entropy_offset(self._problem, self._reward_optimizer.parameters)


class Irleed(ClassicLearner[IrleedSettings]):
    """Each demonstrator is soft-optimal for their skill × (the shared reward + their bias)."""

    def _initialize_state(self) -> None:
        episodes_by_name = defaultdict(list)
        for name, episode in zip(self._problem.names, self._problem.episodes, strict=True):
            episodes_by_name[name or DEFAULT_DEMONSTRATOR].append(episode)
        self._names, feature_count = sorted(episodes_by_name), len(self._create_zero_weights())
        self._likelihoods = [
            Likelihood(self._problem, episodes_by_name[name]) for name in self._names
        ]
        self._episode_fractions = np.array([len(episodes_by_name[n]) for n in self._names]) / len(
            self._problem.names
        )
        self._reward_optimizer, self._bias_optimizer = (
            AdamAscent(feature_count),
            AdamAscent((len(episodes_by_name), feature_count)),
        )
        self._log_skill_optimizer = AdamAscent(len(episodes_by_name))

    def compute_objective(
        self,
        shared: AnyArray,
        biases: AnyArray,
        log_skills: AnyArray,
        criteria: StoppingCriteria | None = None,
    ) -> tuple[float, tuple[AnyArray, AnyArray, AnyArray]]:
        """Return the objective and its gradients in `shared`, `biases` and `log_skills`."""
        skills, fractions = np.exp(log_skills)[:, None], self._episode_fractions[:, None]
        weights, penalty = skills * (shared + biases), self._settings.bias_penalty
        results = [
            likelihood.compute_with_gradient(w, criteria)
            for likelihood, w in zip(self._likelihoods, weights, strict=True)
        ]
        values, gradients = zip(*results, strict=True)
        weight_gradients = fractions * np.array(gradients)
        value = self._episode_fractions @ values - penalty / 2 * (fractions * biases**2).sum()
        weight_decay = self._settings.weight_penalty * shared * ~self._problem.terminal_feature_mask
        value -= weight_decay @ shared / 2
        parameter_gradients = (
            (skills * weight_gradients).sum(axis=0) - weight_decay,
            skills * weight_gradients - penalty * fractions * biases,
            (weights * weight_gradients).sum(axis=1),
        )
        return float(value), parameter_gradients

    def _run_iteration(self) -> IterationResult:
        optimizers = self._reward_optimizer, self._bias_optimizer, self._log_skill_optimizer
        value, gradients = self.compute_objective(
            *(optimizer.parameters for optimizer in optimizers)
        )
        for optimizer, gradient, rate_scale in zip(
            optimizers, gradients, (1, 0.3, 0.3), strict=True
        ):
            optimizer.apply_gradient(gradient, rate_scale * self._settings.rate)
        # The common component belongs to the shared reward: centre the biases and log skills on 0.
        self._bias_optimizer.parameters -= self._episode_fractions @ self._bias_optimizer.parameters
        self._log_skill_optimizer.parameters -= self._log_skill_optimizer.parameters.mean()
        return IterationResult({"Log likelihood": value})

    def _get_weights(self) -> AnyArray:
        """Return the shared reward weights, scaled by the highest skill."""
        max_skill = np.exp(self._log_skill_optimizer.parameters.max())
        return add_entropy_offset(self._problem, max_skill * self._reward_optimizer.parameters)

    def _get_skills(self) -> dict[str, float]:
        """Return each demonstrator's skill, in descending order."""
        skills = zip(
            self._names, np.exp(self._log_skill_optimizer.parameters).tolist(), strict=True
        )
        return dict(sorted(skills, key=lambda item: -item[1]))

    def _compute_layers(self) -> dict[str, AnyArray]:
        biases = list(zip(self._names, self._bias_optimizer.parameters, strict=True))[
            :MAX_DISPLAYED_DEMONSTRATORS
        ]
        return {f"Bias of {name}": self._problem.features @ bias for name, bias in biases}

    def _get_metrics(self) -> dict[str, float]:
        return {f"skill of {name}": skill for name, skill in self._get_skills().items()}

    def _describe_status(self) -> list[str]:
        skills = [f"{name} {format_number(skill, 2)}" for name, skill in self._get_skills().items()]
        return [f"skill: {', '.join(skills[:MAX_DISPLAYED_DEMONSTRATORS])}"]
