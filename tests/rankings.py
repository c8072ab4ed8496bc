"""Generated T-REX problems, for tests and benchmarks."""

import numpy as np

import mazebench
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.evaluation.paths import find_cheapest_paths
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.rollout import rollout_policy
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile
from tests.mazes import KINDS, generate_maze


def demonstrate_path_to(maze, goal, seed, noise, costs=None):
    """Return a scripted demonstration that targets `goal`, and its final cell."""
    grid = Grid.from_maze(maze)
    costs = np.ones(maze.tiles.size) if costs is None else costs
    policy = find_cheapest_paths(grid, costs, np.array([goal]), np.zeros(1))[1]
    episode = rollout_policy(grid, seed, policy, 10_000, noise)
    return Demonstration.from_trajectory(episode, maze.shape[1], seed, "scripted"), episode.cells[
        -1
    ]


def create_muddy_case(seed):
    """Return a maze with mud, and six suboptimal demonstrations from one of three scripts."""
    rng = np.random.default_rng(seed)
    rows, columns = map(int, rng.integers(7, 33, 2))
    maze = generate_maze(KINDS[1 + seed % 4], rows, columns, seed, mud=rng.uniform(0.1, 0.35))
    step, mud = rng.choice([0, -0.01, -0.04]), rng.choice([-0.06, -0.1, -0.5])
    maze = maze.replace_fields(rules=Rules(step_reward=step, mud_reward=mud))
    if seed % 3 == 0:
        return maze, mazebench.demonstrate(maze, count=6, seed=seed)
    # One script follows the optimal route with noise; the other ignores mud.
    costs = 1e-6 - np.minimum(Grid.from_maze(maze).rewards, 0) if seed % 3 == 1 else None
    goal = int(np.argmax(maze.tiles == Tile.GOAL))
    return maze, [
        demonstrate_path_to(maze, goal, 6 * seed + n, 0.1 + 0.08 * n, costs)[0] for n in range(6)
    ]


def create_two_goal_demos(seed):
    """Return a maze, and three demonstrations by length for its near goal and for its far goal."""
    rng = np.random.default_rng(seed)
    side = int(rng.integers(7, 33))
    base = generate_maze(KINDS[seed % 5], side, side, seed)
    far = int(np.argmax(base.tiles == Tile.GOAL))
    for near in rng.permutation(np.flatnonzero(base.tiles == Tile.FLOOR)):
        tiles = base.tiles.copy()
        tiles.flat[near] = Tile.GOAL
        maze = base.replace_fields(tiles=tiles)
        demos_by_goal = {}
        for goal in (near, far):
            attempts = (demonstrate_path_to(maze, goal, n, 0.1 + 0.1 * (n % 3)) for n in range(9))
            successful = [demo for demo, end in attempts if end == goal][:3]
            demos_by_goal[goal] = sorted(successful, key=lambda demo: len(demo.actions))
        if all(len(demos) == 3 for demos in demos_by_goal.values()):
            return maze, demos_by_goal
    return create_two_goal_demos(seed + 10**6)


def rank_in_order(demonstrations):
    return [demo.replace_rank(rank) for rank, demo in enumerate(demonstrations, 1)]


def train_and_get_final_cell(maze, demonstrations, seed=0):
    result = mazebench.train(
        maze, "t-rex", demos=rank_in_order(demonstrations), seed=seed, controls="off"
    )
    return result.snapshot.paths[0][-1]
