import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import mazebench
from mazebench.gui.modes.compare import study_controller
from tests.custom_learner import write_example_learner


@pytest.fixture
def comparing(user, tmp_path, monkeypatch):
    monkeypatch.setattr(study_controller, "user_documents_path", lambda: tmp_path)
    user.press_keys("Ctrl+4")
    return user.window.workspaces.compare_workspace


def run_race(user, comparing):
    QTest.keyClick(comparing.race_panel.speed.slider, Qt.Key.Key_End)
    user.press_keys("F5")
    user.wait_until(lambda: comparing.race_controller.is_finished)
    return comparing.race_controller.race_state.lane_statuses


def run_study(user, comparing):
    user.press_keys("F5")
    user.wait_until(lambda: comparing.study_controller.status.has_report)
    run_count = str(comparing.study_panel.seeds.value())
    user.wait_until(
        lambda: {row[1][0] for row in comparing.study_view.measures.table_model.rows} == {run_count}
    )
    return [row[0][0] for row in comparing.study_view.measures.table_model.rows]


def test_race_results_match_train_and_can_be_added_to_project(user, comparing):
    lane_statuses = run_race(user, comparing)
    for lane_status, planning_steps in zip(lane_statuses, (0, 5, 50), strict=True):
        assert (
            lane_status.snapshot
            == mazebench.train("dyna-maze", planning_steps=planning_steps).snapshot
        )
    lanes = [lane for lane in comparing.race_view.lanes if lane.isVisible()]
    assert len({lane.canvas.scene.scale for lane in lanes}) == 1 < len(lanes)
    user.wait_until(lambda: len(comparing.race_view.curve_plots[0].plot.panel.series) == 4)
    assert not user.project.runs
    user.click(comparing.race_panel.keep_button)
    assert len(user.project.runs) == 3
    assert user.training.selected_result is user.project.runs[-1]
    assert not comparing.race_panel.keep_button.isEnabled()


def test_race_step_advances_each_lane_by_one_step_or_backup(user, comparing):
    for clock, expected in (("real steps", [3, 3, 3]), ("backups", [3, 1, 1])):
        user.select_item(comparing.race_panel.clock, clock)
        user.press_keys("F6 F6 F6")
        user.wait_until(
            lambda: (
                comparing.race_controller.race_state
                and comparing.race_controller.race_state.ticks == 3
            )
        )
        steps = [
            lane_status.snapshot.progress.steps
            for lane_status in comparing.race_controller.race_state.lane_statuses
        ]
        assert steps == expected
    assert not user.training.live_run


def test_race_algorithm_configs_can_be_edited_undone_and_saved(user, comparing, tmp_path):
    config_panel, before = comparing.algorithm_list_panel, user.project.race
    for _ in range(3):
        user.click(config_panel.add_button)
    assert not config_panel.add_button.isEnabled()
    user.select_item(config_panel.algorithm, "Expected SARSA")
    user.type_text(config_panel.forms.form.fields["epsilon"], 0.3)
    assert config_panel.list.item(2).text() == "Dyna-Q− · k planning 0 (3)"
    assert config_panel.list.item(3).text() == "Expected SARSA · ε exploration 0.3"
    assert run_race(user, comparing)[3].result.recipe.settings["epsilon"] == 0.3
    with user.answer_dialogs(tmp_path / "race"):
        user.press_keys("Ctrl+S")
    assert mazebench.load(tmp_path / "race.mazebench").race == user.project.race
    config_panel.list.setFocus()
    user.press_keys("Ctrl+Z " * user.window.document.undo_stack.count())
    assert (user.project.race, comparing.race_controller.race_state) == (before, None)


def test_incompatible_race_algorithm_shows_warning(user, comparing):
    user.open_preset("key-and-door")
    assert all(lane_status.result.converged for lane_status in run_race(user, comparing))
    user.select_item(comparing.algorithm_list_panel.algorithm, "Value iteration")
    assert comparing.race_panel.warning_label.text() == "Value iteration needs a compass maze."
    assert not comparing.race_panel.run_button.isEnabled()


