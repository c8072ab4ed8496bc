"""Step-by-step replay of a recorded episode."""

from mazebench.gui.canvas.scene import Scene
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import Trajectory
lazy from mazebench.worlds.episode_runner import EpisodeRunner

REPLAY_FRAME_MS = 140
MAX_FRAMES = 150
HOLD_FRAMES = 4  # for which the last step stays displayed


def get_frame_ms(maze: Maze) -> int:
    return 1000 // maze.driving_task.steps_per_second if maze.driving_task else REPLAY_FRAME_MS


def get_stride(maze: Maze, action_count: int) -> int:
    """Return the steps per frame for an episode of `action_count` actions on `maze`."""
    return 1 if maze.vehicle else 1 + action_count // MAX_FRAMES


class Replay:
    def __init__(self, maze: Maze, seed: int, episode: Trajectory) -> None:
        self._maze, self._episode, self._frame_index = maze, episode, 0
        self._stride = get_stride(maze, len(episode.actions))
        # If the state is more than the agent's cell, the episode must be simulated again.
        self._runner: EpisodeRunner | None = (
            EpisodeRunner(maze, seed) if maze.has_heading or maze.vehicle else None
        )

    @property
    def _step(self) -> int:
        return min(self._frame_index * self._stride, len(self._episode.actions))

    @property
    def is_finished(self) -> bool:
        return (self._frame_index - HOLD_FRAMES) * self._stride >= len(self._episode.actions)

    def advance(self) -> None:
        self._frame_index += 1
        if runner := self._runner:
            for action in self._episode.actions[len(runner.actions) : self._step].tolist():
                runner.step(action)

    def get_scene(self) -> Scene:
        path_fields = {"paths": (self._episode.cells,), "path_name": "demonstration"}
        if self._runner:
            return Scene.from_episode_runner(self._runner, **path_fields)
        return Scene.from_maze(
            self._maze, None, trail=self._episode.cells[: self._step + 1], **path_fields
        )
