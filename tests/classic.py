"""Generated mazes with five good scripted demonstrations, for the classic inverse methods."""

import numpy as np

import mazebench
from mazebench.demonstrations.grade_sampler import generate_graded_demonstrations
from mazebench.demonstrations.ranks import rank_demonstrations
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import search_breadth_first
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile
from tests.mazes import KINDS, generate_maze

METHODS = {
    "cloning": ("cloning", {}),
    "cloning by a network": ("cloning", {"clone": "network"}),
    "linear program": ("linear-program", {}),
    "its sampled trajectories": ("linear-program", {"form": "sampled-trajectories"}),
    "projection": ("apprenticeship", {}),
    "max-margin": ("apprenticeship", {"variant": "max-margin"}),
    "maximum entropy": ("max-entropy", {}),
    "IRLEED": ("irleed", {}),
    "T-REX": ("t-rex", {"controls": "off"}),
}


def create_case(seed, max_side=32, near_goal=False):
    """Return a maze, demonstrations to its far goal, that goal, and its distance in steps."""
    rng = np.random.default_rng(seed)
    world = generate_maze(
        KINDS[seed % len(KINDS)], *rng.integers(7, max_side + 1, 2).tolist(), seed
    )
    demos, grid = generate_graded_demonstrations(world, "good", 5, seed), Grid.from_maze(world)
    goal, min_steps = (
        np.flatnonzero(grid.tiles == Tile.GOAL)[0],
        mazebench.solve(world).shortest_path,
    )
    if near_goal:
        visited = np.concatenate(
            [entry.episode.cells for entry in rank_demonstrations(world, demos)]
        )
        start_distances = search_breadth_first(grid.moves, grid.starts, grid.get_terminal_mask())[0]
        adjacent = np.setdiff1d(grid.moves[visited], visited)
        adjacent = adjacent[start_distances[adjacent] < 0.7 * min_steps]
        if not len(adjacent):
            return create_case(seed + 1001, max_side, near_goal)
        tiles = world.tiles.copy()
        tiles.flat[rng.choice(adjacent)] = Tile.GOAL
        world = world.with_tiles(tiles)
    return world, demos, goal, min_steps


def evaluate_method(method, world, demos, goal, min_steps):
    """Return whether the agent reaches `goal` within 1.5 × `min_steps`, and the training time."""
    algorithm, settings = METHODS[method]
    result = mazebench.train(world, algorithm, demos=demos, **settings)
    path = result.snapshot.paths[0]
    return path[-1] == goal and len(path) - 1 <= 1.5 * min_steps, result.seconds


def create_mixed_skill_case(seed, count=60):
    """Return a random 7×7 maze with mud and slip, and demonstrations of five skill levels."""
    rng = np.random.default_rng(seed)
    tiles = np.where(rng.random((7, 7)) < 0.3, Tile.MUD, Tile.START)
    tiles[tuple(rng.integers(7, size=2))] = Tile.GOAL
    world = Maze(tiles=tiles, rules=Rules(step_reward=-0.02, mud_reward=-0.3, slip=0.1))
    return world, mazebench.demonstrate(world, count=count, style="unequal", seed=seed)


def run_episodes(env, act, seeds):
    """Yield the return and the observations of one episode for each of `seeds`."""
    for seed in seeds:
        observations, episode_return, is_done = [env.reset(seed=seed)[0]], 0, False
        while not is_done:
            observation, reward, terminated, truncated, _ = env.step(act(observations[-1]))
            observations, episode_return, is_done = (
                [*observations, observation],
                episode_return + reward,
                terminated or truncated,
            )
        yield episode_return, np.array(observations)