def test_plugin_learner_gets_sliders_and_its_errors_are_isolated(user, comparing, tmp_path, qtbot):
    with user.answer_dialogs(write_example_learner(tmp_path, "assert self.alpha < 0.9")):
        user.press_keys("Ctrl+L")
    user.click_row(comparing.algorithm_list_panel.list, 3)
    user.type_text(comparing.algorithm_list_panel.forms.form.fields["alpha"], 1)
    assert [bool(lane_status.result) for lane_status in run_race(user, comparing)] == [
        True,
        True,
        True,
        False,
    ]
    assert "AssertionError" in comparing.race_view.lanes[3].caption.text()
    user.press_keys("Ctrl+3")
    assert user.train().recipe.algorithm == "double-q"
    user.type_text(user.window.train_panel.forms.form.fields["alpha"], 1)
    with qtbot.captureExceptions() as raised:
        user.press_keys("F8 F5")
        user.wait_until(lambda: raised)
    assert "line 25, in learn" in str(raised[0][1])
    write_example_learner(tmp_path)
    user.press_keys("Ctrl+1 Ctrl+3")
    user.type_text(user.window.train_panel.forms.form.fields["alpha"], 0.5)
    assert "has changed since it was loaded" in user.window.train_panel.warning_label.text()
    assert user.train("SARSA").recipe.settings["alpha"] == 0.1


def test_built_in_study_matches_api_results(user, comparing, tmp_path):
    user.press_keys("Ctrl+5")
    user.select_item(comparing.study_panel.study_box, "dyna-maze")
    assert run_study(user, comparing) == [f"planning_steps {k}" for k in (0, 5, 50)]
    assert len(comparing.study_view.plot.panel.series) == 6
    actual_directory, reference = (
        comparing.study_controller.status.output_directory,
        mazebench.study("dyna-maze", out=tmp_path / "x"),
    )
    assert (actual_directory / "curves.csv").read_bytes() == (
        reference.folder / "curves.csv"
    ).read_bytes()
    assert comparing.study_panel.report_button.isEnabled()
    user.wait_until(lambda: len(comparing.study_view.tests.table_model.rows) == 3)


def test_study_uses_project_demonstrations_and_can_be_limited_to_their_world(
    user, comparing, tmp_path
):
    (path := tmp_path / "two.toml").write_text(
        """worlds = ["dyna-maze", "two-ways"]
        algorithms = ["cloning"]
        seeds = 2
        claims = [{ text = "A", measure = "steps", below = 1, where = { world = "two-ways" } }]"""
    )
    user.press_keys("Ctrl+2 Up Esc Ctrl+5")
    with user.answer_dialogs(path):
        user.window.commands["open_study"].trigger()
    panel = comparing.study_panel
    assert panel.demonstrations_label.text() == "In Dyna maze it learns from your 1 demonstration."
    user.click(panel.open_world_only_box)
    run_study(user, comparing)
    [loaded_world] = comparing.study_controller.status.result_table.plan.worlds
    assert loaded_world.project.demonstrations[0].actions == (0,)
    user.open_preset("four-rooms")
    assert not panel.open_world_only_box.isVisible()
    assert not panel.demonstrations_label.isVisible()


def test_study_results_keep_world_name_and_remain_after_invalid_sweep(user, comparing, qtbot):
    user.press_keys("Ctrl+5")
    assert run_study(user, comparing)[0] == "Dyna-Q− · k planning 0"
    user.open_preset("four-rooms")
    assert "A study of Dyna maze" in user.window.header.question.text()
    box, values = comparing.study_panel.study_form.sweeps[0]
    user.select_item(box, "alpha")
    user.type_text(values, "0,1 0,5")
    with qtbot.captureExceptions() as raised:
        user.press_keys("F5")
        user.wait_until(lambda: raised)
    assert 'a half is written "0.5"' in str(raised[0][1])
    assert comparing.study_view.plot.isVisible()


