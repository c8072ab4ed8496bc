"""A maze as a Gymnasium environment."""

from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from mazebench.core.jit import RandomStream, get_stream_key
from mazebench.worlds.gridworld.engine import GOAL, Grid, sample_next_cell, sample_start_cell
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.maze import ACTION_COUNT, Maze
from mazebench.worlds.renderers import render_maze_ansi, render_maze_rgb
from mazebench.worlds.tiles import TERMINAL_TILES, Tile


class MazeEnv(gymnasium.Env[int, int]):
    """The observation is the agent's cell, `row * columns + column`.

    Timed changes count steps across episodes; a seeded reset sets that count to 0. The reset option
    `start` is the initial cell.
    """

    def __init__(self, maze: Maze, render_mode: str | None = None) -> None:
        maze.check_playable()
        self.maze, self.render_mode = maze, render_mode
        self.metadata = {"render_modes": maze.render_modes, "render_fps": 10}
        self.observation_space: Any = Discrete(maze.tiles.size)
        self.action_space: Any = Discrete(ACTION_COUNT)
        self._set_maze(maze)
        self._total_steps = self._episode_steps = 0
        self._cell: int | None = None
        self._is_done = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        else:
            self._total_steps = 0
            self._set_maze(self.maze)
        self._key, self._episode_steps, self._is_done = (
            get_stream_key(seed, RandomStream.WORLD),
            0,
            False,
        )
        self._cell = sample_start_cell(self._grid, self._key, 0)
        if (start := (options or {}).get("start")) is not None:
            # raises InputError for an invalid start cell
            self.maze.with_unique_tiles({Tile.START: start})
            self._cell = int(start[0] * self.maze.shape[1] + start[1])
        return self._cell, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._cell is None or self._is_done:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        if action not in range(ACTION_COUNT):
            raise gymnasium.error.InvalidAction(f"an action is 0, 1, 2 or 3, not {action!r}")
        cell = sample_next_cell(self._grid, self._cell, int(action), self._key, self._episode_steps)
        tile, reward = int(self._grid.tiles[cell]), float(self._grid.rewards[cell])
        self._episode_steps += 1
        self._total_steps += 1
        terminated = tile in TERMINAL_TILES
        truncated = not terminated and self._episode_steps >= self._grid.episode_limit
        if self._current_maze.changes and self._current_maze.changes[0].step == self._total_steps:
            self._set_maze(self._current_maze.at_step(self._total_steps))
            if not terminated and not get_reachable_mask(self._grid)[cell]:
                cell = sample_start_cell(self._grid, self._key, self._episode_steps)
        self._cell, self._is_done = cell, terminated or truncated
        return cell, reward, terminated, truncated, {"is_success": tile == GOAL}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._cell is None:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        renderer = render_maze_ansi if self.render_mode == "ansi" else render_maze_rgb
        return renderer(self._current_maze.tiles, divmod(self._cell, self.maze.shape[1]))

    def _set_maze(self, maze: Maze) -> None:
        if maze is not getattr(self, "_current_maze", None):
            self._current_maze: Maze = maze
            self._grid = Grid.from_maze(maze)
