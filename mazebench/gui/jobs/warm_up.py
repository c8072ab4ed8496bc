"""Loads the kernels before they are needed, compiling them on the first launch."""

from collections.abc import Iterator
from importlib import import_module

from mazebench import api
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.shapes import get_region_cells
lazy from mazebench.algorithms.settings import BudgetSettings
lazy from mazebench.algorithms.tabular.q_lambda import QLambdaLearner
lazy from mazebench.demonstrations.grades import Grader
lazy from mazebench.demonstrations.ranks import rank_demonstrations
lazy from mazebench.worlds.episode_runner import EpisodeRunner
lazy from mazebench.worlds.minigrid.minigrid_envs import list_task_ids

WARM_UP_STAGE_COUNT = 6
STARTING_MESSAGE = "starting… (the very first run of its kind compiles for a while)"


def warm_up_kernels() -> Iterator[int | list[str]]:
    """Yield completed stage counts and MiniGrid's ids. Kernels of the GUI thread load first."""
    maze = Maze.create_blank(3, 3)
    yield 1
    rank_demonstrations(maze, [Demonstration(actions=(0,))])
    get_region_cells(maze.tiles, (0, 0))
    yield 2
    run = api.start(maze, steps=1)
    yield 3
    run.finish()
    yield 4

    yield list_task_ids()
    EpisodeRunner(maze).step(0)
    yield 5
    heading_maze = maze.with_rules(Rules(moves="heading"))
    Grader(heading_maze).get_optimal_length(EpisodeRunner(heading_maze).get_trajectory())
    for workspace in ("compare.compare_workspace", "rewards.rewards_controller"):
        import_module(f"mazebench.gui.modes.{workspace}")
    yield WARM_UP_STAGE_COUNT


def warm_up_heading() -> Iterator[None]:
    """Load the learners for heading worlds, while the user plays the first episodes."""
    maze = Maze.create_blank(3, 3).with_rules(Rules(moves="heading", senses="view"))
    policy, frame = (
        QLambdaLearner(maze, BudgetSettings(), 0).get_snapshot().policy,
        EpisodeRunner(maze).get_frame(),
    )
    yield
    if policy and frame:
        policy.compute_pose_values(maze, frame)
    yield
    api.start(maze, steps=1)


def warm_up_driving() -> Iterator[None]:
    """Load the driving kernels, starting with those that Play mode needs."""
    worlds = [Maze.from_vehicle(name) for name in ("highway", "mountain-car")]
    for maze in worlds:
        EpisodeRunner(maze).step(0)
        yield
    for maze in worlds:
        api.start(maze, "linear-q").get_snapshot()
        yield
