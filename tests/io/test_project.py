import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import mazebench
from mazebench import InputError
from mazebench.algorithms.registry import ALGORITHMS
from mazebench.evaluation.minigrid_score import rollout_policy
from mazebench.io import project as project_file
from mazebench.io.presets import load_presets
from mazebench.worlds.episode_runner import EpisodeRunner

SAMPLES_DIRECTORY = Path(__file__).parent / "samples"


@pytest.fixture(scope="module")
def project():
    result = mazebench.load("shortcut-maze")
    result = result.replace_fields(demonstrations=mazebench.demonstrate(result))
    for algorithm in (name for name in ALGORITHMS if name != "linear-q"):
        run = mazebench.start(result, algorithm, **({"steps": 1100} if algorithm == "ppo" else {}))
        run.finish(steps=200)
        run.change(result.maze.at_step(3000))
        result = result.with_run(run.finish())
    return result


@pytest.fixture
def saved(project, tmp_path):
    project.save(path := tmp_path / "work.mazebench")
    return path


def rewrite_archive(path, edit):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members["project.json"])
    edit(index, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"project.json": json.dumps(index)}).items():
            archive.writestr(name, content)


def test_project_round_trips_and_runs_repeat(project, saved):
    opened = mazebench.load(saved)
    assert opened == project
    assert all(mazebench.repeat(run).snapshot == run.snapshot for run in opened.runs)


def test_format_3_file_loads_completely():
    opened = mazebench.load(SAMPLES_DIRECTORY / "format-3.mazebench")
    assert (opened.maze.rules.slips, opened.race[1].settings) == ("sideways", {"alpha": 0.2})
    assert opened.settings["double-q.alpha"] == 0.3
    planned, custom = opened.runs
    assert (planned.steps, custom.recipe.algorithm, custom.steps) == (527, "double-q", 300)
    assert np.array_equal(mazebench.repeat(planned).q, planned.q)


def test_format_2_file_loads_completely_and_policies_act():
    opened = mazebench.load(SAMPLES_DIRECTORY / "format-2.mazebench")
    assert (opened.maze.rules.facing, opened.grading) == ("down", "counts")
    assert [demo.stage for demo in opened.demonstrations] == [None, None, 2]
    assert opened.preferences[0].tie
    assert list(opened.runs[1].controls) == ["constant_cost", "shuffled_ranks"]
    for run, steps in zip(opened.runs, (8, 8, 6), strict=True):
        rollout_policy(runner := EpisodeRunner(run.maze), run.act)
        assert (runner.outcome, len(runner.actions)) == ("goal", steps)


def test_task_project_round_trips_with_network(tmp_path):
    world = mazebench.load("MiniGrid-Fetch-5x5-N2-v0")
    original = world.with_run(mazebench.train(world, steps=1024, epochs=1))
    original.save(tmp_path / "fetch.mazebench")
    opened = mazebench.load(tmp_path / "fetch.mazebench")
    assert opened == original
    assert opened.runs[0].act(world.make_env().reset(seed=0)[0]) in range(7)


def test_format_1_file_loads_completely():
    opened = mazebench.load(SAMPLES_DIRECTORY / "format-1.mazebench")
    assert (opened.maze.shape, opened.maze.changes[0].step) == ((3, 5), 100)
    assert [demo.rank for demo in opened.demonstrations] == [1, 2, 2]
    assert opened.settings == {"alpha": 0.25}
    assert [(run.recipe.algorithm, run.path_length) for run in opened.runs] == [
        ("dyna-q+", 4),
        ("t-rex", 8),
    ]
    assert opened.runs[0].recipe.changes[0].settings == {"epsilon": 0.2}
    assert opened.runs[0].act(0) == 1
    assert np.array_equal(mazebench.repeat(opened.runs[0]).q, opened.runs[0].q)


def test_truncated_file_is_rejected(saved):
    content = saved.read_bytes()
    for length in (0, 10, len(content) // 2, len(content) - 5):
        saved.write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            mazebench.load(saved)


def serialize_array(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda index, _: index.update(format=4), "newer mazebench"),
        (lambda index, _: index.update(settings={"alpha": 9}), "alpha must be"),
        (lambda index, _: index["maze"].update(tiles="missing.npy"), "damaged"),
        (
            lambda i, m: m.update({i["maze"]["tiles"]: serialize_array(np.array([[99]]))}),
            "tiles must",
        ),
        (lambda i, m: m.update({i["maze"]["tiles"]: serialize_array(np.array([print]))}), "pickle"),
    ],
)
def test_invalid_project_file_is_rejected(saved, edit, message):
    rewrite_archive(saved, edit)
    with pytest.raises(InputError, match=message):
        mazebench.load(saved)


def test_project_over_size_limit_is_neither_saved_nor_loaded(project, saved, monkeypatch):
    before = saved.read_bytes()
    monkeypatch.setattr(project_file, "MAX_UNPACKED_GIGABYTES", 1e-6)
    for attempt in (project.save, mazebench.load):
        with pytest.raises(InputError, match="holds at most"):
            attempt(saved)
    assert saved.read_bytes() == before


def test_failed_save_keeps_existing_file_and_leaves_no_temporary_file(project, saved, monkeypatch):
    def raise_disk_full(*_, **__):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "save", raise_disk_full)
    with pytest.raises(InputError, match="no space left"):
        project.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("name", load_presets())
def test_every_preset_asks_a_question_and_can_be_solved(name):
    assert "?" in mazebench.load(name).question
    assert mazebench.load(name).maze.vehicle or mazebench.solve(name).shortest_path
