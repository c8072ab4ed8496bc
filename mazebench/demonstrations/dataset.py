"""The input of an inverse method: ranked trajectories and pairwise preferences."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from mazebench.core.errors import InputError
from mazebench.demonstrations.demonstration import Demonstration, Preference
from mazebench.demonstrations.ranks import RankedDemonstration, ReplayFunction, rank_demonstrations
from mazebench.demonstrations.replayer import Replayer
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import Trajectory


class DemonstrationDataset(NamedTuple):
    episodes: list[Trajectory]  # best first
    ranks: list[int]
    demonstrator_names: list[str | None]
    preferences: list[tuple[Trajectory, Trajectory, bool]]  # (better, worse, is_tie)
    demonstrations: list[Demonstration]  # replayed to recover the observations
    best_return: float | None  # true return, for plots and reports only

    @property
    def baseline_metrics(self) -> dict[str, float]:
        """The best demonstration's return, as a metric of a run."""
        return {} if self.best_return is None else {"best_demonstration_return": self.best_return}

    @classmethod
    def from_demonstrations(
        cls,
        maze: Maze,
        demonstrations: Sequence[Demonstration],
        preferences: Sequence[Preference] = (),
    ) -> Self:
        """Replay `demonstrations` and `preferences` in `maze`; raise InputError if any fails."""
        replay = Replayer(maze).replay
        entries = replay_demonstrations(maze, demonstrations, replay)
        preference_pairs = []
        for number, preference in enumerate(preferences, 1):
            better, worse = replay(preference.better), replay(preference.worse)
            if not (better and worse):
                cause = Replayer(maze).describe_failure(
                    preference.worse if better else preference.better
                )
                raise InputError(f"preference {number} does not replay in this world: {cause}")
            preference_pairs.append((better[0], worse[0], preference.tie))
        return cls(
            episodes=[entry.episode for entry in entries if entry.episode],
            ranks=[entry.rank or 0 for entry in entries],
            demonstrator_names=[entry.demonstration.by for entry in entries],
            preferences=preference_pairs,
            demonstrations=[entry.demonstration for entry in entries],
            best_return=max(
                (round(entry.total_reward, 10) for entry in entries if not entry.is_partial),
                default=None,
            ),
        )


def replay_demonstrations(
    maze: Maze, demonstrations: Sequence[Demonstration], replay: ReplayFunction | None = None
) -> list[RankedDemonstration]:
    """Return the entries of `demonstrations` in `maze`, best first.

    Raises InputError unless `replay` accepts all of them.
    """
    entries = rank_demonstrations(maze, demonstrations, replay)
    if failed_indices := sorted(entry.index for entry in entries if not entry.episode):
        raise InputError(Replayer(maze).describe_failures(demonstrations, failed_indices))
    return entries
