"""The input of a classic inverse method: an MDP without a reward, features and episodes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from mazebench.algorithms.imitation.classic_settings import ClassicSettings
from mazebench.algorithms.imitation.compass_mdp import CompassMDP
from mazebench.algorithms.imitation.driving_mdp import DrivingMDP
from mazebench.algorithms.imitation.heading_mdp import HeadingMDP
from mazebench.algorithms.imitation.world_mdp import WorldMDP
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.evaluation.mdp_solvers import (
    compute_greedy_occupancy,
    compute_greedy_probs,
    compute_optimal_q,
)
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

REWARD_GAP = 0.02  # separation enforced between rewards, as a fraction of their range
TERMINAL_BONUSES = 0.1, 0.4, 1.6, 6.4, 100  # multiples of the reward range
SEGMENT_HORIZONS = 5  # segment length, in horizons


def create_world_mdp(maze: Maze) -> WorldMDP:
    """Return the WorldMDP for the kind of `maze`."""
    if maze.has_heading:
        return HeadingMDP(maze, maze.useful_actions, [])
    return DrivingMDP(maze) if maze.vehicle else CompassMDP(maze)


def _prepare_demonstrations(
    dataset: DemonstrationDataset, world_mdp: WorldMDP
) -> list[tuple[Trajectory, str | None]]:
    """Return encoded (episode, demonstrator) pairs, in an order independent of the ranking.

    Unless most terminations are failures, a final failing step is dropped as an accident.
    """
    encoded = sorted(
        zip(
            map(world_mdp.encode_trajectory, dataset.episodes),
            dataset.demonstrator_names,
            strict=True,
        ),
        key=lambda pair: (pair[0].cells.tobytes(), pair[0].actions.tobytes()),
    )
    if not (encoded := [(episode, name) for episode, name in encoded if len(episode.actions)]):
        raise InputError("no action of the demonstrations does anything; record some that move")
    success_count = sum(episode.outcome is EpisodeOutcome.GOAL for episode in dataset.episodes)
    if sum(episode.terminated for episode in dataset.episodes) > 2 * success_count:
        return encoded
    return [
        (
            Trajectory(episode.actions[:-1], episode.cells[:-1], EpisodeOutcome.UNFINISHED)
            if has_failed
            else episode,
            name,
        )
        for episode, name in encoded
        if not (has_failed := episode.terminated and episode.outcome is not EpisodeOutcome.GOAL)
        or len(episode.actions) > 1
    ]


def _find_final_states(successors: AnyArray) -> AnyArray:
    """Return the state reached from each state after at least len(`successors`) steps."""
    for _ in range(len(successors).bit_length()):
        successors = successors[successors]
    return successors


class IRLProblem:
    def __init__(
        self, maze: Maze, dataset: DemonstrationDataset, settings: ClassicSettings
    ) -> None:
        self._settings, self._maze_and_episodes = settings, (maze, dataset.episodes)
        world_mdp = create_world_mdp(maze).adapt_to_demonstrations(*self._maze_and_episodes)
        demonstrations, self.solution_cache_size = (
            _prepare_demonstrations(dataset, world_mdp),
            settings.solution_cache_size,
        )
        self.episodes, self.names = (
            [episode for episode, _ in demonstrations],
            [name for _, name in demonstrations],
        )
        max_length = max(len(episode.actions) for episode in self.episodes)
        self.gamma = 1 - 1 / (settings.horizon or min(max(max_length, sum(maze.shape)), 10_000))
        self.is_episodic = 2 * sum(episode.terminated for episode in dataset.episodes) >= len(
            dataset.episodes
        )
        self._terminal_ids, first_indices = np.unique(
            world_mdp.terminal_ids[world_mdp.model.is_terminal], return_index=True
        )
        self.set_world_mdp(world_mdp)
        # Masks over the features: those of terminal states, and those of reached terminal states.
        reached = np.isin(
            self._terminal_ids,
            world_mdp.terminal_ids[[episode.cells[-1] for episode in self.episodes]],
        )
        step_feature_count = self.features.shape[1] - len(self._terminal_ids)
        self.terminal_feature_mask = np.arange(self.features.shape[1]) >= step_feature_count
        self.reached_feature_mask = np.pad(reached, (step_feature_count, 0))
        self._reached_ids = self._terminal_ids[reached]
        self._reached_tiles = world_mdp.tiles[world_mdp.model.is_terminal][first_indices][reached]

    def set_world_mdp(self, world_mdp: WorldMDP) -> None:
        """Rebuild the same features on `world_mdp`, which may be edited but has the same size.

        The last features are terminal indicators. A terminal state has no other feature: it is
        absorbing, so it would dominate the steps that shared one.
        """
        world_mdp = world_mdp.adapt_to_demonstrations(*self._maze_and_episodes)
        self.world_mdp, self.model, self._is_reachable = (
            world_mdp,
            world_mdp.model,
            world_mdp.get_reachable_mask(),
        )
        self._solution_cache: dict[bytes, AnyArray] = {}
        self._is_free = is_free = np.isin(range(len(world_mdp.cells)), self.model.decision_states)
        known_terminals = np.flatnonzero(np.isin(world_mdp.terminal_ids, self._terminal_ids))
        indices = (
            known_terminals,
            self._terminal_ids.searchsorted(world_mdp.terminal_ids[known_terminals]),
        )
        terminal_features = csr_array(
            (np.ones(len(known_terminals)), indices), (len(is_free), len(self._terminal_ids))
        )
        step_features = world_mdp.compute_features(self._settings).multiply(is_free[:, None])
        self.features = hstack([step_features, terminal_features], format="csr", dtype=float)
        self.features.eliminate_zeros()

    def _compute_adjusted_rewards(self, weights: AnyArray) -> tuple[AnyArray, AnyArray]:
        """Return per-state rewards and the mask of target terminal states.

        The weights say little about unvisited states. So if most episodes terminate, the best
        target is raised above every step reward. Any other non-goal terminal gets the minimum.
        """
        rewards, tiles = self.features @ weights, self.world_mdp.tiles
        gap, is_target = REWARD_GAP * np.ptp(rewards) or REWARD_GAP, np.zeros(len(tiles), bool)
        for kind in set(self._reached_tiles):
            states = np.isin(
                self.world_mdp.terminal_ids, self._reached_ids[self._reached_tiles == kind]
            )
            if not (states := states & (tiles == kind) & self._is_reachable).any():
                states = tiles == kind  # an edit has moved these terminal states
                rewards[states] = weights[self.reached_feature_mask][
                    self._reached_tiles == kind
                ].max()
            is_target |= states
        if self.is_episodic and is_target.any():
            margin = rewards[is_target].max() - rewards[self.model.decision_states].max()
            rewards[is_target] += 0 if margin > 0 else gap - margin
        rewards[self.model.is_terminal & (tiles != Tile.GOAL.value) & ~is_target] = (
            rewards.min() - gap
        )
        return rewards, is_target

    def create_random_q(self, seed: int) -> AnyArray:
        """Return a random Q table from `seed`, for the initial policy."""
        return np.random.default_rng(seed).random(self.model.q_shape)

    def compute_rewards(self, weights: AnyArray) -> AnyArray:
        """Return the per-state rewards for `weights`."""
        return self._compute_adjusted_rewards(weights)[0]

    def compute_optimal_q(self, weights: AnyArray) -> AnyArray:
        """Return the optimal Q table for `weights`, even if its policy never terminates."""
        return compute_optimal_q(self.model, self.compute_rewards(weights), self.gamma)

    def solve_q(self, weights: AnyArray) -> AnyArray:
        """Return the Q table that the methods output for `weights`, with caching.

        States whose optimal policy never terminates use a solution with higher terminal rewards.
        """
        if (key := weights.tobytes()) not in self._solution_cache:
            rewards, is_target = self._compute_adjusted_rewards(weights)
            q = compute_optimal_q(self.model, rewards, self.gamma)
            for bonus in TERMINAL_BONUSES if self.is_episodic and is_target.any() else ():
                if not (is_looping := self._find_nonterminating_states(q)).any():
                    break
                raised = rewards + bonus * np.ptp(rewards) * is_target
                q[is_looping] = compute_optimal_q(self.model, raised, self.gamma)[is_looping]
            self._solution_cache[key] = q
            if len(self._solution_cache) > self.solution_cache_size:
                del self._solution_cache[next(iter(self._solution_cache))]
        return self._solution_cache[key].copy()

    def _find_nonterminating_states(self, q: AnyArray) -> AnyArray:
        """Return the mask of states that never terminate, if actions have one dominant outcome."""
        model, states = self.model, np.arange(len(q))
        probabilities, next_states = (
            table[states, q.argmax(axis=1)] for table in (model.transition_probs, model.next_states)
        )
        final_states = _find_final_states(
            np.where(model.is_terminal, states, next_states[states, probabilities.argmax(axis=1)])
        )
        is_decidable = self._is_free & self._is_reachable & (probabilities.max(axis=1).min() > 0.5)
        return np.asarray(is_decidable & ~model.is_terminal[final_states])

    def compute_empirical_visits(self, episodes: Sequence[Trajectory]) -> AnyArray:
        """Return the mean discounted state visits of `episodes`, rescaling truncated ones."""
        total = np.zeros(len(self.model.is_terminal))
        for episode in episodes:
            weights = self.gamma ** np.arange(len(episode.actions))
            weights[-1] /= 1 - self.gamma * episode.terminated
            np.add.at(total, episode.cells[1:], weights / weights.sum() / (1 - self.gamma))
        return total / len(episodes)

    def split_into_segments(self, episodes: Sequence[Trajectory]) -> list[Trajectory]:
        """Split long non-terminated `episodes`, since discounting would hide their later steps."""
        horizon, segments = round(1 / (1 - self.gamma)), []
        for episode in episodes:
            if episode.terminated or len(episode.actions) <= SEGMENT_HORIZONS * horizon:
                segments.append(episode)
                continue
            for start in range(0, len(episode.actions) - horizon, -(-horizon // 4)):
                actions = episode.actions[start:][: SEGMENT_HORIZONS * horizon]
                segments.append(
                    Trajectory(actions, episode.cells[start:][: len(actions) + 1], episode.outcome)
                )
        return segments

    @cached_property
    def expert_visits(self) -> AnyArray:
        return self.compute_empirical_visits(self._expert_segments)

    @cached_property
    def _expert_segments(self) -> list[Trajectory]:
        """The segments used for visit counts; non-terminated ones are excluded if episodic."""
        return self.split_into_segments(
            [episode for episode in self.episodes if episode.terminated or not self.is_episodic]
        )

    @cached_property
    def starts(self) -> AnyArray:
        return np.array([segment.cells[0] for segment in self._expert_segments], np.int64)

    def compute_expected_visits(self, q: AnyArray, starts: AnyArray | None = None) -> AnyArray:
        """Return the greedy policy of `q`'s visits from `starts` (default: the episodes')."""
        return compute_greedy_occupancy(
            self.model, q, self.starts if starts is None else starts, self.gamma
        )

    def count_actions(self, episodes: Sequence[Trajectory], gamma: float = 1.0) -> AnyArray:
        """Return the state × action counts in `episodes`, discounted by `gamma`."""
        counts = np.zeros(self.model.q_shape)
        for episode in episodes:
            np.add.at(
                counts,
                (episode.cells[:-1], episode.actions),
                gamma ** np.arange(len(episode.actions)),
            )
        return counts

    @cached_property
    def votes(self) -> AnyArray:
        """Votes per state and action; ties go to the action nearest the end of its episode.

        In a deterministic MDP only an episode's last action in a state counts, since earlier ones
        led back to it. Where the majority would cycle, the action nearest an episode's end wins.
        """
        is_stochastic = self.model.is_stochastic
        votes, steps_to_end = (
            self._action_counts * is_stochastic,
            np.full(self._action_counts.shape, np.inf),
        )
        for episode in self.episodes:
            cells, reverse_indices = np.unique(episode.cells[-2::-1], return_index=True)
            pairs = cells, episode.actions[::-1][reverse_indices]
            votes[pairs] += not is_stochastic
            steps_to_end[pairs] = np.minimum(steps_to_end[pairs], reverse_indices)
        votes += 1e-3 / (1 + steps_to_end)
        if not is_stochastic:
            cycling = np.flatnonzero(self._find_cycling_states(votes))
            votes[cycling, steps_to_end[cycling].argmin(axis=1)] = votes[cycling].sum(axis=1) + 1e-3
        return np.asarray(votes)

    def _find_cycling_states(self, votes: AnyArray) -> AnyArray:
        """Return the mask of states from which the majority policy never leaves voted states."""
        cells, has_votes = np.arange(len(votes)), votes.max(axis=1) > 0
        successors = np.where(
            has_votes, self.model.next_states[cells, votes.argmax(axis=1), 0], cells
        )
        return np.asarray(has_votes[_find_final_states(successors)])

    @cached_property
    def _action_counts(self) -> AnyArray:
        return self.count_actions(self.episodes)

    def compute_agreement(self, q: AnyArray) -> float:
        """Return the fraction of demonstrated actions that the greedy policy of `q` takes."""
        return float(
            (self._action_counts * compute_greedy_probs(q)).sum() / self._action_counts.sum()
        )
