"""The default discount factor of a learner that maximises a world's own reward."""

from math import ceil, log10

from mazebench.evaluation.limits import is_quick_to_solve
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.tile_counts import count_tiles
from mazebench.worlds.tiles import Tile
lazy from mazebench.evaluation.gamma_search import find_gamma


def estimate_gamma(maze: Maze) -> float:
    """Return a γ from the open cell count of `maze`, so that a distant goal keeps some value."""
    cell_count = maze.tiles.size - count_tiles(maze.tiles, Tile.WALL)
    return 0.95 if cell_count <= 100 else 1 - 10.0 ** (1 - ceil(log10(cell_count)))


def has_tradeoffs(maze: Maze) -> bool:
    """Return whether the optimal policy of the compass `maze` can depend on γ."""
    rules = maze.rules
    if rules.slip or rules.step_reward or rules.has_patches:
        return True
    rewards = rules.get_tile_rewards()
    if rules.goal_reward <= 0 or (rules.hole_reward > 0 and count_tiles(maze.tiles, Tile.HOLE)):
        return True
    return any(
        rewards[tile] and count_tiles(maze.tiles, tile)
        for tile in (Tile.MUD, Tile.SAND, Tile.BONUS)
    )


def get_final_maze(maze: Maze) -> Maze:
    """Return `maze` after all its timed changes: a run is scored in that."""
    return maze.at_step(MAX_STEPS)


def requires_solving(maze: Maze) -> bool:
    """Return whether `choose_gamma` has to solve `maze`, which takes numba and some time."""
    if maze.has_heading or maze.name or not is_quick_to_solve(maze.tiles.size, maze.rules.slip):
        return False
    return not maze.get_missing_requirement() and has_tradeoffs(get_final_maze(maze))


def choose_gamma(maze: Maze) -> float:
    """Return a γ for which the discounted optimum earns the undiscounted optimal return."""
    if not requires_solving(maze):
        return estimate_gamma(maze)
    return find_gamma(get_final_maze(maze), estimate_gamma(maze))
