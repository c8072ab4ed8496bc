"""Keyboard control of the agent, and replay of demonstrations."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QMenu, QMenuBar, QWidget

from mazebench.core.formatting import format_count
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.gui.canvas.canvas_widget import ARROW_KEYS, Canvas
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.jobs.warm_up import STARTING_MESSAGE
from mazebench.gui.modes.play import key_bindings
from mazebench.gui.modes.play.replay import Replay, get_frame_ms
from mazebench.gui.modes.play.steering_controller import SteeringController
from mazebench.gui.outcome_text import describe_outcome
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import format_sentence
from mazebench.worlds.maze import Cell, Maze
lazy from mazebench.demonstrations.ranks import RankedDemonstration
lazy from mazebench.worlds.episode_runner import EpisodeRunner

COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)
DEFAULT_HINT = "Drive with the arrow keys. Escape gives up."


def _is_focus_loss(watched: QObject, event: QEvent) -> bool:
    """Return whether `event` moves keyboard input to another window or to a menu."""
    is_menu_shown = isinstance(watched, QMenu) and event.type() == QEvent.Type.Show
    return is_menu_shown or event.type() == QEvent.Type.WindowDeactivate


def _create_runner(maze: Maze, seed: int, start: Cell | None) -> EpisodeRunner:
    runner = EpisodeRunner(maze, seed, start)
    runner.step(0)  # triggers a step's imports and compilation on this thread
    runner.reset(seed)
    return runner


class PlayController(QObject):
    changed = Signal()
    recorded = Signal()

    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(document)
        self._document, self._window = document, window
        self._runner: EpisodeRunner | None = None
        self._job_runner, self._min_seed = LatestJobRunner(self), 0
        self.start_cell: Cell | None = None  # overrides the maze's start for the next episode
        self._message = DEFAULT_HINT
        self.displayed_entry: RankedDemonstration | None = None  # the displayed demonstration
        self._replay: Replay | None = None
        self._replay_timer = QTimer(self)
        self._replay_timer.timeout.connect(self._advance_replay)
        self.steering_controller = SteeringController(document)
        self.steering_controller.stepped.connect(self.take_action)
        self.steering_controller.changed.connect(self.changed)
        document.opened.connect(self._on_project_opened)
        document.maze_changed.connect(self._on_maze_changed)

    @property
    def is_episode_active(self) -> bool:
        return bool(self._runner and self._runner.actions)

    def set_active(self, is_active: bool) -> None:
        """Capture keys application-wide if `is_active`; a focused list would consume the arrows."""
        application = QApplication.instance()
        assert application
        if is_active:
            application.installEventFilter(self)
        else:
            application.removeEventFilter(self)
            self.end_episode()
            self.show_entry(None)
            self.set_start_cell(None)

    def set_start_cell(self, start_cell: Cell | None) -> None:
        if start_cell != self.start_cell:
            self.start_cell = start_cell
            self._discard_runner()
            self._message = (
                f"Play from {start_cell[0]},{start_cell[1]}, as well as you can."
                if start_cell
                else DEFAULT_HINT
            )
            self.show_entry(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.steering_controller.is_running:
            if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyRelease:
                self.steering_controller.handle_key_release(event)
            elif _is_focus_loss(watched, event):
                self.steering_controller.stop()
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        is_own_window = isinstance(watched, QWidget) and watched.window() is self._window
        if (
            not is_own_window
            or event.modifiers() & COMMAND_MODIFIERS
            or isinstance(watched, QMenuBar)
        ):
            return False
        return self._should_handle_key(event.key(), watched) and self._handle_key_press(event)

    def _should_handle_key(self, key: int, focus_widget: QObject) -> bool:
        if any(
            isinstance(widget, QComboBox) and widget.isEditable()
            for widget in (focus_widget, focus_widget.parent())
        ):
            return False
        if isinstance(focus_widget, QLineEdit) and not self.is_episode_active:
            return key in key_bindings.COMPASS_KEYS or key in ARROW_KEYS
        is_on_canvas = isinstance(focus_widget, Canvas) and key != Qt.Key.Key_Shift
        return key not in key_bindings.SHARED_KEYS or self.is_episode_active or is_on_canvas

    def _handle_key_press(self, event: QKeyEvent) -> bool:
        action = (
            key_bindings.HEADING_KEYS
            if self._document.maze.has_heading
            else key_bindings.COMPASS_KEYS
        ).get(event.key())
        if event.key() == Qt.Key.Key_Escape and self.is_episode_active:
            self.end_episode()
        elif event.key() == Qt.Key.Key_Backspace:
            self._restart_episode()
        elif self._document.maze.vehicle:
            return self.steering_controller.handle_key_press(event) or event.key() in ARROW_KEYS
        elif action is None:
            return event.key() in ARROW_KEYS
        # A key still held from the previous episode must not start the next.
        elif self.is_episode_active or not event.isAutoRepeat():
            self.take_action(action)
        return True

    def _get_runner(self) -> EpisodeRunner | None:
        """Return the runner of the current or next episode; None until it has been created."""
        if not self.is_episode_active and not self._document.maze.get_missing_requirement():
            seeds = (
                demonstration.seed + 1 for demonstration in self._document.project.demonstrations
            )
            seed = max(self._min_seed, max(seeds, default=0))
            if not (self._runner or self._job_runner.is_busy):
                self._job_runner.submit_job(
                    partial(_create_runner, self._document.maze, seed, self.start_cell),
                    self._on_runner_created,
                )
                self._job_runner.flush_results()
            if self._runner and self._runner.seed != seed:
                self._runner.reset(seed)
        return self._runner

    def _on_runner_created(self, runner: EpisodeRunner) -> None:
        self._runner = runner
        self.changed.emit()

    def _discard_runner(self) -> None:
        self._runner = None
        self._job_runner.cancel()

    def take_action(self, action: int) -> None:
        """Take `action`, and record the episode if it ends."""
        is_layout_hidden = self.displayed_entry and self._document.maze.task
        # Ignore the action if a demonstration hides the layout, or if the task does not have it.
        if (
            (runner := self._get_runner())
            and not is_layout_hidden
            and action < self._document.maze.action_count
        ):
            runner.step(action)
        self.show_entry(None)
        if runner and runner.is_done:
            self._record_episode(runner)

    def end_episode(self) -> None:
        """Record the active episode, if any, as it is."""
        if self._runner and self.is_episode_active:
            self._record_episode(self._runner)

    def _restart_episode(self) -> None:
        self.steering_controller.stop()
        if runner := self._get_runner():
            self._min_seed = runner.seed + 1
            runner.reset(self._min_seed)
            self.show_entry(None)

    def _record_episode(self, runner: EpisodeRunner) -> None:
        self.steering_controller.stop()
        episode, episode_return = runner.get_trajectory(), runner.total_reward
        demonstration = Demonstration.from_trajectory(
            episode, self._document.maze.shape[1], runner.seed, "human"
        )
        runner.reset(runner.seed)
        length_text = format_count(len(episode.actions), "action")
        outcome = describe_outcome(runner.maze, episode)
        self._message = (
            f"Recorded: {outcome}, {length_text}, return {episode_return:.4g}. Go again!"
        )
        self._document.add_demonstrations(
            "Record a demonstration",
            [demonstration.replace_fields(by=self._document.demonstrator, start=self.start_cell)],
        )
        self.recorded.emit()
        self.changed.emit()

    def show_entry(self, entry: RankedDemonstration | None, *, replay: bool = False) -> None:
        """Display the demonstration `entry`, or none. `replay` animates it."""
        self.displayed_entry, self._replay = entry if entry and entry.episode else None, None
        self._replay_timer.stop()
        if replay and entry and entry.episode:
            self._replay = Replay(self._document.maze, entry.demonstration.seed, entry.episode)
            self._replay_timer.start(get_frame_ms(self._document.maze))
        self.changed.emit()

    def _advance_replay(self) -> None:
        assert self._replay
        self._replay.advance()
        if self._replay.is_finished:
            self.show_entry(self.displayed_entry)
        self.changed.emit()

    @property
    def displayed_seed(self) -> int:
        return (
            self.displayed_entry.demonstration.seed
            if self.displayed_entry
            else getattr(self._get_runner(), "seed", 0)
        )

    def get_scene(self) -> Scene:
        maze, runner = self._document.maze, self._get_runner()
        if self._replay:
            return self._replay.get_scene()
        current_scene = Scene.from_episode_runner(runner) if runner else Scene.from_maze(maze)
        if not (self.displayed_entry and self.displayed_entry.episode):
            return current_scene
        demonstration_scene = Scene.from_trajectory(maze, self.displayed_entry.episode)
        return (
            demonstration_scene
            if maze.name
            else replace(
                current_scene,
                paths=demonstration_scene.paths,
                path_name=demonstration_scene.path_name,
            )
        )

    def get_status(self) -> str:
        if missing_requirement := self._document.maze.get_missing_requirement():
            return format_sentence(missing_requirement)
        if self._job_runner.is_busy:
            return STARTING_MESSAGE
        if self.displayed_entry and self._document.maze.task:
            return "This is the selected demonstration. An arrow key brings your layout back."
        if not (self._runner and self.is_episode_active):
            return self._message
        length_text = format_count(len(self._runner.actions), "action")
        is_paused = self._document.maze.vehicle and not self.steering_controller.is_running
        hint = "paused: an arrow key goes on" if is_paused else "Escape gives up"
        return f"{length_text} · return {self._runner.total_reward:.4g} · {hint}"

    def _on_project_opened(self) -> None:
        self._min_seed, self._message = 0, DEFAULT_HINT
        self._discard_runner()

    def _on_maze_changed(self) -> None:
        self.start_cell = None
        self._discard_runner()
        self.show_entry(None)
