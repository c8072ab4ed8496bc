"""A demonstration that replays as a given episode of a compass maze."""

from mazebench.demonstrations.demonstration import Demonstration
from mazebench.demonstrations.replayer import Replayer
from mazebench.worlds.trajectory import Trajectory

MAX_SEED_ATTEMPTS = 2000


def find_matching_demonstration(replayer: Replayer, episode: Trajectory) -> Demonstration | None:
    """Return a demonstration that `replayer` replays as `episode`, or None.

    Under slip this needs a seed on which no step slips, which may not exist.
    """
    columns = replayer.maze.shape[1]
    template = Demonstration.from_trajectory(episode, columns, 0, "agent").replace_fields(
        start=divmod(int(episode.cells[0]), columns)
    )
    candidates = (template.model_copy(update={"seed": seed}) for seed in range(MAX_SEED_ATTEMPTS))
    return next(filter(replayer.replay, candidates), None)
