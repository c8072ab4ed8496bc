"""Step-by-step comparison of the compiled engine with MiniGrid, for tests and benchmarks."""

from collections import Counter

import numpy as np

from mazebench.core.jit import Bits, kernel
from mazebench.evaluation.routes import RoutePlanner, compute_goal_reward
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import COMPILED_TASK_PATTERN
from mazebench.worlds.minigrid import minigrid_envs
from mazebench.worlds.minigrid.engine import MiniGridEngine, reset_engine, step_engine, update_view
from mazebench.worlds.minigrid.layouts import create_layouts
from mazebench.worlds.minigrid.view import AGENT_INDEX
from mazebench.worlds.tiles import KINDS, Tile

TASKS = [name for name in minigrid_envs.get_task_specs() if COMPILED_TASK_PATTERN.match(name)]


@kernel
def _run_engine_kernel(minigrid_engine, carried, actions, key):
    reset_engine(minigrid_engine, 0, key)
    minigrid_engine.agent[0].carried = carried
    views, terminal_tiles = (
        np.empty((len(actions) + 1, 49), np.uint8),
        np.zeros(len(actions), np.uint8),
    )
    for step in range(len(actions) + 1):
        update_view(minigrid_engine)
        for index in range(49):
            views[step, index] = minigrid_engine.view_tiles[index]
        if step < len(actions):
            terminal_tiles[step] = step_engine(minigrid_engine, actions[step], key + Bits(step + 1))
    return views, terminal_tiles


def run_engine(minigrid_engine, frame, actions, seed=0):
    """Run `actions` from a MiniGrid `frame`; return the views and each step's terminal tile."""
    minigrid_engine = minigrid_engine._replace(
        layouts=create_layouts(frame.tiles, [frame.cell], frame.heading)
    )
    key = np.random.SeedSequence(seed).generate_state(1, Bits)[0]
    return _run_engine_kernel(
        minigrid_engine, int(frame.view[AGENT_INDEX]), np.array(actions, np.int64), key
    )


def create_engine(world):
    return MiniGridEngine.from_maze(world, create_layouts(world.tiles, [], 0))


def compare_with_minigrid(world, steps, seed=0):
    """Compare episodes that mix optimal and random actions; return the count of each event."""
    rng, event_counts = np.random.default_rng(seed), Counter()
    runner, router, minigrid_engine = (
        EpisodeRunner(world),
        RoutePlanner(world),
        create_engine(world),
    )
    while event_counts["steps"] < steps:
        runner.reset(int(rng.integers(2**31)))
        frames, optimal_probability = [runner.get_frame()], rng.uniform(0.1, 0.8)
        while not runner.is_done and len(frames) <= 400:
            frame = frames[-1]
            route = None
            if rng.random() < optimal_probability:
                route = router.find_route(
                    frame.tiles, frame.cell, frame.heading, frame.view[AGENT_INDEX]
                )
            runner.step(int(rng.integers(world.action_count) if route is None else route[0, 0]))
            frames.append(runner.get_frame())
        _assert_episode_matches(world, minigrid_engine, runner, frames)
        event_counts.update({"steps": len(runner.actions), runner.outcome.value: 1})
        event_counts.update(_iter_object_events(frames))
    return event_counts


def _assert_episode_matches(world, minigrid_engine, runner, frames):
    if world.has_balls:
        # Balls use a different RNG stream, so each step starts from MiniGrid's state.
        views = [run_engine(minigrid_engine, frame, [])[0][0] for frame in frames]
        steps = zip(frames, runner.actions, strict=False)
        terminal_tiles = np.array(
            [run_engine(minigrid_engine, frame, [action])[1][0] for frame, action in steps]
        )
    else:
        views, terminal_tiles = run_engine(minigrid_engine, frames[0], runner.actions)
    assert np.array_equal(views, [frame.view for frame in frames])
    goal_rewards = compute_goal_reward(world, np.arange(1, len(terminal_tiles) + 1)) * (
        terminal_tiles == Tile.GOAL
    )
    assert (
        goal_rewards - np.isin(terminal_tiles, (Tile.WALL, Tile.BALL))
    ).tolist() == runner.rewards
    assert (
        np.flatnonzero(terminal_tiles).tolist()
        == [len(terminal_tiles) - 1] * runner.outcome.terminated
    )
    assert (runner.outcome == "time-out") == (
        len(terminal_tiles) == minigrid_engine.episode_limit and not terminal_tiles[-1]
    )


def _iter_object_events(frames):
    kinds = KINDS[np.array([frame.tiles for frame in frames])]
    for before, after, name in (
        (Tile.KEY, Tile.FLOOR, "picked up"),
        (Tile.FLOOR, Tile.KEY, "dropped"),
        (Tile.LOCKED_DOOR, Tile.OPEN_DOOR, "unlocked"),
        (Tile.DOOR, Tile.OPEN_DOOR, "opened"),
        (Tile.OPEN_DOOR, Tile.DOOR, "shut"),
    ):
        yield from [name] * int(np.sum((kinds[:-1] == before) & (kinds[1:] == after)))
