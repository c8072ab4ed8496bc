import os
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QLabel, QSplitter, QTabBar

import mazebench
from mazebench.gui.main_window import MainWindow
from mazebench.gui.project.recent_files import MAX_RECENT_FILES
from mazebench.gui.theme.schemes import DARK, LIGHT, WARNING, get_theme
from tests.gui.simulated_user import SimulatedUser

MAZE_TEXT = "#####\n#S.G#\n#####\n"


@pytest.fixture
def settings(user, tmp_path):
    window_settings = QSettings(str(tmp_path / "window.ini"), QSettings.Format.IniFormat)
    user.window.attach_settings(window_settings)
    return window_settings


@pytest.fixture
def again(settings, qtbot):
    """A function that opens another window with the same settings file."""
    users = []

    def open_window():
        window = MainWindow(mazebench.load("dyna-maze"), "Dyna maze", None)
        window.attach_settings(QSettings(settings.fileName(), settings.format()))
        window.window_layout.show_window()
        users.append(SimulatedUser(window, qtbot))
        users[-1].activate_window()
        return users[-1]

    yield open_window
    for window_user in users:
        window_user.close()
        window_user.window.deleteLater()


def write_maze(path):
    path.write_text(MAZE_TEXT)
    return path


def get_recent_actions(user):
    menu = user.window.storage.recent_files.menu
    menu.aboutToShow.emit()
    return menu.actions()[:-2]


def get_side_panel_widths(user):
    return user.window.centralWidget().sizes()[::2]


def test_recent_files_persist_and_are_listed_newest_first(user, again, tmp_path):
    first, second = write_maze(tmp_path / "first.txt"), write_maze(tmp_path / "second.txt")
    for path in (first, second, first):
        user.open(path)
    with user.answer_dialogs(tmp_path / "saved"):
        user.press_keys("Ctrl+S")
    saved = user.window.document.path
    user.open_preset("muddy-field")
    user.close()
    user = again()
    assert user.window.storage.recent_files.get_paths() == [saved, first, second]
    get_recent_actions(user)[2].trigger()
    assert user.window.document.name == "second"


def test_recent_files_are_shared_between_windows_capped_and_clearable(user, again, tmp_path):
    recents = [window_user.window.storage.recent_files for window_user in (user, again())]
    paths = [tmp_path / f"{index}.txt" for index in range(MAX_RECENT_FILES + 2)]
    for index, path in enumerate(paths):
        recents[index % 2].add_path(path)
    assert recents[1].get_paths() == paths[:1:-1]
    assert len(get_recent_actions(user)) == MAX_RECENT_FILES
    recents[0].menu.actions()[-1].trigger()
    assert not recents[1].get_paths()


def test_missing_recent_file_is_reported_and_removed(user, settings, tmp_path, qtbot):
    user.open(path := write_maze(tmp_path / "gone.txt"))
    path.unlink()
    with qtbot.captureExceptions() as raised:
        get_recent_actions(user)[0].trigger()
    assert [str(error) for _, error, _ in raised] == [
        f"{path} is no longer there, so it has left the recent files"
    ]
    assert not get_recent_actions(user)


def test_recent_file_name_is_escaped_in_menu(user, settings, tmp_path):
    user.window.storage.recent_files.add_path(tmp_path / "Q&A,\tb.txt")
    assert get_recent_actions(user)[0].text().startswith("&1  Q&&A,?b.txt")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_recent_file_with_non_utf_8_name_reopens(user, again, tmp_path):
    user.window.storage.open_world(str(path := write_maze(tmp_path / os.fsdecode(b"caf\xe9.txt"))))
    user = again()
    get_recent_actions(user)[0].trigger()
    assert user.window.document.name == path.stem


def test_window_size_and_splitters_persist_until_reset(user, again):
    default_widths = get_side_panel_widths(user)
    user.window.centralWidget().moveSplitter(default_widths[0] + 60, 1)
    user.window.resize(1280, 640)
    user.process_events()
    moved_widths = get_side_panel_widths(user)
    assert moved_widths != default_widths
    user.close()
    user = again()
    assert user.window.height() == 640
    user.window.resize(QSize(1280, 640))  # Qt shrank the window to fit the small test screen
    user.process_events()
    assert get_side_panel_widths(user) == moved_widths
    user.window.commands["reset_layout"].trigger()
    user.process_events()
    assert user.window.height() != 640
    user.window.showNormal()
    user.window.resize(1280, 640)
    user.process_events()
    assert get_side_panel_widths(user) == default_widths


def test_theme_persists_and_can_revert_to_system_theme(user, again):
    system_colour = QApplication.palette().window().color()
    user.window.commands["dark_theme"].trigger()
    user.close()
    QApplication.setPalette(QPalette())
    assert get_theme() is LIGHT
    commands = again().window.commands
    assert get_theme() is DARK
    assert commands["dark_theme"].isChecked()
    commands["system_theme"].trigger()
    assert QApplication.palette().window().color() == system_colour


@pytest.mark.parametrize("order", [("light", "dark"), ("dark", "light")])
def test_labels_and_thumbnails_follow_theme_change(user, settings, order):
    user.open_preset("two-rewards")
    window, thumbnails = user.window, []
    rows = window.demonstrations_panel.list_model
    for name in order:
        window.commands[f"{name}_theme"].trigger()
        for view in (1, 3, 4, 5, 6, 7, 2):
            user.press_keys(f"Ctrl+{view}")
        thumbnails.append(rows.index(0).data(Qt.ItemDataRole.DecorationRole).toImage())
    assert thumbnails[0] != thumbnails[1]
    text_widgets = [
        widget for widget_type in (QLabel, QTabBar) for widget in window.findChildren(widget_type)
    ]
    unstyled_widgets = [
        widget
        for widget in text_widgets
        if "color:" not in widget.styleSheet() and widget.isEnabled()
    ]
    assert {widget.palette().windowText().color().name() for widget in unstyled_widgets} - {
        WARNING
    } == {get_theme().foreground}


@pytest.mark.parametrize("junk", ["7", "[1, null]", "a, b", "@ByteArray(junk)"])
def test_corrupt_preferences_fall_back_to_defaults(user, settings, again, junk):
    text = f"[General]\nrecent={junk}\ntheme={junk}\n[layout]\nwindow={junk}\nsides={junk}\n"
    Path(settings.fileName()).write_text(text)
    user = again()
    assert not get_recent_actions(user)
    assert user.window.commands["system_theme"].isChecked()
    assert min(get_side_panel_widths(user)) > 200


def test_splitter_of_lazily_built_view_persists(user, again):
    def get_splitter(user):
        user.press_keys("Ctrl+5")
        return user.window.findChild(QSplitter, "study")

    get_splitter(user).setSizes([300, 320])
    moved_state = get_splitter(user).saveState()
    user.close()
    assert get_splitter(again()).saveState() == moved_state
