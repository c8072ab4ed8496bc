"""The bar below the canvas: the last update's equation, and a slider over past episodes."""

from PySide6.QtCore import QEvent, QSignalBlocker, QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QListView, QWidget

from mazebench.algorithms import registry
from mazebench.algorithms.base import BackupRecord
from mazebench.gui.modes.train.cell_panel import ACTION_LABELS, ARROWS, HEADING_ARROWS
from mazebench.gui.modes.train.playback_controller import PlaybackController
from mazebench.gui.modes.train.seek_controller import SeekController
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.scene_view import SceneView
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.widgets.high_contrast import ToggleButton
from mazebench.gui.widgets.primitives import (
    create_column,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import Slider

MAX_READABLE_SPEED = 10
MAX_SLIDER_STEPS = 10**6


def format_update_equation(update: BackupRecord, columns: int) -> str:
    """Return the TD `update` as an equation with its values, for a grid `columns` wide."""
    # Use enough digits to distinguish the old value from the new.
    sufficient_digits = (
        precision
        for precision in range(4, 9)
        if f"{update.before:.{precision}g}" != f"{update.after:.{precision}g}"
    )
    digits = next(sufficient_digits, 4)

    def format_value(value: float) -> str:
        text = f"{value:.{digits}g}".replace("-", "−")
        return f"({text})" if value < 0 else text

    row, column = divmod(update.cell, columns)
    before, after = format_value(update.before), format_value(update.after).strip("()")
    bootstrap_term = (
        "" if update.ended else f" + {update.gamma:g} × {format_value(update.next_value)}"
    )
    if update.heading is None:
        action_label = ARROWS[update.action]
    else:
        action_label = f"{HEADING_ARROWS[update.heading]} {ACTION_LABELS[update.action]}"
    return (
        f"Q({row},{column} {action_label}) ← {before} + {update.alpha:.3g} × "
        f"({format_value(update.reward)}{bootstrap_term} − {before}) = {after}"
    )


class Timeline(QWidget):
    def __init__(
        self,
        scene_view: SceneView,
        train_controller: TrainController,
        seek_controller: SeekController,
        playback_controller: PlaybackController,
    ) -> None:
        super().__init__()
        self._scene_view, self._train_controller, self._seek_controller = (
            scene_view,
            train_controller,
            seek_controller,
        )
        self.update_text, self.position_label = create_label(wrap=False), create_label(wrap=False)
        self.update_text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.update_text.setMinimumWidth(1)
        describe_widget(
            self.update_text, "Last update", "The rule, or the last real step's update by it."
        )
        self._update_label_width()
        self.slider = Slider()
        describe_widget(
            self.slider, "Episode", "Go back to the policy as it was after an earlier episode."
        )
        self.slider.valueChanged.connect(self._on_slider_changed)
        self._playback_controller = playback_controller
        self.replay_box = QComboBox(minimumContentsLength=len("Demonstration"))
        self.replay_box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.replay_box.setView(QListView(uniformItemSizes=True))
        describe_widget(
            self.replay_box,
            "Watch",
            "Replay a demonstration, with its learned reward step by step.",
        )
        self.replay_box.activated.connect(
            lambda index: playback_controller.select_demonstration(index - 1 if index else None)
        )
        self.pause_button = ToggleButton()
        self.pause_button.setIcon(get_icon("pause"))
        describe_widget(
            self.pause_button, "Hold the replay", "Hold the episode on the canvas still."
        )
        self.pause_button.toggled.connect(
            lambda is_paused: setattr(playback_controller, "is_paused", is_paused)
        )
        self._unit_label = create_label(wrap=False)
        slider_row = create_row(
            self._unit_label, self.slider, self.position_label, self.replay_box, self.pause_button
        )
        self.setLayout(create_column(self.update_text, slider_row))
        scene_view.refreshed.connect(self._refresh)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._update_label_width()

    def _update_label_width(self) -> None:
        self.position_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("9,999 of 9,999"))

    def _get_episode_count(self) -> int:
        return (
            self._train_controller.displayed_snapshot.progress.episodes
            if self._train_controller.displayed_snapshot
            else 0
        )

    def _on_slider_changed(self, position: int) -> None:
        self._seek_controller.seek_episode(
            position * self._get_episode_count() // self.slider.maximum()
        )

    def _refresh(self) -> None:
        self._show_update()
        self._refresh_replay_box()
        run_config = self._train_controller.displayed_config
        algorithm = (
            registry.get_algorithm_or_placeholder(run_config.algorithm)
            if run_config
            else self._train_controller.algorithm
        )
        self._unit_label.setText(algorithm.episode_label)
        episode_count, episode = self._get_episode_count(), self._seek_controller.target_episode
        slider_steps = max(1, min(episode_count, MAX_SLIDER_STEPS))
        with QSignalBlocker(self.slider):
            self.slider.setEnabled(episode_count > 1)
            if not self.slider.isSliderDown():
                self.slider.setRange(min(1, slider_steps - 1), slider_steps)
                self.slider.setValue(
                    slider_steps if episode is None else -(-episode * slider_steps // episode_count)
                )
        if episode is None:
            self.position_label.setText(f"{episode_count:,}")
        elif self._seek_controller.reached_episode >= episode:
            self.position_label.setText(f"{episode:,} of {episode_count:,}")
        else:
            self.position_label.setText(
                f"replaying: {min(self._seek_controller.reached_episode / episode, 1):.0%}"
            )

    def _refresh_replay_box(self) -> None:
        run_config, selected_index = (
            self._train_controller.displayed_config,
            self._playback_controller.demonstration_index,
        )
        count = len(run_config.demonstrations) if run_config else 0
        if self.replay_box.count() != count + 1:
            names = ["The agent", *(f"Demonstration {index + 1}" for index in range(count))]
            self.replay_box.setModel(QStringListModel(names, self.replay_box))
        self.replay_box.setCurrentIndex(0 if selected_index is None else selected_index + 1)
        self.replay_box.setVisible(count > 0)
        self.pause_button.setVisible(
            bool(self._scene_view.playback_frame and self._scene_view.playback_frame.caption)
        )

    def _show_update(self) -> None:
        snapshot, controller = self._scene_view.snapshot, self._train_controller
        is_too_fast = (
            controller.is_running and (controller.speed or MAX_SLIDER_STEPS) > MAX_READABLE_SPEED
        )
        if (playback_frame := self._scene_view.playback_frame) and playback_frame.caption:
            self.update_text.setText(playback_frame.caption)
        elif (
            snapshot and snapshot.update and self._scene_view.is_run_in_progress and not is_too_fast
        ):
            self.update_text.setText(
                format_update_equation(snapshot.update, snapshot.tiles.shape[1])
            )
        else:
            self.update_text.setText(controller.algorithm.update_rule)
