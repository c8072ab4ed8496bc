"""The table of commands: menu, text, icon and shortcuts. Panels bind handlers to them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QMainWindow, QPushButton

from mazebench.gui.theme.icons import get_icon
from mazebench.gui.widgets.high_contrast import Menu

AVAILABILITY_EVENTS = QEvent.Type.Show, QEvent.Type.Hide, QEvent.Type.EnabledChange


class Command(NamedTuple):
    name: str
    text: str
    shortcuts: str = ""
    icon: str = ""
    tooltip: str = ""


MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("new", "&New maze", "Ctrl+N"),
        Command("new_heading", "New &heading maze", "Ctrl+Shift+N"),
        Command("open", "&Open…", "Ctrl+O"),
        Command("recent", "Open re&cent"),
        Command("save", "&Save", "Ctrl+S"),
        Command("save_as", "Save &as…", "Ctrl+Shift+S"),
        Command("recover", "Recover &unsaved work…"),
        None,
        Command("export_maze", "Export the &maze…"),
        Command("import_demos", "Import &demonstrations…"),
        Command("export_demos", "&Export demonstrations…"),
        Command("export_minari", "Export demonstrations for Minar&i…"),
        Command("export_tables", "Export the run's ta&bles…"),
        Command("export_figure", "Export a &figure"),
        Command("export_replay", "Export the &replay as a GIF…"),
        None,
        Command("load_learner", "&Load a learner…", "Ctrl+L"),
        None,
        Command("quit", "&Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        Command("undo", "&Undo", "Ctrl+Z", "undo", "Take back the last edit"),
        Command("redo", "&Redo", "Ctrl+Shift+Z; Ctrl+Y", "redo", "Make the edit again"),
        None,
        Command("copy", "&Copy the maze as text", "Ctrl+Shift+C"),
        Command("paste", "&Paste a maze", "Ctrl+V"),
        None,
        Command("write_question", "Write the &question…"),
        Command("take_layout", "&Take this layout into the editor", "Ctrl+E"),
        Command("resize", "Re&size the maze"),
        Command("generate", "&Generate a maze"),
        Command("add_change", "&Add a change during a run"),
        Command("remove_change", "Re&move the change"),
    ],
    "&View": [
        Command("design", "&Design", "Ctrl+1"),
        Command("play", "&Play", "Ctrl+2"),
        Command("watch", "&Train", "Ctrl+3"),
        Command("races", "Compare: &race", "Ctrl+4"),
        Command("studies", "Compare: &study", "Ctrl+5"),
        Command("methods", "Compare: &methods", "Ctrl+6"),
        Command("rewards", "Re&wards", "Ctrl+7"),
        None,
        Command("zoom_in", "Zoom &in", "Ctrl++; Ctrl+=", "magnify-plus-outline", "Look closer"),
        Command("zoom_out", "Zoom &out", "Ctrl+-", "magnify-minus-outline", "See more of the maze"),
        Command("fit", "&Fit the maze", "Ctrl+0", "fit-to-screen-outline", "Show the whole maze"),
        None,
        Command("system_theme", "T&he desktop's colours"),
        Command("light_theme", "&Light"),
        Command("dark_theme", "Dar&k"),
        None,
        Command("present", "Pr&esent", "F11; Ctrl+Shift+F", "", "The whole screen, and large text"),
        Command("maze_alone", "Present the maze &alone", "F9"),
        Command("reset_layout", "Reset the la&yout"),
    ],
    "&Demonstrations": [
        Command("script", "Add &scripted demonstrations"),
        None,
        Command("next_demo", "Select &next", "Alt+Down"),
        Command("previous_demo", "Select &previous", "Alt+Up"),
        Command("replay", "&Replay", "Ctrl+P", "play", "Replay the selected demonstration"),
        None,
        Command("better", "Rank &better", "Ctrl+Up", "arrow-up", "Move it up the ranking"),
        Command("worse", "Rank &worse", "Ctrl+Down", "arrow-down", "Move it down the ranking"),
        Command(
            "tie", "&Tie with the one above", "Ctrl+T", "equal", "Rank it level with the one above"
        ),
        Command(
            "reverse",
            "Re&verse the ranking",
            "",
            "swap-vertical",
            "Put the worst demonstration first",
        ),
        Command("automatic", "Rank &automatically", "", "auto-fix", "Rank by return again"),
        None,
        Command(
            "earlier_stage",
            "Move to an &earlier stage",
            "Ctrl+Left",
            "chevron-double-left",
            "Let T-REX see it from an earlier stage on",
        ),
        Command(
            "later_stage",
            "Move to a &later stage",
            "Ctrl+Right",
            "chevron-double-right",
            "Keep it from T-REX until a later stage",
        ),
        None,
        Command("learn", "Learn fr&om these"),
        Command(
            "ask",
            "&Judge two episodes…",
            "Ctrl+J",
            "",
            "Pick the better of two episodes that the reward is unsure of, and train again",
        ),
        Command(
            "all_methods", "Try every &method", "Ctrl+I", "", "Set the inverse methods side by side"
        ),
        Command(
            "forget_answers",
            "&Forget my answers",
            "",
            "delete-outline",
            "Forget every pair that you have judged",
        ),
        None,
        Command(
            "delete_demo",
            "&Delete",
            "Ctrl+D; Ctrl+Backspace",
            "delete-outline",
            "Delete the selected ones",
        ),
    ],
    "&Run": [
        Command("train", "&Train", "F5", "play", "Start, pause or resume training"),
        Command("step", "One &step", "F6", "debug-step-over", "Take one step, and show its update"),
        Command("episode", "One &episode", "F7", "skip-next", "Go to the end of this episode"),
        Command("reset", "&Reset", "F8", "restore", "End this run; it stays on the plots"),
        None,
        Command("defaults", "Defa&ult settings"),
        Command("keep_going", "&Keep going", "", "", "Give the run as much budget again"),
        Command("repeat", "Re&peat", "", "repeat", "Run the selected run again, with its changes"),
        Command("delete_run", "&Delete runs", "", "delete-outline", "Delete the selected runs"),
        Command("race", "&Race", "F5", "play", "Start, pause or resume the race"),
        Command("race_step", "One &step", "F6", "debug-step-over", "One more step or backup each"),
        Command("race_reset", "R&eset", "F8", "restore", "Call the race off"),
        Command("keep_race", "&Keep the runs", "", "", "Add its finished runs to those of Train"),
        Command("try_methods", "&Try every method", "F5", "play", "Run the methods, or cancel"),
        Command("cancel_weighing", "&Cancel", "F8", "stop", "Stop working this out"),
        Command("study", "&Run the study", "F5", "play", "Run the study, or cancel it"),
        Command(
            "open_study",
            "&Open a study file…",
            "",
            "folder-open-outline",
            "Open a study from its TOML file",
        ),
        Command(
            "add_recordings",
            "Recor&dings…",
            "",
            "",
            "Add a project's demonstrations to the study, in place of scripted ones",
        ),
        Command("open_report", "Re&port", "", "", "Open the study's report in a browser"),
        Command("open_folder", "&Folder", "", "", "Open the study's folder: CSV, SVG and PNG"),
        None,
        Command("add_entrant", "&Add an entrant", "", "plus", "Add a copy of the selected entrant"),
        Command(
            "remove_entrant", "Re&move the entrant", "", "minus", "Remove the selected entrant"
        ),
    ],
    "Re&wards": [
        Command("add_reward", "&Add a reward", "", "plus", "Add a candidate reward"),
        Command("remove_reward", "Re&move the reward", "", "minus", "Remove the selected reward"),
        None,
        Command("play_asked", "&Play from the proposed start"),
        Command("rank_asked", "&Rank the two paths…"),
        None,
        Command("random_potential", "Shape with a ra&ndom potential"),
        Command("goal_potential", "Shape towards the &goal"),
        Command("no_potential", "&Clear the potential"),
        None,
        Command("run_methods", "Run &every method"),
        Command("take_methods", "Make &them candidates"),
    ],
    "&Help": [Command("keys", "&Mouse and keys", "F1")],
}

# Each group is visible in the menus only while its view is displayed.
TRAIN_COMMANDS = "train", "step", "episode", "reset", "keep_going", "repeat", "delete_run"
RACE_COMMANDS = "race", "race_step", "race_reset", "keep_race"
STUDY_COMMANDS = "study", "open_study", "add_recordings", "open_report", "open_folder"
ENTRANT_COMMANDS = "add_entrant", "remove_entrant"
METHOD_COMMANDS = ("try_methods",)
REWARD_COMMANDS = "add_reward", "remove_reward", "cancel_weighing"


class Commands(dict[str, QAction]):
    """The window's actions, by command name."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__()
        for title, commands in MENUS.items():
            window.menuBar().addMenu(menu := Menu(title, window.menuBar()))
            for command in commands:
                if command:
                    self[command.name] = _create_action(window, command)
                    menu.addAction(self[command.name])
                else:
                    menu.addSeparator()
        self.set_visible(
            (
                *RACE_COMMANDS,
                *STUDY_COMMANDS,
                *ENTRANT_COMMANDS,
                *METHOD_COMMANDS,
                *REWARD_COMMANDS,
            ),
            False,
        )
        self.set_enabled(**{command.name: False for command in MENUS["Re&wards"] if command})

    def bind_handlers(self, **handlers: Callable[[], object]) -> None:
        """Connect each of `handlers` to the command named by its keyword."""
        for name, handler in handlers.items():
            self[name].triggered.connect(lambda *_, handler=handler: handler())

    def link_buttons(self, **buttons: QPushButton) -> None:
        """Make each command click its entry in `buttons`, and be enabled only when that is
        usable.
        """
        for name, button in buttons.items():
            self[name].triggered.connect(button.click)
            _ButtonStateFilter(button, self[name])

    def set_enabled(self, **enabled: object) -> None:
        for name, is_enabled in enabled.items():
            self[name].setEnabled(bool(is_enabled))

    def set_visible(self, names: Iterable[str], is_visible: bool) -> None:
        """Show or hide the commands `names`. A hidden command releases its shortcuts."""
        for name in names:
            self[name].setVisible(is_visible)


