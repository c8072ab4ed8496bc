"""Connects the live run to the open project, and tracks which run is displayed."""

from time import monotonic

from PySide6.QtCore import QObject, Signal

from mazebench import api
from mazebench.algorithms import registry
from mazebench.algorithms.base import BUDGET_SETTINGS, AlgorithmSettings, Snapshot, StopReason
from mazebench.algorithms.spec import AlgorithmSpec
from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar
from mazebench.gui.jobs.modal_wait import wait_until
from mazebench.gui.modes.train.live_run import LiveRun, RunState
from mazebench.gui.project.document import SHORT_RUN_SECONDS, Document
from mazebench.training.result import Result
from mazebench.training.run_config import RunConfig
from mazebench.worlds.maze import Maze

DEFAULT_SPEEDS = {"compass": 200, "heading": 1000}


def get_default_speed(maze: Maze, algorithm: AlgorithmSpec) -> int | None:
    """Return the default steps per second of `algorithm` on `maze`, or None for unlimited.

    Run lengths differ a thousandfold, so each kind of run has its own speed.
    """
    if (
        maze.task
        or (maze.has_heading and algorithm.min_demonstrations)
        or not algorithm.is_watchable
    ):
        return None
    return algorithm.default_speed or DEFAULT_SPEEDS[maze.rules.moves]


