"""One training run, shared by the GUI, the command line and the API."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from pkgutil import resolve_name
from time import perf_counter

from mazebench.algorithms import registry
from mazebench.algorithms.base import Learner, Progress, Snapshot
from mazebench.core.errors import InputError
from mazebench.core.gil import yield_to_gui
from mazebench.core.settings import Scalar
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.evaluation.score import Score
from mazebench.training import run_evaluation
from mazebench.training.diagnosis import explain_outcome
from mazebench.training.result import Result
from mazebench.training.run_config import RunChange, RunConfig
from mazebench.worlds.maze import MAX_STEPS, Maze

SLICE_SECONDS = 0.04


class Run:
    """Advances a learner, applying timed changes and recorded changes at their steps."""

    def __init__(self, run_config: RunConfig) -> None:
        algorithm = registry.get_algorithm_or_placeholder(run_config.algorithm)
        if algorithm.settings.load_error:
            raise InputError(algorithm.settings.load_error)
        run_config.maze.check_playable()
        self._run_config, self._applied_change_count = run_config, 0
        self._maze, self._settings = (
            run_config.maze,
            algorithm.settings.from_values(run_config.settings),
        )
        arguments: list[object] = [run_config.maze, self._settings, run_config.seed]
        if algorithm.min_demonstrations:
            arguments.append(
                DemonstrationDataset.from_demonstrations(
                    run_config.maze, run_config.active_demonstrations, run_config.preferences
                )
            )
        factory = algorithm.learner
        self._learner: Learner = (resolve_name(factory) if isinstance(factory, str) else factory)(
            *arguments
        )
        self._seconds = 0.0
        self._slice_steps = 1
        self._control_scores: dict[str, Score] = {}
        self._control_run: Run | None = None
        self._apply_due_changes()

    def get_progress(self) -> Progress:
        """Return the progress. Its `stop` is None until any control runs have finished too."""
        progress = self._learner.get_progress()
        if not (progress.stop and (name := self._get_next_control())):
            return progress
        stage = f"running the control: {name.replace('_', ' ')}"
        spent = self._control_run.get_progress().spent if self._control_run else 0
        return progress.replace_fields(stop=None, stage=stage, spent=spent)

    def get_memory_bytes(self) -> int:
        return self._learner.get_memory_bytes()

    def get_snapshot(self) -> Snapshot:
        return self._learner.get_snapshot().replace_fields(progress=self.get_progress())

    def advance(self, steps: int = MAX_STEPS, episodes: int = MAX_STEPS) -> int:
        """Learn for at most one time slice, `steps` and `episodes`. Return the steps taken."""
        yield_to_gui()
        if self._learner.get_progress().stop:
            return self._advance_control() if steps else 0
        max_steps = min(
            int(steps), self._slice_steps, self._get_next_change_step() - self.get_progress().steps
        )
        start_time = perf_counter()
        step_count = self._learner.advance(max_steps, int(episodes))
        elapsed = perf_counter() - start_time
        self._seconds += elapsed
        if step_count:
            self._slice_steps = max(
                1, min(int(step_count * SLICE_SECONDS / elapsed), 16 * self._slice_steps)
            )
        self._apply_due_changes()
        return step_count

    def _get_next_control(self) -> str | None:
        """Return the next control's name, or None. A live maze edit makes controls incomparable."""
        is_edited = any(change.maze for change in self._run_config.changes)
        pending = (
            name
            for name in self._settings.get_control_settings()
            if name not in self._control_scores
        )
        return None if is_edited else next(pending, None)

    def _advance_control(self) -> int:
        """Advance the control by one slice, counted as one step so that rate limits do not slow
        it.
        """
        if not (name := self._get_next_control()):
            return 0
        if not (control := self._control_run):
            settings = dict(self._settings.get_control_settings()[name])
            self._control_run = control = Run(
                self._run_config.replace_fields(settings=settings, changes=())
            )
        control.advance()
        if control.get_progress().stop:
            self._control_scores[name] = run_evaluation.score_snapshot(
                control.get_snapshot(), self._maze, self._run_config.seed
            )
            self._control_run = None
        return 1

    def iter_slices(self, steps: int = MAX_STEPS, episodes: int = MAX_STEPS) -> Iterator[Progress]:
        """Yield the progress after each slice, until a stop or a total of `steps` or `episodes`."""
        progress = self.get_progress()
        while not progress.stop and progress.steps < steps and progress.episodes < episodes:
            self.advance(steps - progress.steps, episodes - progress.episodes)
            yield (progress := self.get_progress())

    def finish(self, steps: int = MAX_STEPS) -> Result:
        """Advance until the run stops or has taken `steps` in total, and return the result."""
        for _ in self.iter_slices(steps):
            pass
        return self.get_result()

    def change(self, maze: Maze | None = None, settings: Mapping[str, Scalar] = {}) -> None:
        """Apply `maze` or `settings` from the current step on, and record the change."""
        if maze:
            if not isinstance(maze, Maze):
                raise InputError("maze must be a Maze, such as load(...).maze")
            maze.check_playable()
            if message := self._run_config.maze.get_incompatibility(maze):
                raise InputError(message)
        live_values = self._settings.from_values(
            dict(self._settings) | dict(settings)
        ).get_live_values()
        for name in settings.keys() - live_values.keys():
            raise InputError(f"{name} cannot change once a run has begun")
        change = RunChange(
            step=self.get_progress().steps,
            maze=maze,
            settings={name: live_values[name] for name in settings},
        )
        self._run_config = self._run_config.replace_fields(
            changes=(*self._run_config.changes[: self._applied_change_count], change)
        )
        self._apply_due_changes()

    def _get_next_change_step(self) -> int:
        pending = (
            self._maze.changes[:1] + self._run_config.changes[self._applied_change_count :][:1]
        )
        return min((change.step for change in pending), default=2 * MAX_STEPS)

    def _apply_due_changes(self) -> None:
        step = self.get_progress().steps
        if self._maze.changes and self._maze.changes[0].step <= step:
            self._maze = self._maze.at_step(step)
            self._learner.reconfigure(self._maze, self._settings)
        for change in takewhile(
            lambda pending: pending.step <= step,
            self._run_config.changes[self._applied_change_count :],
        ):
            self._applied_change_count += 1
            self._maze = (change.maze or self._maze).at_step(step)
            self._settings = self._settings.from_values(dict(self._settings) | change.settings)
            self._learner.reconfigure(self._maze, self._settings)
            self._slice_steps = 1  # a step may now be much slower
            self._control_scores, self._control_run = {}, None

    def get_result(self, brief: bool = False) -> Result:
        """Return the result so far.

        If `brief`, a MiniGrid task runs only the episodes of its score, and the outcome is not
        explained.
        """
        snapshot = self._learner.get_snapshot()
        if not (brief and self._maze.task):
            snapshot = run_evaluation.add_final_metrics(snapshot, self._maze, self._run_config)
        score = run_evaluation.score_snapshot(snapshot, self._maze, self._run_config.seed)
        optimal_return = run_evaluation.get_optimal_return(self._maze)
        if snapshot.progress.stop and not (brief or self._run_config.demonstrations):
            note = explain_outcome(self._maze, self._settings, snapshot, score, optimal_return)
            snapshot = snapshot.replace_fields(notes=(*snapshot.notes, note)) if note else snapshot
        return Result(
            recipe=self._run_config.replace_fields(
                changes=self._run_config.changes[: self._applied_change_count]
            ),
            snapshot=snapshot,
            seconds=self._seconds,
            episode_steps=self._learner.get_episode_steps(),
            optimal_return=optimal_return,
            controls=self._control_scores,
            **dict(score),
        )

    @property
    def run_config(self) -> RunConfig:
        return self._run_config
