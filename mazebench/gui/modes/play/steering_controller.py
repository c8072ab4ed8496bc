"""Real-time keyboard control of a driving task, which steps on a timer once started."""

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent

from mazebench.gui.modes.play import key_bindings
from mazebench.gui.project.document import Document
from mazebench.worlds.driving.tasks import STRAIGHT, MountainCarTask


class SteeringController(QObject):
    """A push repeats while its key is held. Each lane change is one keypress, and is queued."""

    stepped = Signal(int)  # the action
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._held_actions: list[int] = []
        self._queued_actions: list[int] = []
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._emit_step)
        self.steps_per_second = 1
        document.opened.connect(self._on_project_opened)

    @property
    def is_running(self) -> bool:
        return self._timer.isActive()

    def _on_project_opened(self) -> None:
        self.stop()
        if driving_task := self._document.maze.driving_task:
            self.set_step_rate(driving_task.steps_per_second)

    def set_step_rate(self, steps_per_second: int) -> None:
        self.steps_per_second = steps_per_second
        self._timer.setInterval(round(1000 / steps_per_second))
        self.changed.emit()

    def handle_key_press(self, event: QKeyEvent) -> bool:
        """Handle `event`; return whether its key is a steering key."""
        if (action := key_bindings.STEERING_KEYS.get(event.key())) is None or event.isAutoRepeat():
            return action is not None
        if event.key() == key_bindings.PAUSE_KEY and self.is_running:
            self.stop()
            return True
        if isinstance(self._document.maze.driving_task, MountainCarTask):
            self._held_actions.append(action)
            self._queued_actions.clear()
        self._queued_actions.append(action)
        if not self.is_running:
            self._timer.start()
            self._emit_step()
        return True

    def handle_key_release(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._held_actions = [
                action
                for action in self._held_actions
                if action != key_bindings.STEERING_KEYS.get(event.key())
            ]

    def stop(self) -> None:
        self._timer.stop()
        self._held_actions, self._queued_actions = [], []
        self.changed.emit()

    def _emit_step(self) -> None:
        self.stepped.emit(
            self._queued_actions.pop(0)
            if self._queued_actions
            else [STRAIGHT, *self._held_actions][-1]
        )
