"""Display text for the outcome of an episode."""

import numpy as np

from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory


def describe_outcome(maze: Maze, episode: Trajectory) -> str:
    """Return the outcome of `episode` as text, naming the goal if `maze` has several."""
    if driving_task := maze.driving_task:
        is_finished = episode.outcome is not EpisodeOutcome.UNFINISHED
        return (
            driving_task.outcome_labels[driving_task.is_success(episode.cells)]
            if is_finished
            else episode.outcome
        )
    if (
        episode.outcome is not EpisodeOutcome.GOAL
        or np.count_nonzero(maze.tiles == Tile.GOAL.value) < 2
    ):
        return episode.outcome
    row, column = divmod(int(episode.cells[-1]), maze.shape[1])
    return f"goal {row},{column}"
