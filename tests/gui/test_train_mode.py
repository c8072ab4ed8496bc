import numpy as np
import pytest
import shiboken6
from PySide6.QtCore import Qt, QThread
from PySide6.QtGui import QColor, QPalette
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mazebench
from mazebench.algorithms.base import Curve
from mazebench.gui.modes.train.timeline import format_update_equation
from mazebench.gui.plots.chart import PlotLine
from mazebench.gui.theme.schemes import DARK
from mazebench.worlds.tiles import Tile
from tests.gui.simulated_user import RIGHT_BUTTON


def test_stepping_and_speed_do_not_change_result(user):
    user.press_keys("F6 F6 F6")
    user.wait_until_paused(steps=3)
    user.press_keys("F7")
    user.wait_until_paused(episodes=1)
    user.press_keys("F5")
    user.wait_until(lambda: user.training.displayed_snapshot.progress.episodes > 1)
    user.press_keys("F5")
    assert user.train().snapshot == mazebench.train("dyna-maze").snapshot
    assert "greedy path 14 (shortest 14)" in user.status


def test_rapid_key_presses_are_all_handled(user):
    for key in [Qt.Key.Key_F7] * 3:
        QTest.keyClick(user.canvas, key)
    user.wait_until_paused(episodes=3)


def test_one_step_shows_its_update_and_a_click_shows_q_values(user):
    user.press_keys("F7")
    user.wait_until_paused(episodes=1)
    assert user.window.timeline.update_text.text() == "Q(1,8 ↑) ← 0 + 0.1 × (1 − 0) = 0.1"
    user.drag_over_cells((1, 8))
    assert "<b>0.1</b>" in user.window.cell_panel.table.text()


def test_the_equation_brackets_negative_numbers():
    run = mazebench.start("muddy-field", "q-learning", initial_value=-2, gamma=0.9)
    text = format_update_equation(run.finish(steps=1).snapshot.update, 13)
    assert text.endswith("← (−2) + 0.5 × ((−0.01) + 0.9 × (−2) − (−2)) = −1.905")


def test_the_slider_scrubs_back_to_an_earlier_episode(user):
    user.train()
    QTest.keyClick(user.window.timeline.slider, Qt.Key.Key_Home)
    user.wait_until(lambda: user.status.startswith("1 episode "))
    assert user.canvas.scene.heat_mask.sum() == 1
    QTest.keyClick(user.window.timeline.slider, Qt.Key.Key_End)
    user.wait_until(lambda: user.status.startswith("50 episodes"))


def test_earlier_runs_stay_plotted_with_distinct_titles(user):
    for planning_steps in (0, 50):
        user.type_text(user.window.train_panel.forms.form.fields["planning_steps"], planning_steps)
        user.train()
    titles = [user.window.runs_panel.list.item(row).text().splitlines()[0] for row in (0, 1)]
    assert titles == ["Dyna-Q− · k planning 0", "Dyna-Q− · k planning 50"]
    plot = user.window.curves_panel.plots[0]
    expected = [run.episode_steps.tolist() for run in user.project.runs]

    def get_plotted_curves():
        return [item.yData.tolist() for item in plot.listDataItems() if item.yData is not None]

    user.wait_until(lambda: all(curve in get_plotted_curves() for curve in expected))
    assert set(plot.reference.yData) == {14}


@pytest.mark.parametrize(("title", "length"), [("Dyna-Q+", 8), ("Dyna-Q−", 24)])
def test_shortcut_opened_with_mouse_is_recorded_and_reproducible(user, title, length):
    user.open_preset("long-way-round")
    user.select_item(user.window.train_panel.algorithm, title)
    for episode in range(1, 31):
        user.press_keys("F7")
        user.wait_until_paused(episodes=episode)
    user.drag_over_cells((3, 10), button=RIGHT_BUTTON)
    user.type_text(user.window.train_panel.forms.form.fields["epsilon"], 0.05)
    result = user.train()
    assert (result.path_length, result.shortest_path) == (length, 8)
    assert [change.settings for change in result.recipe.changes] == [{}, {"epsilon": 0.05}]

    user.window.commands["repeat"].trigger()
    user.wait_until(lambda: len(user.project.runs) == 2)
    assert user.project.runs[1].snapshot == result.snapshot


def test_painting_resumes_stopped_run(user):
    user.open_preset("four-corners")
    first = user.train()
    user.paint_tile(Tile.WALL, (6, 6))
    user.wait_until(lambda: user.project.runs and not user.training.live_run)
    (second,) = user.project.runs
    assert second.recipe.changes[-1].step == first.steps < second.steps
    assert second.snapshot.tiles[6, 6] == Tile.WALL


