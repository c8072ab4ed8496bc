"""A comparison of all applicable inverse methods on the same demonstrations."""

from collections.abc import Generator, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from mazebench.algorithms import registry
from mazebench.core.errors import InputError
from mazebench.core.formatting import format_number
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.evaluation.score import Score
from mazebench.training import run_evaluation
from mazebench.training.maze_variants import add_wall, move_starts
from mazebench.training.result import Result
from mazebench.training.run import Run
from mazebench.training.run_config import RunConfig
from mazebench.worlds.driving.tasks import FLAG_POSITION, MIN_POSITION, MountainCarTask
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import Maze

MAX_COMPARED_STEPS = 20_000  # demonstration steps, for a method that reports no agreement
COMPARISON_HEADERS = ("Method", "Return", "Success", "Agreement")
TRANSFER_HEADERS = (
    "New starts: return",
    "New starts: success",
    "Edited: return",
    "Edited: success",
)
type ProgressGenerator[T] = Generator[str, None, T]  # yields progress messages, and returns T


@dataclass(frozen=True, eq=False)
class MethodResult:
    """One method's result, and its transfer to new starts and to the edited maze."""

    result: Result
    agreement: float
    new_starts: Result | Score | None
    edited: Result | None

    @property
    def title(self) -> str:
        return registry.get_algorithm(self.result.recipe.algorithm).title

    def summary(self) -> dict[str, object]:
        scores = {"": self.result, "new_starts_": self.new_starts, "edited_": self.edited}
        return {"algorithm": self.result.recipe.algorithm, "agreement": self.agreement} | {
            prefix + name: score and getattr(score, name)
            for prefix, score in scores.items()
            for name in ("mean_return", "success_rate")
        }


def format_comparison_table(method_results: Sequence[MethodResult]) -> list[list[str]]:
    """Return a header and a row for each of `method_results`, omitting empty columns."""

    def format_cells(score: Result | Score | None) -> list[str]:
        return (
            [format_number(score.mean_return), f"{score.success_rate:.0%}"] if score else ["", ""]
        )

    rows = [
        [
            method.title,
            *format_cells(method.result),
            f"{method.agreement:.0%}",
            *format_cells(method.new_starts),
            *format_cells(method.edited),
        ]
        for method in method_results
    ]
    columns = zip((*COMPARISON_HEADERS, *TRANSFER_HEADERS), *rows, strict=True)
    return list(
        map(list, zip(*(column for column in columns if any(column[1:]) or not rows), strict=True))
    )


class MethodComparison:
    """Keeps the finished runs, so that another edit only needs their policies solved again."""

    def __init__(self, run_configs: Sequence[RunConfig], left_out: dict[str, str]) -> None:
        self._run_configs, self._runs = run_configs, list[Run]()
        self.maze, self.left_out = run_configs[0].maze, left_out  # the reason, by algorithm
        self.sides: list[MethodResult] = []
        self.edited: Maze | None = None

    def train_methods(self, edited: Maze | None = None) -> Iterator[str]:
        """Train and evaluate each method, yielding progress messages.

        `edited` defaults to the maze with a wall across the demonstrated path, if one fits.
        """
        if message := edited and (
            edited.get_missing_requirement() or self.maze.get_incompatibility(edited)
        ):
            raise InputError(message)
        dataset = DemonstrationDataset.from_demonstrations(
            self.maze, self._run_configs[0].demonstrations
        )
        self.edited = edited or add_wall(self.maze, dataset.episodes)
        for item in self.iter_runs():
            if isinstance(item, str):
                yield item
                continue
            result, title = (
                item.get_result(),
                registry.get_algorithm(item.run_config.algorithm).title,
            )
            new_starts_result = yield from _evaluate_new_starts(item, result, title)
            edited_result = yield from _transfer_run(item, self.edited, f"{title}, after the edit")
            self._runs.append(item)
            self.sides = [
                *self.sides,
                MethodResult(result, _compute_agreement(result), new_starts_result, edited_result),
            ]

    def iter_runs(self) -> Iterator[str | Run]:
        """Yield progress messages and each finished run.

        An InputError is recorded in `left_out`.
        """
        for run_config in self._run_configs:
            title = registry.get_algorithm(run_config.algorithm).title
            yield f"{title}: starting"
            try:
                yield from _iter_progress_messages(run := Run(run_config), title)
            except InputError as error:
                self.left_out[run_config.algorithm] = str(error)
            else:
                yield run

    def apply_edit(self, edited: Maze) -> Iterator[str]:
        """Evaluate each method in the maze `edited`, yielding progress messages."""
        method_results = []
        for run, method_result in zip(self._runs, self.sides, strict=True):
            method_results.append(
                replace(
                    method_result,
                    edited=(yield from _transfer_run(run, edited, method_result.title)),
                )
            )
        self.edited, self.sides = edited, method_results


def _transfer_run(run: Run, maze: Maze | None, title: str) -> ProgressGenerator[Result | None]:
    """Continue a copy of the finished `run` in `maze`, and return its result."""
    if not maze:
        return None
    run, settings_type = deepcopy(run), registry.get_algorithm(run.run_config.algorithm).settings
    run.change(
        maze,
        settings_type.from_values(run.run_config.settings)
        .extend_budget_after_edit(run.get_progress())
        .get_live_values(),
    )
    yield from _iter_progress_messages(run, title)
    return run.get_result()


def _iter_progress_messages(run: Run, title: str) -> Iterator[str]:
    return (f"{title}: {progress.spent:.0%}" for progress in run.iter_slices())


def _compute_agreement(result: Result) -> float:
    if "agreement" in result.snapshot.measures:
        return result.snapshot.measures["agreement"]
    matches: list[bool] = []
    for demonstration in takewhile(
        lambda _: len(matches) < MAX_COMPARED_STEPS, result.recipe.active_demonstrations
    ):
        runner = EpisodeRunner(result.recipe.maze, demonstration.seed, demonstration.start)
        for action in demonstration.actions[:MAX_COMPARED_STEPS]:
            matches.append(result.act(runner.observation) == action)
            runner.step(action)
    return float(np.mean(matches))


def _evaluate_new_starts(
    run: Run, result: Result, title: str
) -> ProgressGenerator[Result | Score | None]:
    """Return the score from new starts, or None if the world has no other start states."""
    maze = result.maze
    if isinstance(maze.driving_task, MountainCarTask) and not maze.driving_task.is_parking:
        starts = np.linspace((MIN_POSITION, 0), (FLAG_POSITION, 0), 100, endpoint=False)
        members = result.snapshot.weighted_members
        evaluations = (
            (weight, run_evaluation.evaluate_driving(member, maze.driving_task, starts))
            for weight, member in members
        )
        return Score.from_mixture(
            (weight, evaluation.compute_score()) for weight, evaluation in evaluations
        )
    return (yield from _transfer_run(run, move_starts(maze), f"{title}, from new starts"))
