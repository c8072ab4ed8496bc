import sys
from copy import deepcopy

import numpy as np
import pytest

import mazebench
from mazebench import InputError
from mazebench.algorithms import plugins, registry
from mazebench.training.titles import create_titles
from tests.custom_learner import write_example_learner
from tests.mazes import create_maze
from tests.scripted_demonstrators import load_task


@pytest.fixture
def loaded(tmp_path):
    assert mazebench.load_learner(write_example_learner(tmp_path)) == ["double-q"]


def test_the_example_in_the_docs_learns_the_optimal_values(loaded):
    result = mazebench.train(
        create_maze("S.#G ...."), "double-q", episodes=300, gamma=0.5, epsilon=0.5
    )
    assert (result.path_length, result.episodes) == (5, 300)
    assert result.q[0, 0].max() == pytest.approx(0.5**4)
    assert result.episode_steps.sum() == result.steps == result.backups
    assert result.snapshot.curves["Return per episode"].y.tolist() == [1] * 300


def test_example_learner_solves_minigrid_task(loaded):
    result = mazebench.train(load_task("Empty-5x5"), "double-q", steps=12_000, epsilon=0.4)
    assert result.mean_return == result.optimal_return


@pytest.mark.parametrize("world", ["blocking-maze", "key-and-door"])
def test_slices_copies_and_global_streams_do_not_change_the_result(tmp_path, world):
    injected_code = "import random; reward += 1e-3 * (np.random.rand() + random.random())"
    mazebench.load_learner(write_example_learner(tmp_path, injected_code))
    sliced = mazebench.start(world, "double-q", steps=1500)
    for step in range(0, 1400, 137):
        sliced.finish(steps=step)
        np.random.rand()
    unsliced = mazebench.train(world, "double-q", steps=1500).snapshot
    assert deepcopy(sliced).finish().snapshot == sliced.finish().snapshot == unsliced
    assert mazebench.train(world, "double-q", steps=1500, seed=1).snapshot != unsliced


def test_globals_are_reset_per_run_and_dict_counts_as_memory(tmp_path):
    injected_code = (
        "seen = self.seen = globals().setdefault('SEEN', {}); seen[len(seen)] = np.zeros(100)"
    )
    mazebench.load_learner(write_example_learner(tmp_path, injected_code))
    for _ in range(2):
        (run := mazebench.start("dyna-maze", "double-q", steps=100)).finish()
        assert 80_000 < run.get_memory_bytes() < 100_000


def test_sliders_are_validated_and_apply_to_running_agent(loaded):
    with pytest.raises(InputError, match="alpha must be a number from 0 to 1"):
        mazebench.train("dyna-maze", "double-q", alpha=2)
    run = mazebench.start("cliff-walking", "double-q", steps=400)
    before = run.finish(steps=200).q
    run.change(settings={"alpha": 0})
    assert np.array_equal(run.finish().q, before)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", r"doubleq.py, line 25, in learn: ZeroDivisionError: division by zero$"),
        ("raise SystemExit", "line 25, in learn: SystemExit$"),
        ("self.q += np.nan; self.act = lambda _: 0", "values have diverged"),
        ("self.act = lambda _: 4", "act must return 0 to 3, not 4"),
        ("self.values, self.act = lambda _: 0, lambda _: 0", "values must return 4 numbers"),
        ("if True print", r"SyntaxError: .*line 25"),
    ],
)
def test_learner_error_is_one_line_with_location(tmp_path, fault, message):
    def load_and_train():
        mazebench.load_learner(write_example_learner(tmp_path, fault))
        mazebench.train("dyna-maze", "double-q", steps=50)

    with pytest.raises(InputError, match=message):
        load_and_train()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "no class in it that derives"),
        ("import mazebench\nclass A(mazebench.Agent): pass", "lacks these methods: act, begin"),
        ("import nothing_of_the_kind", "line 1, in <module>: ModuleNotFoundError"),
    ],
)
def test_file_without_complete_learner_is_rejected(tmp_path, code, message):
    (path := tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=message):
        mazebench.load_learner(path)


def test_custom_learner_cannot_replace_built_in(tmp_path):
    with pytest.raises(InputError, match='"sarsa" is built in'):
        mazebench.load_learner(write_example_learner(tmp_path, name="Sarsa"))


def test_project_with_custom_runs_loads_without_learner(tmp_path):
    path = write_example_learner(tmp_path)
    path.write_text(path.read_text().replace("slider(0.5, 0, 1,", "slider(0.5, 0, 5,"))
    mazebench.load_learner(path)
    result = mazebench.train("dyna-maze", "double-q", alpha=1.1, steps=500)
    project = mazebench.load("dyna-maze").with_run(result, ["alpha"])
    project.save(tmp_path / "p.mazebench")
    assert mazebench.start(project).run_config.settings["alpha"] == 1.1
    registry._loaded_plugins.clear()
    opened = mazebench.load(tmp_path / "p.mazebench")
    assert opened == project
    assert create_titles([opened.runs[0].recipe]) == ["double-q"]
    assert mazebench.start(opened, "q-learning").run_config.settings["alpha"] == 0.1
    for attempt in (lambda: mazebench.repeat(opened.runs[0]), lambda: mazebench.train(opened)):
        with pytest.raises(InputError, match="not loaded"):
            attempt()


def test_entry_point_adds_learner_and_broken_entry_point_is_isolated(tmp_path, monkeypatch):
    write_example_learner(tmp_path)
    (info := tmp_path / "course-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: course\nVersion: 1\n")
    entry_points = "[mazebench.algorithms]\nbroken = missing:Agent\ntwin = doubleq:DoubleQ\n"
    (info / "entry_points.txt").write_text(entry_points)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugins, "get_installed_plugins", plugins.get_installed_plugins.__wrapped__)
    assert mazebench.train("dyna-maze", "twin", episodes=3).episodes == 3
    with pytest.raises(InputError, match="No module named 'missing'"):
        mazebench.train("dyna-maze", "broken")
    del sys.modules["doubleq"]


def test_a_second_file_cannot_replace_a_learner_but_a_reload_can(tmp_path):
    (other_directory := tmp_path / "other").mkdir()
    mazebench.load_learner(path := write_example_learner(tmp_path))
    with pytest.raises(InputError, match='"double-q" is already loaded from'):
        mazebench.load_learner(write_example_learner(other_directory, "pass"))
    assert registry.get_algorithm("double-q").source.code == path.read_bytes()
    assert mazebench.load_learner(write_example_learner(tmp_path, "return 2")) == ["double-q"]
    assert b"return 2" in registry.get_algorithm("double-q").source.code


def test_two_classes_in_one_file_cannot_share_a_name(tmp_path):
    with (path := write_example_learner(tmp_path)).open("a") as file:
        file.write('\n\nclass Variant(DoubleQ):\n    name = "double-q"\n')
    with pytest.raises(InputError, match='DoubleQ and Variant are both named "double-q"'):
        mazebench.load_learner(path)
