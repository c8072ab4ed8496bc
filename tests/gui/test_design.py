import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import mazebench
from mazebench.gui.modes.design.edit_controller import Shape
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.gui.simulated_user import LEFT_BUTTON, NO_MODIFIER, RIGHT_BUTTON
from tests.mazes import create_maze


@pytest.fixture(autouse=True)
def blank(user):
    user.window.document.open_project(mazebench.load(Maze.create_blank(4, 5)), "Untitled", None)
    user.press_keys("Ctrl+1")


def test_each_shape_paints_its_cells_as_one_undo_step(user):
    history = [user.project.maze]
    for shape, tile, cells, rows in [
        (Shape.RECTANGLE, Tile.WALL, [(0, 0), (1, 1), (2, 3)], "####G #..#. ####. S...."),
        (Shape.FILL, Tile.MUD, [(1, 1)], "####G #~~#. ####. S...."),
        (Shape.BLOCK, Tile.SAND, [(2, 0), (0, 1)], "::##G ::~#. ::##. S...."),
        (Shape.PENCIL, Tile.HOLE, [(3, 1), (3, 4), (2, 4)], "::##G ::~#. ::##H SHHHH"),
    ]:
        user.click(user.window.tools_panel.shape_buttons[shape])
        user.paint_tile(tile, *cells)
        history.append(create_maze(rows))
        assert user.project.maze == history[-1]
    for expected in history[-2::-1]:
        user.press_keys("Ctrl+Z")
        assert user.project.maze == expected
    user.press_keys("Ctrl+Y")
    assert user.project.maze == history[1]


def test_a_click_moves_the_start_and_shift_adds_one(user):
    user.paint_tile(Tile.START, (1, 1))
    user.drag_over_cells((2, 2), modifier=Qt.KeyboardModifier.ShiftModifier)
    assert user.project.maze == create_maze("....G .S... ..S.. .....")


def test_unreachable_goal_warning_appears_during_stroke(user):
    user.wait_until(lambda: "shortest path 7" in user.status)
    user.paint_tile(Tile.WALL, (0, 2), (3, 2), release=False)
    user.wait_until(user.window.header.warning_label.isVisible)
    assert user.window.header.warning_label.text() == "No goal can be reached."
    QTest.mouseRelease(user.canvas, LEFT_BUTTON)
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    user.wait_until(lambda: user.canvas.scene.shortest_paths)
    assert 7 in user.canvas.scene.shortest_paths[0]
    assert not user.window.header.warning_label.isVisible()


def test_maze_can_be_edited_with_keyboard(user):
    user.press_keys("Down Down Right Space Right Space Left Delete")
    assert user.project.maze == create_maze("....G ..#.. ..... S....")


def test_painting_timed_change_does_not_modify_initial_maze(user):
    panel = user.window.maze_panel
    user.type_text(panel.step_box, 500)
    user.click(panel.add_button)
    user.paint_tile(Tile.WALL, (1, 1))
    assert user.project.maze.at_step(500) == create_maze("....G .#... ..... S....")
    assert user.project.maze.replace_fields(changes=()) == Maze.create_blank(4, 5)
    user.click(panel.remove_button)
    assert user.project.maze == Maze.create_blank(4, 5)


def test_invalid_rule_shows_error_and_is_not_applied(user):
    form = user.window.maze_panel.rules_form
    user.type_text(form.fields["slip"], "lots")
    assert (
        form.error_label.text() == 'Slip must be a number from 0 to 1, not "lots"; the default is 0'
    )
    assert (user.project.maze.rules.slip, form.fields["slip"].line_edit.text()) == (0, "0")


def test_slider_drag_is_one_undo_step(user):
    for _ in range(5):
        QTest.keyClick(user.window.maze_panel.rules_form.fields["slip"].slider, Qt.Key.Key_Right)
    assert user.project.maze.rules.slip == 0.05
    user.press_keys("Ctrl+Z")
    assert user.project.maze.rules.slip == 0


def test_generating_maze_discards_preset_settings(user):
    user.open_preset("dyna-maze")
    user.press_keys("Ctrl+1")
    user.click(user.window.maze_panel.generate_button)
    user.wait_until(lambda: user.project.maze.shape == (15, 21))
    assert user.project == mazebench.generate("perfect").replace_fields(race=user.project.race)
    user.press_keys("Ctrl+Z")
    assert user.project == mazebench.load("dyna-maze")
    user.training.set_setting("cooling", 2)
    user.press_keys("Ctrl+Y")
    assert user.project.settings == {"cooling": 2}


def test_a_huge_maze_can_be_zoomed_panned_and_painted(user):
    user.window.document.open_project(mazebench.load(Maze.create_blank(1024, 1024)), "Huge", None)
    user.press_keys("Ctrl+= " * 10)
    center = user.canvas.rect().center()
    before = user.canvas.view.get_cell_at(center.toPointF())
    assert before == pytest.approx((512, 512), abs=1)
    QTest.mousePress(user.canvas, Qt.MouseButton.MiddleButton, NO_MODIFIER, center)
    QTest.mouseMove(user.canvas, center / 2)
    QTest.mouseRelease(user.canvas, Qt.MouseButton.MiddleButton, NO_MODIFIER, center / 2)
    assert user.canvas.view.get_cell_at((center / 2).toPointF()) == before
    user.paint_tile(Tile.WALL, (514, 515))
    assert user.project.maze.tiles[514, 515] == Tile.WALL


def test_the_gallerys_captions_fit_beside_its_scroll_bar(user):
    gallery = user.window.gallery.list
    for height, scrolls in ((700, True), (1500, False), (700, True)):
        user.window.resize(1280, height)
        user.wait_until(lambda scrolls=scrolls: gallery.verticalScrollBar().isVisible() == scrolls)
        user.window.grab()  # forces the pending layout
    assert gallery.itemWidget(gallery.item(0)).geometry().right() < gallery.viewport().width()
