import minari
import numpy as np
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

import mazebench
from mazebench.gui.plots.chart import Chart
from tests.mazes import create_maze


def test_displayed_run_exports_its_tables(user, tmp_path):
    result = user.train()
    with user.answer_dialogs(tmp_path / "run"):
        user.window.commands["export_tables"].trigger()
    with np.load(tmp_path / "run.npz") as arrays:
        assert np.array_equal(arrays["q"], result.q)


def test_recorded_demonstrations_export_as_minari_dataset(user, tmp_path):
    user.window.document.open_project(mazebench.load(create_maze("S.G")), "Line", None)
    user.press_keys("Ctrl+2 Up Right Right")
    with user.answer_dialogs(tmp_path / "line-v0"):
        user.window.commands["export_minari"].trigger()
    [episode] = minari.MinariDataset(tmp_path / "line-v0" / "data")
    assert episode.observations.tolist() == [0, 0, 1, 2]


def test_export_without_data_raises_input_error(user, qtbot):
    with qtbot.captureExceptions() as raised:
        user.window.commands["export_tables"].trigger()
        user.window.commands["export_minari"].trigger()
    assert [type(error) for _, error, _ in raised] == [mazebench.InputError] * 2


def test_a_right_click_on_a_plot_offers_to_export_it(user):
    user.press_keys("Ctrl+4")
    plot = user.window.workspaces.compare_workspace.race_view.findChild(Chart)
    position = plot.rect().center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, plot.mapToGlobal(position))
    QApplication.sendEvent(plot.viewport(), event)
    menu = QApplication.activePopupWidget()
    assert menu.parent() is plot
    menu.close()
