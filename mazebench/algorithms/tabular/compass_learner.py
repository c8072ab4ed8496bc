"""The tabular TD learners in a compass maze, and their snapshots."""

import numpy as np

from mazebench.algorithms.base import (
    CUMULATIVE_REWARD,
    EPISODE_RETURN,
    EPISODE_STEPS,
    RESIDUAL,
    AlgorithmSettings,
    BackupRecord,
    Curve,
    Progress,
    Snapshot,
)
from mazebench.algorithms.defaults import estimate_step_budget
from mazebench.algorithms.history import History
from mazebench.algorithms.settings import QLearningSettings
from mazebench.algorithms.snapshot_layers import (
    compute_greedy_policy,
    count_cell_visits,
    get_trail,
    infer_tiles,
)
from mazebench.algorithms.tabular import td_control
from mazebench.algorithms.tabular.agent_state import (
    PLANNED_CAPACITY,
    AgentState,
    Parameters,
    get_last_update,
)
from mazebench.algorithms.tabular.divergence import check_values_bounded
from mazebench.algorithms.tabular.heading_learner import HeadingTDLearner
from mazebench.algorithms.tabular.regret import RegretCheck
from mazebench.algorithms.tabular.residual import ConvergenceCheck
from mazebench.core.values import AnyArray
from mazebench.evaluation.compass_score import score_by_rollouts
from mazebench.evaluation.default_gamma import has_tradeoffs
from mazebench.evaluation.gamma_search import evaluate_discounted_optimum
from mazebench.evaluation.limits import is_quick_to_solve
from mazebench.evaluation.paths import find_shortest_paths, trace_paths
from mazebench.evaluation.score import Score
from mazebench.policies.learned_reward import RewardProvider
from mazebench.worlds.gridworld.engine import Grid, sample_start_cell
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS, Maze
from mazebench.worlds.step_encoder import StepEncoder

SCORED_EPISODES = 50


def create_td_learner(
    maze: Maze, settings: QLearningSettings, seed: int, reward: RewardProvider | None = None
) -> CompassTDLearner | HeadingTDLearner:
    """Return the TD learner for `maze` with `settings` and `seed`, on any learned `reward`."""
    return (HeadingTDLearner if maze.has_heading else CompassTDLearner)(
        maze, settings, seed, reward
    )