def test_two_sweeps_on_a_drawn_maze_make_a_heat_map(user, comparing):
    user.press_keys("Ctrl+1")
    user.drag_over_cells((5, 0))
    user.press_keys("Ctrl+4")
    user.press_keys("Ctrl+5")
    sweeps = {"alpha": "0.5, 1", "planning_steps": "1 5;9"}
    for (box, values), name in zip(comparing.study_panel.study_form.sweeps, sweeps, strict=True):
        user.select_item(box, name)
        user.type_text(values, sweeps[name])
    assert len(run_study(user, comparing)) == 6
    comparing.study_view.chart_box.textActivated.emit("Steps")
    user.wait_until(lambda: hasattr(comparing.study_view.plot.panel, "means"))
    settings = {"alpha": 1, "planning_steps": 5}
    steps = [mazebench.train(user.project, seed=seed, **settings).steps for seed in range(20)]
    assert comparing.study_view.plot.panel.means[1, 1] == pytest.approx(np.mean(steps))


def test_study_can_be_cancelled_and_window_closes_during_study(user, comparing):
    user.click(comparing.algorithm_list_panel.forms.form.more_button)
    user.type_text(comparing.algorithm_list_panel.forms.form.fields["episodes"], 10**12)
    user.press_keys("Ctrl+5")
    user.press_keys("F5")
    user.wait_until(lambda: comparing.study_controller.status.result_table)
    user.press_keys("F5")
    user.wait_until(lambda: "Cancelled" in comparing.study_panel.status_label.text())
    assert not comparing.study_panel.report_button.isEnabled()
    user.press_keys("F5")
    user.wait_until(lambda: comparing.study_controller.status.result_table)


def export_view(user, name, path):
    menu = user.window.export_controller.menu
    menu.aboutToShow.emit()
    with user.answer_dialogs(path):
        next(action for action in menu.actions() if action.text() == f"{name}…").trigger()
    return path


def read_csv_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_a_maze_and_a_plot_export_as_png_svg_pdf_and_csv(user, tmp_path):
    result = user.train()
    user.wait_until(lambda: all(len(plot.panel.series) for plot in user.window.curves_panel.plots))
    for name, expected_text in (("Maze", "greedy path"), ("Steps per episode", "Dyna-Q−")):
        with Image.open(export_view(user, name, tmp_path / f"{name}.png")) as image:
            assert len(image.getcolors(10**6)) > 50
        svg_root = ElementTree.parse(export_view(user, name, tmp_path / f"{name}.SVG")).getroot()
        assert expected_text in "".join(svg_root.itertext())
        assert export_view(user, name, tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    cells = read_csv_rows(export_view(user, "Maze", tmp_path / "maze.csv"))
    assert (cells[18]["tile"], float(cells[18]["q_right"])) == ("start", result.q[2, 0, 1])
    points = read_csv_rows(export_view(user, "Steps per episode", tmp_path / "steps.csv"))
    steps = [int(point["Steps per episode"]) for point in points if point["series"] == "Dyna-Q−"]
    assert steps == result.episode_steps.tolist()


@pytest.mark.parametrize("world", ["dyna-maze", "key-and-door"])
def test_policy_replay_exports_as_gif_with_one_frame_per_step(user, tmp_path, world):
    user.open_preset(world)
    result = user.train()
    with user.answer_dialogs(tmp_path / "walk"):
        user.window.commands["export_replay"].trigger()
    with Image.open(tmp_path / "walk.gif") as animation:
        assert animation.n_frames == result.path_length + 1


def test_a_demonstration_exports_as_a_gif(user, tmp_path):
    user.press_keys("Ctrl+2 Up Up Right Esc Alt+Down")
    with user.answer_dialogs(tmp_path / "mine.gif"):
        user.window.commands["export_replay"].trigger()
    with Image.open(tmp_path / "mine.gif") as animation:
        assert animation.n_frames == 4
