import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mazebench
from mazebench.gui.scene_view import Mode
from tests.gui.simulated_user import LEFT_BUTTON, NO_MODIFIER


@pytest.fixture
def rewards(user):
    user.open_preset("two-rewards")
    wait_until_idle(user)
    return user.window.workspaces.rewards_workspace


def wait_until_idle(user):
    rewards = user.window.workspaces.rewards_workspace
    for _ in range(2):
        user.wait_until(
            lambda: rewards.candidate_controller.is_ready and not rewards.current_tab.is_busy
        )


def get_verdicts(rewards):
    return [lane.caption.text().split(":")[0] for lane in rewards.lanes if lane.isVisible()]


def click_cell(user, lane_index, cell):
    canvas = user.window.workspaces.rewards_workspace.lanes[lane_index].canvas
    QTest.mouseClick(
        canvas, LEFT_BUTTON, NO_MODIFIER, canvas.view.get_rect(*cell).center().toPoint()
    )
    wait_until_idle(user)


def select_tab(user, title):
    tabs = user.window.workspaces.rewards_workspace.tabs
    tab_index = [tabs.tabText(index) for index in range(tabs.count())].index(title)
    QTest.mouseClick(tabs, LEFT_BUTTON, NO_MODIFIER, tabs.tabRect(tab_index).center())
    wait_until_idle(user)


def test_the_example_opens_with_its_verdicts_paths_and_exercises(user, rewards):
    assert user.window.scene_view.mode is Mode.REWARDS
    assert rewards.exercises.isVisible()
    assert get_verdicts(rewards) == ["Tied for best", "Best alone"]
    returns = [
        [text.split()[0] for text, _ in row]
        for row in rewards.thresholds_tab.table.table_model.rows
    ]
    assert returns[:3] == [["0.6435", "0.729"], ["0.6435", "0.324"], ["0.6435", "0.324"]]


def test_slider_past_threshold_rules_out_b_and_undo_restores_reward(user, rewards):
    click_cell(user, 1, (1, 1))
    assert "flips at 0:" in rewards.thresholds_tab.flips_label.text()
    field, observed_verdicts = rewards.thresholds_tab.form.fields["pays"], []
    user.type_text(field, -0.02)
    for _ in range(3):
        wait_until_idle(user)
        observed_verdicts.append(get_verdicts(rewards)[1])
        QTest.keyClick(field.slider, Qt.Key.Key_Right)
    assert observed_verdicts == ["Best alone", "Tied for best", "Ruled out"]
    rewards.tabs.setFocus()
    user.press_keys("Ctrl+Z")
    assert user.project.candidates[1].rewards[1, 1] == -0.5


def test_demonstration_through_center_rules_out_b_and_shrinks_feasible_region(user, rewards):
    select_tab(user, "Family")
    initial_area = np.ptp(rewards.feasible_set_tab.region.polygons[0], axis=0).prod()
    user.press_keys("Ctrl+2 Right Down Right Ctrl+7")
    wait_until_idle(user)
    assert (
        sum(np.ptp(polygon, axis=0).prod() for polygon in rewards.feasible_set_tab.region.polygons)
        < initial_area
    )
    select_tab(user, "Break")
    assert get_verdicts(rewards) == ["Tied for best", "Ruled out"]
    QTest.keyClick(rewards.candidates_panel.evidence_slider, Qt.Key.Key_Left)
    wait_until_idle(user)
    assert get_verdicts(rewards)[1] == "Best alone"


def test_playing_from_proposed_start_rules_out_candidate_and_is_saved(user, rewards, tmp_path):
    select_tab(user, "Ask")
    user.click(rewards.query_tab.play_button)
    user.press_keys("Up Right Right Down")
    wait_until_idle(user)
    assert user.window.scene_view.mode is Mode.REWARDS
    assert get_verdicts(rewards) == ["Ruled out", "Best alone"]
    user.project.save(tmp_path / "p.mazebench")
    assert [
        candidate.name for candidate in mazebench.explain(tmp_path / "p.mazebench").remaining
    ] == ["B"]


def test_ranking_proposed_pair_rules_out_candidate(user, rewards):
    select_tab(user, "Ask")
    user.click(rewards.query_tab.rank_button)
    QApplication.activeModalWidget().buttons["Left"].click()
    wait_until_idle(user)
    assert get_verdicts(rewards).count("Ruled out") == 1


def test_potential_changes_reward_and_learning_speed_but_not_optimal_actions(user, rewards):
    select_tab(user, "Shape")
    user.click(rewards.shaping_tab.random_button)
    click_cell(user, 0, (1, 0))
    shaping_result = rewards.shaping_tab.result
    assert rewards.shaping_tab.potential[1, 0] == 0.5
    assert not np.allclose(
        shaping_result.plain.rewards, shaping_result.shaped.rewards, equal_nan=True
    )
    assert not np.array_equal(*shaping_result.speeds)
    assert "in 0 of 5 cells" in rewards.lanes[2].caption.text()


def test_each_method_names_its_assumption_and_becomes_a_candidate(user, rewards):
    select_tab(user, "Methods")
    user.click(rewards.methods_tab.run_button)
    wait_until_idle(user)
    assert rewards.lanes[0].title.text() == "Their different moves"
    assert get_verdicts(rewards)[1:4] == ["Sparsity", "Margin", "Entropy"]
    user.click(rewards.methods_tab.add_button)
    select_tab(user, "Break")
    assert len(get_verdicts(rewards)) == 6
    assert "Ruled out" not in get_verdicts(rewards)


def test_painted_reward_is_preserved_on_resize(user):
    user.open_preset("dyna-maze")
    user.press_keys("Ctrl+7")
    wait_until_idle(user)
    rewards = user.window.workspaces.rewards_workspace
    rewards.candidates_panel.menu.aboutToShow.emit()
    rewards.candidates_panel.menu.actions()[0].trigger()
    wait_until_idle(user)
    click_cell(user, 0, (0, 0))
    user.type_text(rewards.thresholds_tab.form.fields["pays"], -0.3)
    rewards.thresholds_tab.paint_checkbox.click()
    click_cell(user, 0, (5, 5))
    user.window.document.edit_fields("Resize", maze=user.project.maze.with_size(7, 9))
    wait_until_idle(user)
    assert np.argwhere(rewards.lanes[0].canvas.scene.heat == -0.3).tolist() == [[0, 0], [5, 5]]


def test_analysis_can_be_cancelled_and_unsupported_world_shows_reason(user):
    user.open_preset("four-rooms")
    user.window.document.edit_fields("Resize", maze=user.project.maze.with_size(60, 60))
    user.window.document.add_demonstrations("Add", mazebench.demonstrate(user.project, skill=1))
    user.press_keys("Ctrl+7")
    wait_until_idle(user)
    rewards = user.window.workspaces.rewards_workspace
    rewards.tabs.setCurrentIndex(1)
    user.wait_until(rewards.cancel_button.isEnabled)
    user.click(rewards.cancel_button)
    assert not rewards.current_tab.is_busy
    user.open_preset("highway")
    user.wait_until(lambda: "not in highway" in rewards.lanes[0].caption.text())
