from mazebench.worlds.tiles import Tile


def test_backspace_erases_and_deletes_as_delete_does(user):
    user.train()
    user.click_row(user.window.runs_panel.list, 0)
    user.press_keys("Backspace")
    assert not user.project.runs
    user.press_keys("Ctrl+1 Down Right Right Down Backspace")
    assert user.project.maze.tiles[1, 2] == Tile.FLOOR


def test_backspace_alone_never_deletes_a_demonstration(user):
    user.press_keys("Ctrl+2 Up Esc")
    user.click_row(user.window.demonstrations_panel.view, 0)
    user.press_keys("Up Backspace")
    assert len(user.project.demonstrations) == 1
    user.click_row(user.window.demonstrations_panel.view, 0)
    user.press_keys("Ctrl+Backspace")
    assert not user.project.demonstrations
