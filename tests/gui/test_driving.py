from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mazebench.gui.canvas import scene_export
from mazebench.worlds.tiles import Tile
from tests.gui.simulated_user import LEFT_BUTTON, NO_MODIFIER


def test_car_runs_in_real_time_and_accelerates_while_key_is_held(user):
    user.open_preset("mountain-car")
    user.press_keys("Ctrl+2")
    QTest.keyClick(user.window.step_rate_panel.rate_slider, Qt.Key.Key_End)
    QTest.keyPress(user.canvas, Qt.Key.Key_Right)
    user.wait_until(lambda: user.canvas.scene.clock > 5)
    QTest.keyRelease(user.canvas, Qt.Key.Key_Right)
    release_time = user.canvas.scene.clock
    user.wait_until(lambda: user.canvas.scene.clock > release_time + 5)
    user.press_keys("P")
    assert "paused" in user.status
    user.press_keys("Escape")
    actions = user.project.demonstrations[0].actions
    assert (actions[:5], actions[-3:]) == ((2,) * 5, (1,) * 3)
    assert user.window.document.entries[0].episode
    assert not user.window.play_controller.steering_controller.is_running


def test_key_press_changes_one_lane_and_agent_imitates_demonstration(user):
    user.open_preset("highway")
    user.press_keys("Ctrl+2")
    QTest.keyClick(user.window.step_rate_panel.rate_slider, Qt.Key.Key_End)
    user.press_keys("Right Left Left")
    user.wait_until(lambda: user.canvas.scene.clock > 60)
    user.press_keys("Escape")
    assert [action for action in user.project.demonstrations[0].actions if action != 1] == [2, 0, 0]
    user.click(user.window.demonstrations_panel.learn_button)
    user.wait_until(lambda: user.project.runs and user.canvas.scene.clock > 2)
    assert user.project.runs[0].snapshot.measures["left_lane"] > 0.95
    assert user.canvas.scene.heat_name == "Learned reward"
    assert scene_export.png(user.canvas.scene, "Highway").startswith(b"\x89PNG")


def test_linear_q_shows_its_values_and_policy_over_the_chart_and_races(user):
    user.open_preset("mountain-car")
    assert user.train().mean_return > -110
    user.wait_until(lambda: user.canvas.scene.seen is not None)
    user.select_item(user.window.layers_panel.layer_box, "Policy (left to right)")
    user.drag_over_cells((30, 60))
    assert "push right" in user.window.cell_panel.table.text()
    user.press_keys("Ctrl+4 F6")
    user.wait_until(lambda: user.window.workspaces.compare_workspace.race_controller.race_state)


def test_method_comparison_starts_with_one_click_and_accepts_wall_edit(user):
    user.open_preset("muddy-field")
    user.add_scripted_demonstrations()
    user.click(user.window.demonstrations_panel.all_methods_button)
    workspace = user.window.workspaces.compare_workspace
    controller, view = workspace.methods_controller, workspace.methods_view
    user.wait_until(lambda: controller.method_results and not controller.is_running)
    titles = [lane.title.text() for lane in view.lanes if lane.isVisible()]
    assert (titles[0], titles[-1], len(titles)) == ("True reward", "Cloning", 7)
    assert view.table.table_model.rowCount() == 6
    workspace.methods_panel.after_edit_box.click()
    canvas = view.lanes[2].canvas
    QTest.mouseClick(
        canvas, LEFT_BUTTON, NO_MODIFIER, canvas.view.get_rect(0, 5).center().toPoint()
    )
    user.wait_until(lambda: not controller.is_running)
    assert all(lane.canvas.scene.tiles[0, 5] == Tile.WALL for lane in view.lanes)
    assert user.project.maze.tiles[0, 5] == Tile.FLOOR
    controller.toggle_wall((0, 7))
    controller.cancel()
    assert controller.maze == controller.method_results[0].edited.maze
    assert not user.window.commands["undo"].isEnabled()
    assert len(user.project.runs) == 6


def test_generated_maze_does_not_inherit_macrocell_rules(user):
    user.press_keys("Ctrl+1")
    for kind in ("macrocells", "perfect"):
        before = user.project.maze
        user.select_item(user.window.maze_panel.generator_form.fields["kind"], kind)
        user.click(user.window.maze_panel.generate_button)
        user.wait_until(lambda before=before: user.project.maze is not before)
        assert user.project.maze.rules.has_patches == (kind == "macrocells")
