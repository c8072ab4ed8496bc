"""The scripted demonstrator of a heading world. It runs in real MiniGrid."""

import numpy as np
from numpy.random import Generator

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.evaluation.routes import RoutePlanner
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.layouts import get_maze_layouts
from mazebench.worlds.minigrid.view import AGENT_INDEX, FRONT_INDEX, Action
from mazebench.worlds.tiles import KINDS, Tile
from mazebench.worlds.trajectory import Trajectory

NO_GOAL_MESSAGE = "no goal can be reached, so there is nothing to demonstrate"

# At noise level 1.
MISTAKE_PROBABILITY = 0.35  # per step
FAILURE_PROBABILITY = 0.4  # per episode

MISTAKES = (
    (Action.LEFT,),
    (Action.RIGHT,),
    (Action.FORWARD,),
    (Action.FORWARD, Action.FORWARD),
    (Action.DONE,),
    (Action.PICK_UP,),
    (Action.DROP,),
    (Action.TOGGLE,),
)


class HeadingDemonstrator:
    def __init__(self, maze: Maze) -> None:
        if not maze.is_compiled:
            raise InputError(f"no script can play {maze.task}; record it in the window")
        self._maze, self._planner, self._runner = maze, RoutePlanner(maze), EpisodeRunner(maze)
        if np.isinf(self._planner.compute_route_lengths(get_maze_layouts(maze))).all():
            raise InputError(NO_GOAL_MESSAGE)
        walls = [Tile.WALL] * (maze.rules.walls == "collide")
        self._hazards = {Tile.LAVA, Tile.BALL, *walls}

    def run_episode(self, noise_level: float, rng: Generator) -> tuple[int, Trajectory]:
        """Return a reset seed and an episode with mistakes at `noise_level`, drawn from `rng`.

        Mistakes are pauses, wrong turns, overshoots, bumps and useless actions. An episode chosen
        to fail enters the first hazard ahead, or else stops before the goal.
        """
        runner = self._runner
        runner.reset(seed := int(rng.integers(2**31)))
        excluded_goals = self._sample_excluded_goals(noise_level, rng)
        should_fail = rng.random() < FAILURE_PROBABILITY * noise_level**2
        mistake: list[Action] = []
        plan: list[int] = []  # last step first
        while not runner.is_done:
            plan = plan or self._plan_actions(excluded_goals)
            if runner.actions and len(plan) <= 2 * should_fail:
                break
            if not mistake and rng.random() < MISTAKE_PROBABILITY * noise_level:
                mistake = list(MISTAKES[rng.integers(len(MISTAKES))])
            action = mistake.pop() if mistake else plan[-1] if plan else Action.LEFT
            is_hazard_ahead = KINDS[runner.view[FRONT_INDEX]] in self._hazards
            if is_hazard_ahead and (should_fail or action == Action.FORWARD):
                action = Action.FORWARD if should_fail else int(rng.integers(2))
            runner.step(action := int(action if action < self._maze.action_count else Action.LEFT))
            if plan and (plan.pop() != action or self._maze.has_balls):
                plan.clear()
        return seed, runner.get_trajectory()

    def _sample_excluded_goals(self, noise_level: float, rng: Generator) -> AnyArray:
        """Return all goals but one random reachable target, or none; `noise_level` sets how
        often.
        """
        goals = np.flatnonzero(self._runner.get_tiles() == Tile.GOAL.value)
        if len(goals) > 1 and rng.random() < 1.5 * noise_level:
            other_goals = np.delete(goals, rng.integers(len(goals)))
            if self._plan_actions(other_goals):
                return other_goals
        return goals[:0]

    def _plan_actions(self, excluded_goals: AnyArray) -> list[int]:
        runner, tiles = self._runner, self._runner.get_tiles()
        tiles.flat[excluded_goals] = Tile.LAVA
        heading = runner.observation["direction"]
        route = self._planner.find_route(tiles, runner.cells[-1], heading, runner.view[AGENT_INDEX])
        return [] if route is None else list(route[::-1, 0].tolist())
