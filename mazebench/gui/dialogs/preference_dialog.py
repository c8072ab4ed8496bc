"""A dialog that replays two episodes side by side and asks which is better."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QWidget

from mazebench.core.formatting import format_count
from mazebench.demonstrations.demonstration import Demonstration, Preference
from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.modes.play.replay import REPLAY_FRAME_MS, Replay
from mazebench.gui.widgets.primitives import create_button, create_column, create_label, create_row
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import Trajectory


class PreferenceOption(NamedTuple):
    demonstration: Demonstration
    episode: Trajectory


class PreferenceDialog(QDialog):
    answered = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        maze: Maze,
        left: PreferenceOption,
        right: PreferenceOption,
        description: str,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Which is better?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._maze, self._pair = maze, (left, right)
        self._restart_replays()
        self.canvases = [Canvas(replay.get_scene(), "Episode") for replay in self._replays]
        columns = []
        for canvas, option in zip(self.canvases, self._pair, strict=True):
            canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            caption = create_label(
                f"{option.episode.outcome} · {format_count(len(option.episode.actions), 'action')}"
            )
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            columns.append(create_column(canvas, caption))
        self.buttons = {}
        for key, text, answer in (
            ("Left", "← Left is better", (left, right, False)),
            ("Down", "↓ As good", (left, right, True)),
            ("Right", "Right is better →", (right, left, False)),
        ):
            self.buttons[key] = answer_button = create_button(
                text, f"Or press {key}.", partial(self._submit_preference, *answer)
            )
            answer_button.setShortcut(key)
            answer_button.setAutoDefault(False)
        self.setLayout(
            layout := create_column(
                create_label(description), create_row(*columns), create_row(*self.buttons.values())
            )
        )
        layout.setContentsMargins(10, 10, 10, 10)
        self.resize(820, 480)
        timer = QTimer(self, interval=REPLAY_FRAME_MS)
        timer.timeout.connect(self._advance_replays)
        timer.start()

    def _restart_replays(self) -> None:
        self._replays = [
            Replay(self._maze, option.demonstration.seed, option.episode) for option in self._pair
        ]

    def _advance_replays(self) -> None:
        if all(replay.is_finished for replay in self._replays):
            self._restart_replays()
        for canvas, replay in zip(self.canvases, self._replays, strict=True):
            canvas.show_scene(replay.get_scene())
            replay.advance()

    def _submit_preference(
        self, better: PreferenceOption, worse: PreferenceOption, is_tie: bool
    ) -> None:
        self.accept()
        self.answered.emit(
            Preference(better=better.demonstration, worse=worse.demonstration, tie=is_tie)
        )
