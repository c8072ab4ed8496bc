"""Scripted demonstrations that all reach the goal, in a given mix of grades."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from mazebench.core.errors import InputError
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.demonstrations.demonstrator import Demonstrator, create_demonstrator
from mazebench.demonstrations.grades import Grade, Grader
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import EpisodeOutcome

GRADE_PERCENTAGES = {Grade.GOOD: 45, Grade.MODERATE: 35, Grade.POOR: 20}  # as in Penson's study
NOISE_LEVELS = {Grade.GOOD: 0.2, Grade.MODERATE: 0.6, Grade.POOR: 1.0}
MAX_ATTEMPTS = 2000


def generate_graded_demonstrations(
    maze: Maze, grades: str, count: int, seed: int
) -> tuple[Demonstration, ...]:
    """Return `count` demonstrations in `maze`. `grades` is one grade, or "mixed".

    A smaller `count` with the same `seed` gives a prefix of the same sequence.
    """
    requested_grades = (
        islice(_generate_mixed_grades(), count) if grades == "mixed" else [Grade(grades)] * count
    )
    return tuple(
        _sample_demonstration(maze, grade, seed, index)
        for index, grade in enumerate(requested_grades)
    )


def _generate_mixed_grades() -> Iterator[Grade]:
    """Repeatedly yield the grade that is furthest below its percentage."""
    deficits = dict.fromkeys(GRADE_PERCENTAGES, 0)
    while True:
        deficits = {
            grade: deficit + GRADE_PERCENTAGES[grade] for grade, deficit in deficits.items()
        }
        yield (grade := max(deficits, key=deficits.__getitem__))
        deficits[grade] -= sum(GRADE_PERCENTAGES.values())


@lru_cache(256)
def _sample_demonstration(maze: Maze, grade: Grade, seed: int, index: int) -> Demonstration:
    (demonstrator, grader), rng = (
        _get_demonstrator_and_grader(maze),
        np.random.default_rng([seed, index]),
    )
    for _ in range(MAX_ATTEMPTS):
        reset_seed, episode = demonstrator(NOISE_LEVELS[grade], rng)
        if (
            episode.outcome is EpisodeOutcome.GOAL
            and grader.grade_episode(episode, "excess") is grade
        ):
            return Demonstration.from_trajectory(episode, maze.shape[1], reset_seed, "scripted")
    raise InputError(f"the script finds no {grade} way to a goal here; record demonstrations")


@lru_cache(8)
def _get_demonstrator_and_grader(maze: Maze) -> tuple[Demonstrator, Grader]:
    return create_demonstrator(maze), Grader(maze)