class TrainController(QObject):
    """A run is *live* until it stops or is reset; then it is one of the project's runs."""

    state_changed = Signal()
    display_changed = Signal()
    advanced = Signal()  # the user started, resumed or stepped a run
    finished = Signal(object)  # the Result of a run that met a stopping criterion

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._run: LiveRun | None = None
        self._closing_runs: set[LiveRun] = set()  # reset, and about to be added to the project
        self._project_at_stop = document.project
        self._speeds: dict[float | None, float | None] = {}
        self.selected_result: Result | None = None
        self.notice = ""  # why the last run ended, if unexpectedly
        document.opened.connect(self._discard_active_runs)
        document.maze_changed.connect(self._on_maze_changed)
        document.runs_changed.connect(self._on_runs_changed)

    @property
    def live_run(self) -> LiveRun | None:
        return self._run if self._run and self._run.state is not RunState.STOPPED else None

    @property
    def _default_speed(self) -> float | None:
        return get_default_speed(self._document.maze, self.algorithm)

    @property
    def speed(self) -> float | None:
        return self._speeds.get(self._default_speed, self._default_speed)

    @property
    def is_running(self) -> bool:
        return self._run is not None and self._run.state is RunState.RUNNING

    @property
    def editable_run(self) -> LiveRun | None:
        """The live run that edits and sliders apply to. A repeat replays its own changes."""
        return self.live_run if self.live_run and not self.live_run.is_repeat else None

    @property
    def _resumable_run(self) -> LiveRun | None:
        """The run that just stopped, while it is displayed."""
        run = self._run
        if (
            not (run and self.selected_result and run.result is self.selected_result)
            or run.is_repeat
        ):
            return None
        return run if run.recipe.algorithm == self.algorithm.name else None

    @property
    def displayed_snapshot(self) -> Snapshot | None:
        return (
            self.selected_result.snapshot
            if self.selected_result
            else self.live_run.snapshot
            if self.live_run
            else None
        )

    @property
    def displayed_config(self) -> RunConfig | None:
        return (
            self.selected_result.recipe
            if self.selected_result
            else self.live_run.recipe
            if self.live_run
            else None
        )

    # Configuration of the next run.

    @property
    def algorithm(self) -> AlgorithmSpec:
        return registry.get_algorithm_or_placeholder(self._document.project.algorithm)

    def get_settings(self) -> AlgorithmSettings:
        """Return the settings of the editable run, or else of the next run."""
        project, settings_class = self._document.project, self.algorithm.settings
        if self.editable_run:
            return settings_class.from_values(self.editable_run.settings)
        return settings_class.resolve_settings(
            project.maze, project.settings, {}, self._document.default_gamma.value
        )

    def get_missing_requirement(self) -> str | None:
        """Return why a run cannot start, or None."""
        maze = self._document.maze
        return (
            maze.get_missing_requirement()
            or self.get_settings().get_incompatibility(maze)
            or self.get_demonstration_error()
        )

    def get_demonstration_error(self) -> str | None:
        """Return why the algorithm cannot run with the replayable demonstrations, or None."""
        algorithm = self.algorithm
        return algorithm.get_missing_requirement(
            algorithm.min_demonstrations and self._document.replay_cache.replayable_count
        )

    def set_algorithm(self, name: str) -> None:
        if self.live_run:
            self.reset_run()
        self._document.set_fields(algorithm=name)

    def set_setting(self, name: str, value: Scalar) -> None:
        # Store both budgets together: storing only one would unset the other.
        values = {
            key: current_value
            for key, current_value in self.get_settings()
            if key in BUDGET_SETTINGS and name in BUDGET_SETTINGS
        }
        values[self.algorithm.settings.get_storage_key(name)] = value
        self._store_settings(self._document.project.settings | values, [name])

    def reset_settings(self) -> None:
        project_settings, settings_class = self._document.project.settings, self.algorithm.settings
        keys = {
            key
            for name in settings_class.select_applicable(project_settings)
            for key in (name, settings_class.get_storage_key(name))
        }
        remaining_settings = {
            name: project_settings[name] for name in project_settings.keys() - keys
        }
        self._store_settings(remaining_settings, list(settings_class.get_specs()))

    def _store_settings(
        self, project_settings: dict[str, Scalar], forwarded_names: list[str]
    ) -> None:
        if self.editable_run:
            maze, gamma = self._document.maze, self._document.default_gamma.value
            values = self.algorithm.settings.resolve_settings(
                maze, project_settings, {}, gamma
            ).get_live_values()
            self.editable_run.apply_change(
                settings={name: values[name] for name in values.keys() & forwarded_names}
            )
        self._document.set_fields(settings=project_settings)

    # Run control.

    def start_run(self) -> None:
        """Resume the live run, or start a new one."""
        self._get_or_create_run().resume()
        self._notify_advanced()

    def run_steps(self, steps: int = 0, episodes: int = 0) -> None:
        """Run `steps` steps or `episodes` episodes.

        If the project is unchanged since the last run stopped, this continues that run.
        """
        if self._document.project is self._project_at_stop:
            self.reactivate_run()
        self._get_or_create_run().run_steps(steps, episodes)
        self._notify_advanced()

    def pause_run(self) -> None:
        if self.live_run:
            self.live_run.pause()
            self.state_changed.emit()

    def repeat_run(self, result: Result) -> None:
        self._create_run(result.recipe, result.last_step).resume()
        self._notify_advanced()

    def rerun_config(self, run_config: RunConfig) -> None:
        """Start a run with the settings and seed of `run_config`, on the current project."""
        self.set_algorithm(run_config.algorithm)
        project = self._document.get_replayable_project()
        self._create_run(
            api.create_run_config(project, None, None, run_config.seed, run_config.settings)
        ).resume()
        self._notify_advanced()

    def set_speed(self, speed: float | None) -> None:
        self._speeds[self._default_speed] = speed
        if self.live_run:
            self.live_run.set_speed(speed)

    @property
    def can_extend_run(self) -> bool:
        return bool(
            self._resumable_run
            and self.displayed_snapshot
            and self.displayed_snapshot.progress.stop is StopReason.BUDGET
        )

    def extend_run(self) -> None:
        if self.reactivate_run():
            self.start_run()

    def reactivate_run(self) -> bool:
        """Make the stopped run live, with the current settings and an extended budget.

        Return whether there was such a run.
        """
        run, stopped_result = self._resumable_run, self.selected_result
        if run and stopped_result:
            overrides = self.algorithm.settings.select_applicable(self._document.project.settings)
            values = self.algorithm.settings.from_values(run.settings | overrides)
            run.reactivate(
                values.extend_budget(stopped_result.snapshot.progress).get_live_values(), self.speed
            )
            self.select_result(None)
            self._document.remove_runs(stopped_result)
        return run is not None

    def reset_run(self, keep_result: bool = True) -> None:
        """End the live run and clear the canvas. `keep_result` adds the run to the project."""
        if run := self._run:
            if keep_result and self.live_run:
                self._closing_runs.add(run)
            run.close(keep_result=run in self._closing_runs)
        self._run = None
        self.select_result(None)

    def _get_or_create_run(self) -> LiveRun:
        if self.live_run:
            return self.live_run
        document = self._document
        if self.algorithm.settings.gamma_setting:
            document.default_gamma.wait_until_solved()
        project = (
            document.get_replayable_project()
            if self.algorithm.min_demonstrations
            else document.project
        )
        return self._create_run(api.create_run_config(project, None, None, None, {}))

    def _create_run(self, run_config: RunConfig, repeat_until: int | None = None) -> LiveRun:
        self.reset_run()
        self.notice = ""
        self._run = run = LiveRun(self, run_config, self.speed, repeat_until)
        run.snapshot_changed.connect(self.display_changed)
        run.became_idle.connect(self._on_run_idle)
        run.failed.connect(self._on_run_failed)
        run.closed.connect(self._on_run_closed)
        return run

    def _notify_advanced(self) -> None:
        self.advanced.emit()
        self.select_result(None)

    def _on_run_idle(self) -> None:
        result = self._run.result if self._run else None
        if result:
            self._document.add_runs(result)
            self._project_at_stop = self._document.project
        self.select_result(result or self.selected_result)
        if result:
            self.finished.emit(result)

    def _on_run_failed(self, error: Exception) -> None:
        if self.sender() is self._run:
            self.reset_run(keep_result=False)
        elif isinstance(error, InputError | SystemExit):
            if self.sender() in self._closing_runs:
                self.notice = f"The last run could not be kept: {error}"
                self.state_changed.emit()
            return  # the user has already reset this run
        raise error

    def _on_run_closed(self) -> None:
        run = self.sender()
        assert isinstance(run, LiveRun)
        run.join()
        if run in self._closing_runs and run.result and run.result.steps:
            self._document.add_runs(run.result)
        self._closing_runs.discard(run)
        run.deleteLater()

    # The displayed run, and its response to project changes.

    def select_result(self, result: Result | None) -> None:
        """Display `result`, one of the project's runs, or the live run if it is None."""
        self.selected_result = result
        self.state_changed.emit()
        self.display_changed.emit()

    def is_display_editable(self) -> bool:
        """Return whether painting would edit the maze that is displayed."""
        return bool(self._resumable_run) or not (
            self.selected_result or self.live_run is not self.editable_run
        )

    def show_editable_state(self) -> None:
        """End a repeat, or deselect a result that cannot be resumed."""
        if self.live_run is not self.editable_run:
            self.reset_run()
        elif not self._resumable_run:
            self.select_result(None)

    def _on_maze_changed(self) -> None:
        maze, run = self._document.maze, self.editable_run
        incompatibility = run and run.recipe.maze.get_incompatibility(maze)
        self.notice = f"The edit ended the run: {incompatibility}." if incompatibility else ""
        if run and not incompatibility:
            if not maze.get_missing_requirement():
                run.apply_change(maze)
        elif run or not self.live_run:
            self.reset_run()

    def _on_runs_changed(self) -> None:
        if self.selected_result and id(self.selected_result) not in map(
            id, self._document.project.runs
        ):
            self.select_result(None)

    def _discard_active_runs(self) -> None:
        self._closing_runs.clear()
        self.reset_run(keep_result=False)

    def select_last_result(self) -> None:
        if runs := self._document.project.runs:
            self.select_result(runs[-1])

    # Saving and closing.

    @property
    def has_unsaved_work(self) -> bool:
        """Whether a run that is not yet in the project warrants a save prompt."""
        runs = (run for run in (self.live_run, *self._closing_runs) if run and not run.is_saved)
        return any(
            self._document.path
            or run.is_modified
            or monotonic() - run.start_time > SHORT_RUN_SECONDS
            for run in runs
        )

    def get_unfinished_results(self) -> list[Result]:
        """Return the live run's result so far, if any, to save with the project's runs."""
        wait_until("Waiting for the run", lambda: not self._closing_runs)
        result = (
            self.live_run.get_current_result() if self.live_run and self.live_run.snapshot else None
        )
        return [result] if result and result.steps and self.live_run else []

    def mark_saved(self) -> None:
        if self.live_run:
            self.live_run.is_saved = not self.is_running
            self.state_changed.emit()

    def close(self) -> None:
        self._discard_active_runs()
        for run in self.findChildren(LiveRun):
            run.join()