class _ButtonStateFilter(QObject):
    """Enables an action only while its button is visible and enabled."""

    def __init__(self, button: QPushButton, action: QAction) -> None:
        super().__init__(button)
        self._action = action
        action.setEnabled(False)
        button.addAction(action)
        button.installEventFilter(self)

    def eventFilter(self, button: QObject, event: QEvent) -> bool:
        if event.type() in AVAILABILITY_EVENTS and isinstance(button, QPushButton):
            self._action.setEnabled(button.isVisible() and button.isEnabled())
        return False


def _commit_pending_input() -> None:
    """Commit the focused editor's text, because shortcuts and menus do not move the focus."""
    focus_widget = QApplication.focusWidget()
    if isinstance(focus_widget, QLineEdit):
        focus_widget.editingFinished.emit()
    elif isinstance(focus_widget, QAbstractSpinBox):
        focus_widget.interpretText()


def _create_action(window: QMainWindow, command: Command) -> QAction:
    action = QAction(command.text, window)
    action.triggered.connect(_commit_pending_input)
    action.setShortcuts(QKeySequence.listFromString(command.shortcuts))
    if command.icon:
        action.setIcon(get_icon(command.icon))
    shortcut_text = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    tooltip = command.tooltip or action.iconText()
    action.setToolTip(f"{tooltip} ({shortcut_text})" if shortcut_text else tooltip)
    return action