class CompassTDLearner:
    """Learns in a compass maze, from its true reward or a learned one."""

    def __init__(
        self,
        maze: Maze,
        settings: QLearningSettings,
        seed: int,
        reward: RewardProvider | None = None,
    ) -> None:
        self._reward_provider, self._seed = reward, seed
        self._agent = AgentState.create_initial(maze.tiles.size, ACTION_COUNT, settings, seed)
        self._history = History.create_empty()
        self._convergence_check = ConvergenceCheck(
            0.0, np.zeros(0, np.int64), np.zeros(maze.tiles.size, np.int64)
        )
        self._shortest_lengths: list[tuple[int, float]] = []
        self._maze, self._settings = maze, settings
        self._set_maze(maze)
        self._reset_position()
        if settings.plans_with_bonus:
            self._invalidate_values()  # modelling untried actions as self-loops may undervalue them
        self.reconfigure(maze, settings)
        self._last_step_parameters = self._parameters
        self.advance(0, 0)  # loads the kernel outside the timed training

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, QLearningSettings)
        if not self._reward_provider:
            check_values_bounded(maze, settings.gamma, has_started=self._get_counter("steps") > 0)
        if not maze.has_same_dynamics(self._maze):
            self._set_maze(maze)
            self._invalidate_values()
            if self._get_counter("state") not in self._convergence_check.checked_cells:
                self._reset_position()
        elif settings.gamma != self._settings.gamma:
            self._invalidate_values()
        self._maze, self._settings, self._parameters = (
            maze,
            settings,
            Parameters.from_settings(settings),
        )
        tolerance = 0.0 if maze.changes else settings.tolerance
        self._convergence_check = self._convergence_check._replace(tolerance=tolerance)
        self._regret_check = self._create_regret_check() if tolerance else None
        self._has_converged = False

    def _create_regret_check(self) -> RegretCheck | None:
        """Return None where the residual test applies, or the maze is too large to solve."""
        maze, settings = self._maze, self._settings
        if self._reward_provider or not settings.max_regret:
            return None
        if not is_quick_to_solve(maze.tiles.size, maze.rules.slip):
            return None
        if not (maze.rules.slip or settings.rule.is_on_policy) and not (
            has_tradeoffs(maze) and evaluate_discounted_optimum(maze, settings.gamma).time_out_rate
        ):
            return None
        return RegretCheck(maze, settings, self._get_counter("steps"))

    def _set_maze(self, maze: Maze) -> None:
        self._grid = self._true_grid = Grid.from_maze(maze)
        self._load_learned_reward(maze)
        self._shortest_paths = find_shortest_paths(self._grid)
        self._fallback_budget = MAX_STEPS
        if self._shortest_paths.unreachable_count and not maze.rules.episode_limit:
            step_budget = estimate_step_budget(maze, self._settings.planning_steps)
            self._fallback_budget = self._get_counter("steps") + step_budget
        lengths = self._shortest_paths.lengths
        self._shortest_lengths.append(
            (self._get_counter("episodes"), lengths.mean() if len(lengths) else np.nan)
        )

    def _load_learned_reward(self, maze: Maze) -> None:
        if self._reward_provider:
            learned_rewards = self._reward_provider(maze).compute_cell_rewards(StepEncoder(maze))
            self._grid = self._grid._replace(rewards=learned_rewards.ravel())

    def reset_policy(self) -> None:
        """Reset the learned values and reload the reward. Counters and curves continue."""
        self._load_learned_reward(self._maze)
        old_agent, new_agent = (
            self._agent,
            AgentState.create_initial(
                self._maze.tiles.size, ACTION_COUNT, self._settings, self._seed
            ),
        )
        self._agent = new_agent._replace(
            counters=old_agent.counters,
            trail=old_agent.trail,
            planned_pairs=old_agent.planned_pairs,
        )

    def _invalidate_values(self) -> None:
        self._convergence_check = self._convergence_check._replace(
            checked_cells=np.flatnonzero(get_reachable_mask(self._grid))
        )

    def _reset_position(self) -> None:
        agent = self._agent
        agent.counters["state"] = sample_start_cell(
            self._grid, agent.world_key, self._get_counter("steps")
        )
        agent.counters["intent"] = 0

    def _get_counter(self, name: str) -> int:
        return int(self._agent.counters[name][0])

    def _get_budget(self) -> tuple[int, int]:
        """Return the step and episode budgets. An unreachable goal implies a finite step budget."""
        default_budget = MAX_STEPS if self._maze.changes else self._fallback_budget
        return self._settings.steps or default_budget, self._settings.episodes or MAX_STEPS

    def advance(self, steps: int, episodes: int) -> int:
        if self._has_converged:
            return 0
        start_step, budget = self._get_counter("steps"), self._get_budget()
        limits = (
            min(start_step + steps, budget[0]),
            min(self._get_counter("episodes") + episodes, budget[1]),
        )
        self._history = self._history.ensure_capacity(
            min(steps, limits[1] - self._get_counter("episodes"))
        )
        self._train_until(*limits)
        if step_count := self._get_counter("steps") - start_step:
            self._last_step_parameters = self._parameters
        return step_count

    def _train_until(self, step: int, episode: int) -> None:
        agent, check = self._agent, self._regret_check
        while True:
            limits = min(step, check.next_step if check else step), episode
            self._has_converged = td_control.train_until_converged(
                self._grid, agent, self._parameters, self._history, self._convergence_check, limits
            )
            if self._has_converged or not check or self._get_counter("steps") < check.next_step:
                return
            has_explored = self._get_counter("steps") >= check.min_steps_without_goal
            can_stop = self._get_counter("goals") or (
                has_explored and not self._shortest_paths.unreachable_count
            )
            policy = self._compute_greedy_policy(agent.learned_q)[0] if can_stop else None
            self._has_converged = check.check_policy(policy)
            if self._has_converged:
                return

    def get_progress(self) -> Progress:
        counts = {name: self._get_counter(name) for name in ("steps", "episodes", "backups")}
        return Progress.from_budget(self._get_budget(), self._has_converged, **counts)

    def get_memory_bytes(self) -> int:
        return self._agent.nbytes

    def get_episode_steps(self) -> AnyArray:
        return self._history.get_episode_steps()

    def evaluate_policy(self) -> Score:
        """Return the greedy policy's score under the true reward, for plots and reports."""
        policy = self._compute_greedy_policy(self._agent.learned_q)[0]
        return score_by_rollouts(self._true_grid, policy, self._seed, SCORED_EPISODES)

    def _compute_greedy_policy(self, q: AnyArray) -> tuple[AnyArray, AnyArray]:
        return compute_greedy_policy(q, self._agent.visit_counts, self._settings.initial_value)

    def get_snapshot(self) -> Snapshot:
        agent, shape = self._agent, self._maze.shape
        policy, values = self._compute_greedy_policy(agent.learned_q)
        layers, tables = {"Values": values}, {"Q": agent.learned_q}
        if len(agent.plain_q):
            layers["Values with bonus"], tables["with bonus"] = (
                self._compute_greedy_policy(agent.q)[1],
                agent.q,
            )
        layers["Visits"] = count_cell_visits(agent.visit_counts)
        planned_count = min(self._get_counter("planned"), PLANNED_CAPACITY)
        paths = trace_paths(self._grid, policy, self._shortest_paths.starts)
        exceeds_limit = any(len(path) - 1 > self._grid.episode_limit for path in paths)
        return Snapshot(
            progress=self.get_progress(),
            tiles=self._maze.tiles,
            layers={name: layer.reshape(shape) for name, layer in layers.items()},
            action_values={name: q[:-1].reshape(*shape, -1).copy() for name, q in tables.items()},
            curves=self._create_curves(),
            paths=paths,
            shortest_paths=self._shortest_paths.paths,
            trail=get_trail(agent),
            planned=agent.planned_pairs[:planned_count].copy(),
            beliefs=infer_tiles(agent, *shape) if len(agent.model.rows) else None,
            update=self._get_last_update(),
            notes=("The greedy path is longer than the episode limit.",) if exceeds_limit else (),
        )

    def _get_last_update(self) -> BackupRecord | None:
        if not self._get_counter("steps"):
            return None
        counters = self._agent.counters[0]
        cell, action = divmod(int(counters["pair"]), ACTION_COUNT)
        return get_last_update(
            counters,
            self._last_step_parameters,
            cell=cell,
            action=action,
            arrival=counters["arrival"],
        )

    def _create_curves(self) -> dict[str, Curve]:
        start_episodes, shortest_lengths = np.array(self._shortest_lengths).T
        rewards, residual = (
            self._history.get_reward_curve(),
            self._history.get_samples()["residual"],
        )
        return {
            EPISODE_STEPS: self._history.get_length_curve().replace_fields(
                reference="shortest",
                reference_x=np.append(start_episodes.repeat(2)[1:], self._get_counter("episodes")),
                reference_y=shortest_lengths.repeat(2),
            ),
            CUMULATIVE_REWARD: rewards,
            RESIDUAL: Curve(
                x_label="step",
                x=rewards.x,
                y=np.where(np.isfinite(residual), residual.clip(1e-12, 1e12), np.nan),
                logarithmic=True,
            ),
            EPISODE_RETURN: self._history.get_return_curve(),
        }
