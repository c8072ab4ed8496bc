"""Fills the kernel cache ahead of time, by using each feature on a tiny world."""

from collections.abc import Callable
from functools import partial

from mazebench import api
from mazebench.algorithms import registry
from mazebench.training.run import Run
from mazebench.worlds.gridworld.generator_config import GeneratorConfig
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.shapes import get_region_cells

SHORT_BUDGETS = {"steps": 100, "policy_steps": 100, "fit_steps": 1, "iterations": 1}


def get_tasks() -> dict[str, Callable[[], object]]:
    """Return the compilation tasks, by a description of what each compiles."""
    maze = Maze.create_blank(3, 3)
    worlds = {
        "compass mazes": maze,
        "slip and episode limits": maze.with_rules(Rules(slip=0.1, episode_limit=20)),
        "heading mazes": maze.with_rules(Rules(moves="heading")),
        "MiniGrid tasks": api.load("MiniGrid-Empty-5x5-v0").maze,
        "the mountain car": Maze.from_vehicle("mountain-car"),
        "the highway": Maze.from_vehicle("highway"),
    }
    tasks = {name: partial(_train_all_algorithms, world) for name, world in worlds.items()}
    return {"the editor": _edit_mazes, **tasks}


def _edit_mazes() -> None:
    for kind in GeneratorConfig.get_choices("kind"):
        maze = api.generate(kind, rows=5, columns=5).maze
        get_region_cells(maze.tiles, (0, 0))
        api.solve(maze)
        maze.make_env().reset(seed=0)


def _train_all_algorithms(maze: Maze) -> None:
    """Run each built-in algorithm that supports `maze`, for a few steps."""
    demonstrations = api.demonstrate(maze, count=4, skill=0.5)
    for algorithm in registry.ALGORITHMS.values():
        names = algorithm.settings.get_specs()
        budgets: dict[str, object] = {
            name: budget for name, budget in SHORT_BUDGETS.items() if name in names
        }
        if algorithm.is_watchable and not algorithm.settings.resolve_settings(
            maze, {}, {}
        ).get_incompatibility(maze):
            demos = demonstrations if algorithm.min_demonstrations else None
            run_config = api.create_run_config(api.load(maze), algorithm.name, demos, 0, budgets)
            Run(run_config).finish()
