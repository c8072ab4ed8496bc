"""GUI tests of heading mazes and MiniGrid tasks."""

import gymnasium
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import mazebench
from mazebench.gui.dialogs.preference_dialog import PreferenceDialog
from mazebench.io.demonstration_jsonl import write_demonstrations
from mazebench.worlds.tiles import Tile, get_tile_name
from tests.scripted_demonstrators import load_task, record_demonstration

ACTION_KEYS = "Left", "Right", "Up", "3", "4", "5", "6"
DOOR_KEY = "MiniGrid-DoorKey-6x6-v0"


def record_demonstrations(user, count):
    user.press_keys("Ctrl+2")
    for seed in range(count):
        demonstration = record_demonstration(user.project.maze, seed, 0.1 + 0.05 * seed)
        user.press_keys(" ".join(ACTION_KEYS[action] for action in demonstration.actions))


def test_agent_trained_on_four_demonstrations_outperforms_them(user, tmp_path):
    window = user.window
    user.open_preset(DOOR_KEY)
    record_demonstrations(user, 4)
    assert (
        sum(
            int(grade_text.split()[0])
            for grade_text in window.demonstrations_panel.grade_summary.text().split("·")
        )
        == 4
    )
    env = gymnasium.make(DOOR_KEY)
    for demonstration in user.project.demonstrations:
        env.reset(seed=demonstration.seed)
        assert [env.step(action)[2] for action in demonstration.actions][-1]

    user.click(window.demonstrations_panel.learn_button)
    user.wait_until(lambda: user.project.runs and window.report_panel.reward_evaluation)
    (run,) = user.project.runs
    assert run.mean_return > run.snapshot.measures["best_demonstration_return"]
    assert window.report_panel.isVisible()
    for expected_text in (
        "constant cost",
        "shuffled ranks",
        "prior only",
        "best demonstration",
        "optimum",
        "time-out",
    ):
        assert expected_text in window.report_panel.table.text()
    assert mazebench.train(user.project).replace_fields(seconds=0) == run.replace_fields(seconds=0)

    user.wait_until(lambda: "goal, return" in window.timeline.update_text.text())
    user.select_item(window.layers_panel.layer_box, "Reward by heading")
    assert user.canvas.scene.quarters.shape == (6, 6, 4)
    user.select_item(window.layers_panel.layer_box, "Disagreement")
    assert np.nanmax(user.canvas.scene.heat) > 0
    user.select_item(window.timeline.replay_box, "Demonstration 2")
    user.wait_until(
        lambda: window.scene_view.playback_frame.caption.startswith(
            "Demonstration 2, on layout 1 · 5"
        )
    )
    assert len(window.report_panel.step_reward_plot.line.getData()[0]) >= 5

    window.timeline.slider.setValue(1)
    user.wait_until(lambda: window.seek_controller.snapshot)
    assert window.seek_controller.snapshot.policy != run.snapshot.policy

    with user.answer_dialogs(tmp_path / "mine"):
        user.press_keys("Ctrl+S")
    assert mazebench.load(tmp_path / "mine.mazebench") == user.project


def test_answering_preference_query_retrains_with_preference(user):
    user.open_preset("two-ways")
    user.add_scripted_demonstrations()
    user.click(user.window.demonstrations_panel.learn_button)
    user.wait_until(lambda: user.window.report_panel.reward_evaluation)
    user.select_item(user.window.layers_panel.layer_box, "Values by heading")
    user.select_item(user.window.train_panel.forms.form.fields["method"], "original")
    left, right = user.window.report_panel.reward_evaluation.question
    user.click(user.window.report_panel.ask_button)
    user.click(user.window.findChild(PreferenceDialog).buttons["Right"])
    user.wait_until(lambda: len(user.project.runs) == 2)
    (preference,) = user.project.runs[1].recipe.preferences
    assert (preference.better, preference.worse) == (right.demonstration, left.demonstration)
    assert user.project.runs[0].snapshot.reward != user.project.runs[1].snapshot.reward
    assert user.project.runs[0].recipe.settings == user.project.runs[1].recipe.settings
    user.wait_until(lambda: user.canvas.scene.heat_name == "Values by heading")
    user.activate_window()
    user.click(user.window.report_panel.forget_button)
    assert not user.project.preferences


def test_heading_maze_can_be_drawn_and_played_with_minigrid_keys(user):
    window = user.window
    with user.answer_dialogs():
        user.press_keys("Ctrl+Shift+N")
    assert not window.tools_panel.tile_buttons[Tile.MUD].isVisible()
    user.paint_tile(Tile.WALL, (7, 0), (7, 12))
    user.select_item(window.tools_panel.colour_box, "red")
    user.paint_tile(Tile.KEY, (8, 1))
    user.paint_tile(Tile.LOCKED_DOOR, (8, 2))
    user.paint_tile(Tile.GOAL, (8, 3))
    user.wait_until(lambda: "shortest path 5" in user.status)

    user.press_keys("Ctrl+2 PgUp")
    assert window.observation_panel.carried.text() == "red key"
    assert "green goal" in window.observation_panel.mission.text()
    user.press_keys("PgDown Tab Up")
    assert (
        get_tile_name(window.observation_panel.observation_view.scene.tiles[5, 3])
        == "red locked door"
    )
    user.press_keys("Space Return Up Up")
    assert [demonstration.actions for demonstration in user.project.demonstrations] == [
        (3, 4, 3, 2, 5, 6, 2, 2)
    ]
    user.press_keys("Left Backspace Esc")
    assert len(user.project.demonstrations) == 1

    user.press_keys("Ctrl+3 F6")
    user.wait_until(lambda: window.timeline.update_text.text().startswith("Q(8,0 →"))
    assert user.train().path_length == 5


