"""Generated heading mazes with five good scripted demonstrations, for the classic methods."""

import numpy as np

import mazebench
from mazebench.demonstrations.grade_sampler import generate_graded_demonstrations
from mazebench.demonstrations.ranks import rank_demonstrations
from mazebench.evaluation.routes import RoutePlanner
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.minigrid.layouts import get_maze_layouts
from mazebench.worlds.tiles import Tile
from tests.classic import METHODS
from tests.mazes import KINDS, generate_maze

VARIANTS = ("plain", "key and door", "lava")


def get_min_action_count(world):
    return RoutePlanner(world).compute_route_lengths(get_maze_layouts(world))[0]


def paint_cells(world, cells, tile):
    tiles = world.tiles.copy()
    tiles.flat[cells] = tile
    return world.with_tiles(tiles)


def add_lava(world, rng):
    """Turn up to a tenth of the floor into lava, keeping the goal reachable."""
    floor = rng.permutation(np.flatnonzero(world.tiles == Tile.FLOOR))
    for cell in floor[: len(floor) // 10]:
        if np.isfinite(get_min_action_count(candidate := paint_cells(world, cell, Tile.LAVA))):
            world = candidate
    return world


def add_locked_door(world, rng):
    """Add a locked door on the shortest path, a wall across if needed, and a reachable key."""
    start = np.flatnonzero(world.tiles == Tile.START)[0]
    path = RoutePlanner(world).find_route(world.tiles, start, 0)[:, 1]
    for _ in range(200):
        door, key = rng.choice(path), rng.choice(np.flatnonzero(world.tiles == Tile.FLOOR))
        cells = np.arange(world.tiles.size).reshape(world.shape)
        row, column = divmod(door, world.shape[1])
        for line in ([], cells[row], cells[:, column]):
            line = [cell for cell in line if world.tiles.flat[cell] == Tile.FLOOR]
            locked = paint_cells(
                paint_cells(world, line, Tile.WALL), door, Tile.LOCKED_DOOR.get_code()
            )
            if world.tiles.flat[door] == locked.tiles.flat[key] == Tile.FLOOR:
                with_key = paint_cells(locked, key, Tile.KEY.get_code())
                if np.isinf(get_min_action_count(locked)) and np.isfinite(
                    get_min_action_count(with_key)
                ):
                    return with_key
    raise AssertionError("no valid door cell after 200 attempts")


def create_case(seed, max_side=32, near_goal=False):
    """Return a maze, demonstrations to its far goal, that goal, and its distance in actions."""
    rng = np.random.default_rng(seed)
    world = generate_maze(
        KINDS[seed % len(KINDS)], *rng.integers(7, max_side + 1, 2).tolist(), seed
    )
    world = world.with_rules(world.rules.replace_fields(moves="heading"))
    if add_obstacle := (None, add_locked_door, add_lava)[seed % len(VARIANTS)]:
        world = add_obstacle(world, rng)
    demos, min_steps = (
        generate_graded_demonstrations(world, "good", 5, seed),
        get_min_action_count(world),
    )
    goal = np.flatnonzero(world.tiles == Tile.GOAL)[0]
    if not near_goal:
        return world, demos, goal, min_steps
    visited = np.zeros(world.shape, bool)
    visited.flat[
        np.concatenate([entry.episode.cells for entry in rank_demonstrations(world, demos)])
    ] = True
    padded = np.pad(visited, 1)
    adjacent = (
        padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]
    ) & ~visited
    for cell in rng.permutation(np.flatnonzero(adjacent & (world.tiles == Tile.FLOOR))):
        if (
            get_min_action_count(with_near_goal := paint_cells(world, cell, Tile.GOAL))
            < 0.7 * min_steps
        ):
            # Record again, because a demonstration stores a hash of its layout.
            return (
                with_near_goal,
                [rerecord_demonstration(with_near_goal, demo) for demo in demos],
                goal,
                min_steps,
            )
    return create_case(seed + 1005, max_side, near_goal)


def rerecord_demonstration(world, demonstration):
    (runner := EpisodeRunner(world)).replay_actions(demonstration.seed, demonstration.actions)
    return demonstration.from_trajectory(
        runner.get_trajectory(), world.shape[1], demonstration.seed, "scripted"
    )


def evaluate_method(method, world, demos, goal, min_steps, **settings):
    """Return whether the agent reaches `goal` within 1.5 × `min_steps`, and the training time.

    The path is the one taken in MiniGrid itself.
    """
    algorithm, method_settings = METHODS[method]
    result = mazebench.train(world, algorithm, demos=demos, **method_settings | settings)
    path = result.snapshot.paths[0]
    return path[-1] == goal and len(path) - 1 <= 1.5 * min_steps, result.seconds
