import mazebench
from mazebench.algorithms.registry import ALGORITHMS
from mazebench.gui.modes.design.edit_controller import Shape
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze


def test_draw_play_rank_train_save_and_reopen(user, tmp_path):
    window = user.window
    user.press_keys("Ctrl+N")
    user.type_text(window.maze_panel.rows_box, 4)
    user.type_text(window.maze_panel.columns_box, 6)
    user.click(window.maze_panel.resize_button)
    user.paint_tile(Tile.START, (1, 0))
    user.paint_tile(Tile.GOAL, (1, 5))
    user.paint_tile(Tile.WALL, (0, 1), (0, 4))
    user.paint_tile(Tile.HOLE, (3, 0))
    user.click(window.tools_panel.shape_buttons[Shape.LINE])
    user.paint_tile(Tile.MUD, (1, 1), (1, 4))
    user.type_text(window.maze_panel.rules_form.fields["step_reward"], -0.01)
    expected_maze = create_maze(".####. S~~~~G ...... H.....", step_reward=-0.01)
    assert user.project.maze == expected_maze

    user.press_keys("Ctrl+2")
    user.press_keys("Right Right Right Right Right")
    user.press_keys("S D D D D D W")
    user.press_keys("Down Down")
    user.press_keys("Down Right Down Right Right Right Right Up Up")

    def get_listed_ranks():
        return [
            (entry.index, entry.rank) for entry in window.demonstrations_panel.list_model.entries
        ]

    assert get_listed_ranks() == [(1, 1), (3, 2), (0, 3), (2, 4)]
    user.press_keys("Ctrl+Up")
    assert get_listed_ranks() == [(3, 1), (1, 2), (0, 3), (2, 4)]
    user.press_keys("Alt+Down Ctrl+T")
    assert get_listed_ranks() == [(1, 1), (3, 1), (0, 2), (2, 3)]

    user.press_keys("Ctrl+3")
    user.type_text(window.train_panel.forms.form.fields["alpha"], 0.7)
    user.type_text(window.train_panel.seed, 11)
    fast_algorithms = "q-learning", "dyna-q", "dyna-q+", "t-rex"
    runs = [user.train(ALGORITHMS[name].title) for name in fast_algorithms]
    assert [(run.converged, run.path_length) for run in runs] == [(True, 7)] * 4

    before, path = user.project, tmp_path / "lecture.mazebench"
    with user.answer_dialogs(tmp_path / "lecture"):
        user.press_keys("Ctrl+S")
    assert not window.isWindowModified()
    user.open_preset("dyna-maze")
    assert not user.project.runs
    user.open(path)

    assert user.project == before
    assert window.runs_panel.list.count() == 4
    user.click_row(window.runs_panel.list, 3)
    assert user.canvas.scene.heat_name == "Learned reward"
    user.press_keys("Ctrl+2")
    assert get_listed_ranks() == [(1, 1), (3, 1), (0, 2), (2, 3)]
    assert {demonstration.source for demonstration in user.project.demonstrations} == {"human"}

    # GUI results equal those of the Python API.
    for name, run in zip(fast_algorithms, runs, strict=True):
        assert mazebench.train(path, name).replace_fields(seconds=0) == run.replace_fields(
            seconds=0
        )