def test_keep_going_doubles_exhausted_budget(user):
    user.train()
    user.click(user.window.runs_panel.continue_button)
    user.wait_until_paused(episodes=100)
    assert [run.episodes for run in user.project.runs] == [100]


def test_reset_keeps_the_run_and_clears_the_canvas(user):
    user.press_keys("F7")
    user.wait_until_paused(episodes=1)
    user.press_keys("F8")
    user.wait_until(lambda: user.project.runs)
    assert (user.project.runs[0].episodes, user.canvas.scene.heat) == (1, None)


def test_every_layer_renders_in_dark_theme(user):
    user.select_item(user.window.train_panel.algorithm, "Dyna-Q+")
    user.press_keys("F7")
    user.wait_until_paused(episodes=1)
    user.drag_over_cells(
        (2, 2), button=RIGHT_BUTTON
    )  # so that the agent's model differs from the maze
    original_palette = QApplication.palette()
    QApplication.setPalette(QPalette(QColor("#202020")))
    try:
        user.process_events()
        assert user.window.header.question.palette().windowText().color().lightness() > 128
        choice, images = user.window.layers_panel.layer_box, []
        for layer in map(choice.itemText, range(choice.count())):
            user.select_item(choice, layer)
            images.append(user.canvas.grab().toImage())
        assert {image.pixelColor(1, 1).name() for image in images} == {DARK.background}
        assert len({bytes(image.constBits()) for image in images}) == 5
    finally:
        QApplication.setPalette(original_palette)


def test_keep_going_uses_displayed_settings(user):
    user.train()
    user.type_text(user.window.train_panel.forms.form.fields["epsilon"], 0.5)
    user.click(user.window.runs_panel.continue_button)
    user.wait_until_paused(episodes=100)
    assert user.project.runs[0].recipe.changes[0].settings == {"epsilon": 0.5, "episodes": 100}


def test_repeating_reset_run_stops_at_same_step(user):
    user.press_keys("F6 F6 F6")
    user.wait_until_paused(steps=3)
    user.press_keys("F8")
    user.wait_until(lambda: user.project.runs)
    user.click_row(user.window.runs_panel.list, 0)
    user.window.commands["repeat"].trigger()
    user.wait_until(lambda: len(user.project.runs) == 2)
    assert [run.steps for run in user.project.runs] == [3, 3]


def test_failed_run_is_reported_and_does_not_block(user, qtbot):
    user.press_keys("F6")
    user.wait_until_paused(steps=1)
    with qtbot.captureExceptions() as raised:
        user.training.live_run.apply_change(settings={"alpha": 7})
        user.training.live_run.join()
        # Worst case: the run's thread is deleted while a save is still waiting for it.
        thread = user.training.live_run.findChild(QThread)
        user.training.live_run.closed.connect(lambda: shiboken6.delete(thread))
        assert user.training.live_run.get_current_result() is None
        user.wait_until(lambda: raised)
    assert user.train().episodes == 50


def test_uncommitted_field_value_applies_when_shortcut_starts_run(user):
    box = user.window.train_panel.forms.form.fields["planning_steps"].line_edit
    box.setFocus()
    box.selectAll()
    user.press_keys("5 0 F6")
    user.wait_until_paused(steps=1, backups=51)


def test_step_resumes_stopped_run_unless_settings_changed(user):
    user.open_preset("four-corners")
    steps = user.train().steps
    user.press_keys("F6")
    user.wait_until_paused(steps=steps + 1)
    user.train()
    user.type_text(user.window.train_panel.forms.form.fields["alpha"], 1)
    user.press_keys("F6")
    user.wait_until_paused(steps=1)


def test_inferred_maze_outlines_incorrect_cells(user):
    user.press_keys("F7")
    user.wait_until_paused(episodes=1)
    user.drag_over_cells((2, 2), button=RIGHT_BUTTON)
    user.select_item(user.window.layers_panel.layer_box, "Believed maze")
    assert user.canvas.scene.tiles[2, 2] == Tile.WALL
    assert np.argwhere(user.canvas.scene.flagged).tolist() == [[2, 2]]


def test_constant_curve_rescales_y_axis(user):
    plot = user.window.curves_panel.plots[0]
    for level in (500, 1):
        flat = Curve(x_label="step", x=np.arange(3), y=np.full(3, level))
        plot.show_curve("Flat", PlotLine("", "#000000", flat), [], None)
    low, high = plot.viewRange()[1]
    assert 0.5 < low < 1 < high < 1.5
