"""Every control has an accessible name and a tooltip, and every command is in a menu."""

import re
from collections import Counter

import pytest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from mazebench.algorithms import registry
from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.dialogs.legend_dialog import LegendDialog
from mazebench.gui.dialogs.preference_dialog import PreferenceDialog
from mazebench.gui.plots.chart import Chart
from mazebench.io.mazes.reader import parse_symbol_grid
from tests.gui.test_rewards import select_tab

COMPOSITE_TYPES = QComboBox, QAbstractSpinBox, QAbstractItemView, QTabBar, QLineEdit, QTextEdit
CONTROL_TYPES = *COMPOSITE_TYPES, QAbstractButton, QAbstractSlider
VIEW_SHORTCUTS = [f"Ctrl+{number}" for number in range(1, 8)]


def iter_ancestors(widget):
    while widget := widget.parentWidget():
        yield widget


def find_controls(root):
    """Return the controls under `root`, including hidden ones but not Qt's internal children."""
    return [
        widget
        for widget in root.findChildren(QWidget)
        if isinstance(widget, CONTROL_TYPES)
        and not isinstance(widget, QScrollBar | QHeaderView)
        and not any(isinstance(ancestor, COMPOSITE_TYPES) for ancestor in iter_ancestors(widget))
        and not widget.objectName().startswith("qt_menubar")
    ]


def describe_widget(widget):
    class_names = [
        type(ancestor).__name__
        for ancestor in iter_ancestors(widget)
        if type(ancestor).__name__[0] != "Q"
    ]
    return f"{type(widget).__name__} {widget.accessibleName()!r} in {'/'.join(class_names[:2])}"


def get_tooltips(control):
    if isinstance(control, QTabBar):
        return [
            (control.tabText(index), control.tabToolTip(index)) for index in range(control.count())
        ]
    return [(control.accessibleName(), control.toolTip())]


def find_unlabelled(root):
    """Return a message for each missing name or tooltip under `root`.

    A tooltip that only repeats the name counts as missing. Canvases and charts need only a name.
    """
    control_widgets = find_controls(root)
    assert control_widgets
    graphics = [
        widget
        for widget_type in (Canvas, Chart)
        for widget in root.findChildren(widget_type)
        if widget.isVisible()
    ]
    errors = {
        f"no name: {describe_widget(widget)}"
        for widget in control_widgets + graphics
        if not widget.accessibleName()
    }
    return errors | {
        f"no tooltip: {describe_widget(widget)}"
        for widget in control_widgets
        for name, tooltip in get_tooltips(widget)
        if re.sub(r" \(.*\)$", "", tooltip).strip(".") in ("", name)
    }


def get_menus(window):
    return [action.menu() for action in window.menuBar().actions()]


def find_duplicate_mnemonics(actions):
    """Return the mnemonic letters that more than one of the visible `actions` uses."""
    texts = (action.text() for action in actions if action.isVisible())
    letters = Counter(match[1].lower() for text in texts if (match := re.search(r"&(\w)", text)))
    return {letter for letter, count in letters.items() if count > 1}


@pytest.mark.parametrize(
    "world", ["dyna-maze", "MiniGrid-DoorKey-6x6-v0", "mountain-car", "highway"]
)
def test_every_control_of_every_view_has_a_name_and_a_tooltip(user, world):
    user.open_preset(world)
    for view in VIEW_SHORTCUTS:
        user.press_keys(view)
        assert not find_unlabelled(user.window)


def test_every_algorithm_form_is_labelled(user):
    for name in registry.get_algorithms():
        user.training.set_algorithm(name)
    assert not find_unlabelled(user.window)


def test_reward_tools_and_query_dialog_are_labelled(user):
    user.open_preset("two-rewards")
    tabs = user.window.workspaces.rewards_workspace.tabs
    for title in map(tabs.tabText, range(tabs.count())):
        select_tab(user, title)
        assert not find_unlabelled(user.window)
    select_tab(user, "Ask")
    user.window.commands["rank_asked"].trigger()
    question = user.window.findChild(PreferenceDialog)
    assert not find_unlabelled(question)
    question.reject()


def test_legend_dialog_is_labelled(user):
    dialog = LegendDialog(user.window, "odd.txt", parse_symbol_grid("xxxx\nxabx\nxxxx"))
    dialog.show()
    assert not find_unlabelled(dialog)
    dialog.reject()


def test_every_command_and_action_button_has_menu_entry(user):
    """Checkable buttons and menu buttons are settings, not commands, so they are exempt."""
    user.press_keys(" ".join(VIEW_SHORTCUTS))
    menu_actions = {action for menu in get_menus(user.window) for action in menu.actions()}
    assert set(user.window.commands.values()) <= menu_actions
    buttons = [
        button for button in find_controls(user.window) if isinstance(button, QAbstractButton)
    ]
    action_buttons = [button for button in buttons if not (button.isCheckable() or button.menu())]
    assert action_buttons
    assert not [
        describe_widget(button)
        for button in action_buttons
        if not menu_actions & set(button.actions())
    ]


def test_mnemonics_are_unique_within_each_menu(user):
    assert not find_duplicate_mnemonics(user.window.menuBar().actions())
    for view in VIEW_SHORTCUTS:
        user.press_keys(view)
        duplicates = {
            menu.title(): find_duplicate_mnemonics(menu.actions())
            for menu in get_menus(user.window)
        }
        assert not {title: letters for title, letters in duplicates.items() if letters}, view


def test_no_command_uses_reserved_macos_shortcut(user):
    actions = user.window.commands.values()
    shortcuts = {shortcut.toString() for action in actions for shortcut in action.shortcuts()}
    assert not shortcuts & {"Ctrl+M", "Ctrl+H", "Ctrl+W", "Ctrl+Tab", "Ctrl+Space", "Ctrl+`"}


def test_menu_entry_is_enabled_only_while_its_button_is_clickable(user):
    commands = user.window.commands
    assert not commands["add_change"].isEnabled()
    user.press_keys("Ctrl+1")
    assert not commands["remove_change"].isEnabled()
    commands["add_change"].trigger()
    assert len(user.project.maze.changes) == 1
    assert commands["remove_change"].isEnabled()
    user.press_keys("Ctrl+2")
    assert not commands["add_change"].isEnabled()


def test_long_title_does_not_widen_plot_beyond_widget(user):
    plots = user.window.curves_panel.plots
    user.window.centralWidget().moveSplitter(450, 1)
    user.wait_until(lambda: "…" in plots[-1].getPlotItem().titleLabel.text)
    assert all(plot.getPlotItem().width() <= plot.width() for plot in plots)
