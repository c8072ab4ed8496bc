"""Animates the canvas in Train mode, where a snapshot alone is not enough to draw it."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from mazebench.algorithms.base import Snapshot
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.play.replay import REPLAY_FRAME_MS, get_frame_ms
from mazebench.gui.modes.train.playback_frame import PlaybackFrame
from mazebench.gui.modes.train.seek_controller import SeekController
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.training.run_config import RunConfig
lazy from mazebench.gui.modes.train.episode_player import EpisodePlayer

MAX_FOLLOW_SPEED = 1000  # steps per second; above this the training agent would flicker


class FrameBuilder:
    """Builds the playback frames of one policy or demonstration, on the worker thread."""

    def __init__(self) -> None:
        self.has_started = False
        self._player: EpisodePlayer | None = None

    def build_frame(
        self,
        snapshot: Snapshot,
        run_config: RunConfig,
        index: int | None,
        is_following: bool,
        should_advance: bool,
    ) -> PlaybackFrame:
        """Return a frame of the training agent if `is_following`, or else of a played episode.

        The episode is demonstration `index` of `run_config`, or the policy's if `index` is None.
        """
        self.has_started = True
        maze = run_config.get_maze_at(snapshot.progress.steps) if index is None else run_config.maze
        if is_following and snapshot.trail is not None:
            return PlaybackFrame(maze, snapshot.frame, snapshot.trail).overlay_snapshot(snapshot)
        if not (self._player and self._player.maze.has_same_dynamics(maze)):
            title = "The learned policy" if index is None else f"Demonstration {index + 1}"
            demonstration = None if index is None else run_config.demonstrations[index]
            self._player = EpisodePlayer(maze, title, demonstration)
        elif should_advance:
            self._player.advance(snapshot)
        return self._player.get_frame(snapshot)


class PlaybackController(QObject):
    """Shows a heading agent as it trains if it is slow enough, and otherwise its policy."""

    changed = Signal()

    def __init__(self, train_controller: TrainController, seek_controller: SeekController) -> None:
        super().__init__(train_controller)
        self._train_controller, self._seek_controller = train_controller, seek_controller
        self._job_runner = LatestJobRunner(self)
        self._frame_builder = FrameBuilder()
        self._dataset_key: object = None  # ids of the maze and demonstrations being indexed
        self._source_key: object = None  # identifies whose episodes are displayed
        self._drawn_snapshot: Snapshot | None = None
        self.is_paused = False
        self.playback_frame: PlaybackFrame | None = None
        self.demonstration_index: int | None = None  # played instead of the policy
        self._timer = QTimer(self, interval=REPLAY_FRAME_MS)
        self._timer.timeout.connect(lambda: self._update_frame(should_advance=not self.is_paused))
        for signal in (train_controller.display_changed, seek_controller.changed):
            signal.connect(self._update_frame)

    def set_active(self, is_active: bool) -> None:
        if is_active:
            self._timer.start()
        else:
            self._timer.stop()

    def select_demonstration(self, index: int | None) -> None:
        self.demonstration_index = index
        self._update_frame()

    def _update_frame(self, should_advance: bool = False) -> None:
        train_controller = self._train_controller
        snapshot, run_config = (
            self._seek_controller.snapshot or train_controller.displayed_snapshot,
            train_controller.displayed_config,
        )
        if not (snapshot and run_config):
            self._clear_frame()
            return
        if (
            dataset_key := (id(run_config.maze), id(run_config.demonstrations))
        ) != self._dataset_key:
            self._dataset_key, self.demonstration_index = dataset_key, None
            self._timer.setInterval(get_frame_ms(run_config.maze))
            self._clear_frame()
        source_key = (
            id(
                self._seek_controller.snapshot
                or train_controller.selected_result
                or train_controller.live_run
            ),
            self.demonstration_index,
        )
        if source_key != self._source_key:
            self._source_key, self._frame_builder = source_key, FrameBuilder()
            self._job_runner.cancel()
        if (
            not (run_config.maze.has_heading or run_config.maze.vehicle)
            and self.demonstration_index is None
        ):
            self._clear_frame()
        elif self._timer.isActive() and not self._job_runner.is_busy:
            # A fast run produces too many snapshots to draw, so the timer samples them.
            is_following = self._can_follow(snapshot)
            has_new_snapshot = snapshot is not self._drawn_snapshot and (
                is_following or not train_controller.is_running
            )
            if (
                has_new_snapshot
                or (should_advance and not is_following)
                or not self._frame_builder.has_started
            ):
                self._drawn_snapshot = snapshot
                job = partial(
                    self._frame_builder.build_frame,
                    snapshot,
                    run_config,
                    self.demonstration_index,
                    is_following,
                    should_advance,
                )
                self._job_runner.submit_job(job, self._show_frame)

    def _can_follow(self, snapshot: Snapshot) -> bool:
        train_controller = self._train_controller
        is_slow = (
            not train_controller.is_running
            or (train_controller.speed or MAX_FOLLOW_SPEED + 1) <= MAX_FOLLOW_SPEED
        )
        is_live = (
            train_controller.live_run
            and snapshot is train_controller.live_run.snapshot
            and self.demonstration_index is None
        )
        return bool(is_live and is_slow and snapshot.frame and not snapshot.progress.stage)

    def _show_frame(self, playback_frame: PlaybackFrame) -> None:
        self.playback_frame = playback_frame
        self.changed.emit()

    def _clear_frame(self) -> None:
        self._job_runner.cancel()
        self._drawn_snapshot = None
        if self.playback_frame:
            self.playback_frame = None
            self.changed.emit()