def test_digits_typed_in_field_do_not_trigger_heading_actions(user):
    user.open_preset(DOOR_KEY)
    user.press_keys("Ctrl+2")
    user.type_text(user.window.script_panel.forms.form.fields["count"], 35)
    assert (
        user.window.script_panel.forms.form.values.count,
        user.window.play_controller.is_episode_active,
    ) == (
        35,
        False,
    )


def test_task_layout_opens_in_editor_with_its_demonstration(user):
    user.open_preset(DOOR_KEY)
    record_demonstrations(user, 2)
    user.press_keys("Alt+Down")
    displayed_entry = user.window.play_controller.displayed_entry
    user.press_keys("Ctrl+E")
    assert user.project.maze.task is None
    assert np.array_equal(user.project.maze.tiles, displayed_entry.episode.layout)
    assert [entry.index for entry in user.window.document.entries if entry.episode] == [
        displayed_entry.index
    ]
    user.press_keys("Ctrl+Z")
    assert user.project.maze == load_task("DoorKey-6x6")
    user.drag_over_cells((1, 1), button=Qt.MouseButton.RightButton)
    assert user.project.maze == load_task("DoorKey-6x6")


def test_key_does_not_start_episode_while_demonstration_is_displayed(user):
    user.open_preset(DOOR_KEY)
    record_demonstrations(user, 1)
    user.press_keys("Alt+Down Ctrl+P Up")
    assert (
        user.window.play_controller.is_episode_active,
        user.window.play_controller.displayed_entry,
    ) == (False, None)
    user.click_row(user.window.demonstrations_panel.view, 0)
    assert user.window.play_controller.displayed_entry


def test_stages_and_grading_are_set_in_the_list(user):
    user.open_preset("MiniGrid-Empty-6x6-v0")
    record_demonstrations(user, 2)
    user.press_keys("Ctrl+Right")
    assert [demonstration.stage for demonstration in user.project.demonstrations] == [1, 2]
    QTest.keyClick(user.window.demonstrations_panel.grading, Qt.Key.Key_End)
    assert user.project.grading == "counts"


def test_task_opens_by_partial_id_and_can_be_played_and_trained(user):
    window = user.window
    window.start_warm_up()
    user.wait_until(window.gallery.task_box.count)
    user.press_keys("Ctrl+2")
    box = window.gallery.task_box.lineEdit()
    box.setFocus()
    QTest.keyClicks(box, "fetch 5x5")
    user.process_events()
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.wait_until(lambda: user.project.maze.task == "MiniGrid-Fetch-5x5-N2-v0")
    user.activate_window()
    user.press_keys("Left Up Esc")
    assert user.project.demonstrations[0].actions == (0, 2)
    user.press_keys("Ctrl+3")
    user.click(window.train_panel.forms.form.more_button)
    user.type_text(window.train_panel.forms.form.fields["steps"], 1024)
    assert user.train().recipe.algorithm == "ppo"


def test_maze_too_large_for_heading_moves_is_unchanged(user, qtbot):
    user.press_keys("Ctrl+1")
    user.type_text(user.window.maze_panel.rows_box, 200)
    user.click(user.window.maze_panel.resize_button)
    moves = user.window.maze_panel.rules_form.fields["moves"]
    with qtbot.captureExceptions() as raised:
        QTest.keyClick(moves, Qt.Key.Key_Down)
    assert [type(error) for _, error, _ in raised] == [mazebench.InputError]
    assert (moves.currentText(), user.project.maze.has_heading) == ("compass", False)


def test_edit_that_stops_run_shows_warning(user):
    user.open_preset("key-and-door")
    user.press_keys("F6")
    user.wait_until_paused(steps=1)
    user.paint_tile(Tile.KEY, (0, 3))
    assert "take on new actions" in user.window.train_panel.warning_label.text()


def test_selecting_run_restarts_playback_which_can_be_paused(user):
    user.open_preset("key-and-door")
    user.train()
    user.train("Q-learning")
    user.wait_until(
        lambda: (
            user.window.scene_view.playback_frame
            and len(user.window.scene_view.playback_frame.trail) > 3
        )
    )
    user.click(user.window.timeline.pause_button)
    user.click_row(user.window.runs_panel.list, 0)
    user.wait_until(lambda: len(user.window.scene_view.playback_frame.trail) == 1)


def test_demonstrations_of_another_task_are_not_imported(user, qtbot, tmp_path):
    write_demonstrations(mazebench.demonstrate(DOOR_KEY), path := tmp_path / "other.jsonl")
    user.open_preset("MiniGrid-Empty-6x6-v0")
    with qtbot.captureExceptions() as raised, user.answer_dialogs(path):
        user.window.commands["import_demos"].trigger()
    assert "6 of 6 demonstrations" in str(raised[0][1])
    assert not user.project.demonstrations
