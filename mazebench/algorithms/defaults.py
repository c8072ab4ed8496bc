"""Estimates behind the default settings, from a maze's size, rules, tile counts and γ."""

from math import sqrt

from mazebench.evaluation.default_gamma import has_tradeoffs
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.tile_counts import count_tiles
from mazebench.worlds.tiles import COMPASS_TILES, TERMINAL_TILES, Tile, is_tracked_tile

DEFAULT_BACKUPS = 5e9  # maximum backups in a default budget
MAX_STORED_VALUES, MAX_HORIZON = 2**25, 10**5  # 256 MB; steps
DECAY_HORIZONS, DECAY_HORIZONS_WITH_SLIP = 200, 800  # steps per cell, in units of 1 / (1 − γ)
MAX_DECAY_BACKUPS = 1e9


def count_open_cells(maze: Maze) -> int:
    """Return the number of non-wall cells in `maze`, at least 1."""
    return max(1, maze.tiles.size - count_tiles(maze.tiles, Tile.WALL))


def estimate_state_count(maze: Maze) -> int:
    """Return the approximate number of states of `maze`, from its size and objects."""
    if not maze.has_heading:
        return count_open_cells(maze)
    object_count = max(int(is_tracked_tile(layout).sum()) for layout in maze.layouts)
    return 4 * count_open_cells(maze) * (8 if maze.has_balls or maze.task else 1) << min(
        object_count, 8
    )


def has_stochastic_transitions(maze: Maze) -> bool:
    """Return whether an observed state and action in `maze` can have several outcomes."""
    return maze.has_balls or maze.is_view_only if maze.has_heading else maze.rules.slip > 0


def estimate_action_gap(rules: Rules, gamma: float) -> float:
    """Return the typical action gap: the cost of an extra step next to the goal.

    It follows from the rewards in `rules` and from `gamma`.
    """
    return abs((1 - gamma) * rules.goal_reward - rules.step_reward) or 1e-3


def estimate_step_budget(
    maze: Maze, planning_steps: int, gamma: float | None = None, is_on_policy: bool = False
) -> int:
    """Return a step budget for `maze`, with `planning_steps` planning backups per step.

    Values converge in a multiple of states × path length backups. With `gamma`, the budget also
    lets optimistic values decay by a cost, at 1 − γ per backup. If `is_on_policy`, exploration has
    the effect of slip.
    """
    cell_count, is_stochastic = count_open_cells(maze), has_stochastic_transitions(maze)
    path_length = 50 * sqrt(cell_count) if is_stochastic else 10 * sqrt(cell_count) + cell_count / 2
    has_costs = is_on_policy or has_tradeoffs(maze)
    steps = 20_000 + 25 * estimate_state_count(maze) * path_length / sqrt(1 + planning_steps)
    if gamma is not None and gamma < 1 and not maze.has_heading and has_costs:
        horizons = DECAY_HORIZONS_WITH_SLIP if is_stochastic else DECAY_HORIZONS
        decay_steps = horizons * cell_count / (1 - gamma) / sqrt(1 + planning_steps)
        steps += min(decay_steps, MAX_DECAY_BACKUPS / (3 if is_on_policy else 1 + planning_steps))
    # A step with a view costs as much as ten backups, and a stochastic heading world always uses
    # its whole budget.
    max_steps = DEFAULT_BACKUPS / (1 + 10 * maze.has_heading + planning_steps)
    return int(
        round_to_one_digit(
            min(steps, max_steps / 20 if maze.has_heading and is_stochastic else max_steps)
        )
    )


def get_finite_horizon(maze: Maze) -> int:
    """Return the episode limit if value iteration can store values for each step; otherwise 0."""
    limit = maze.rules.episode_limit or 0
    return limit if limit * maze.tiles.size <= MAX_STORED_VALUES and limit <= MAX_HORIZON else 0


def estimate_gymnasium_budget(maze: Maze) -> int:
    """Return the step budget in `maze` for a learner that steps an environment in Python."""
    return int(round_to_one_digit(min(max(1500 * maze.tiles.size, 50_000), 500_000)))


def get_last_change_step(maze: Maze) -> int:
    """Return the step of the last timed change of `maze`, or 0."""
    return maze.changes[-1].step if maze.changes else 0


def compute_value_bound(maze: Maze, gamma: float) -> float:
    """Return an upper bound on the values of `maze` under `gamma`, for optimistic
    initialisation.
    """
    layouts, rewards = maze.layouts, maze.rules.get_tile_rewards()
    rewarding_tiles = [
        tile
        for tile in COMPASS_TILES
        if rewards[tile] > 0 and any(count_tiles(layout, tile) for layout in layouts)
    ]
    horizon = 1 / max(1 - gamma, 1e-6)
    values = [
        rewards[tile] * (1 if tile in TERMINAL_TILES else horizon) for tile in rewarding_tiles
    ]
    if maze.rules.has_patches:
        values.append(maze.get_rewards().max() * horizon)
    return float(f"{max(values, default=0):.12g}")


def round_to_one_digit(number: float) -> float:
    """Return `number` rounded to one significant digit."""
    return float(f"{number:.0e}")
