import json
import os
import subprocess
import sys

import pytest

import mazebench
from mazebench.algorithms.registry import ALGORITHMS
from mazebench.cli.main import run


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def answer(capsys):
    def answer(command):
        assert run([*command.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return answer


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_list_names_worlds_algorithms_and_studies(answer):
    output = answer("list")
    assert {"dyna-maze", "blocking-maze", "shortcut-maze"} <= set(output["worlds"])
    assert output["algorithms"] == list(ALGORITHMS)
    assert len(output["studies"]) == 12


def test_solve_gives_the_exact_answer(answer, tmp_path):
    expected = {"rows": 6, "columns": 9, "shortest_path": 14, "optimal_return": 1}
    assert answer("solve dyna-maze") == expected
    assert answer("solve dyna-maze --start 5,0 --goal 5,3")["shortest_path"] == 3
    (tmp_path / "shut.txt").write_text("S#G")
    assert answer("solve shut.txt")["shortest_path"] is None


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_train_command_matches_api(answer, algorithm):
    world = "highway" if algorithm == "linear-q" else "icy-bridge"
    answer(f"demos {world} --count 5 --seed 2 --out d.jsonl")
    demos = "--demos d.jsonl" * bool(ALGORITHMS[algorithm].min_demonstrations)
    short_budget = {} if ALGORITHMS[algorithm].is_watchable else {"steps": 1024}
    output = answer(
        f"train {world} -a {algorithm} --seed 3 {demos}" + " --set steps=1024" * len(short_budget)
    )
    demonstrations = mazebench.demonstrate(world, count=5, seed=2) if demos else None
    expected = mazebench.train(
        world, algorithm, seed=3, demos=demonstrations, **short_budget
    ).summary()
    assert output | {"seconds": 0} == expected | {"seconds": 0}


def test_saved_run_retrains_identically(answer):
    first = answer("train dyna-maze -a dyna-q+ --seed 5 --set steps=900 --out run.mazebench")
    assert answer("train run.mazebench") | {"seconds": 0} == first | {"seconds": 0}
    assert mazebench.load("run.mazebench").runs[0].steps == 900


def test_file_is_overwritten_only_with_force(answer, tmp_path):
    (path := tmp_path / "kept.txt").write_text("SG")
    for command in ("train kept.txt", "demos kept.txt", "generate rooms"):
        assert run([*command.split(), "--out", "kept.txt"]) == 2
    assert path.read_text() == "SG"
    answer("generate rooms --out kept.txt --force")
    assert mazebench.load(path).maze.shape == (15, 21)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train dyna-mase", 'did you mean "dyna-maze"'),
        ("train gone.txt", "gone.txt: no such file"),
        ("train .", "is a directory"),
        ("train dyna-maze -a dyna", "unknown algorithm"),
        ("train dyna-maze --set alpha", "KEY=VALUE"),
        ("train dyna-maze --set gamma=2", "gamma must be"),
        ("train dyna-maze --seed -1", "--seed"),
        ("train dyna-maze -a t-rex", "at least 2 demonstrations"),
        ("train dyna-maze --out no/where.mazebench", "no folder"),
        ("train dyna-maze --bogus", "--bogus"),
        ("solve dyna-maze --start 9,9", "outside"),
        ("solve dyna-maze --start 1,2", "is a wall"),
        ("solve dyna-maze --start 0,8", "is a goal"),
        (f"generate rooms --out {'x' * 300}", "too long"),
        ("solve dyna-maze --goal x", "row,column"),
        ("demos dyna-maze --count 0 --out d.jsonl", "count must be"),
        ("demos dyna-maze", "--out"),
        ("generate maze --out m.txt", "unknown kind"),
        ("gone.mazebench", "no such file"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, cause, capsys):
    assert run(command.split()) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_missing_display_error_suggests_headless_command():
    display_variables = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    process = run_python(
        "-m", "mazebench", env={k: v for k, v in os.environ.items() if k not in display_variables}
    )
    assert process.returncode == 2
    assert "no display" in process.stderr
    assert "mazebench train dyna-maze" in process.stderr


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "from mazebench.cli.main import run; run(['--help'])",
            {"numba", "numpy", "torch", "PySide6", "gymnasium"},
        ),
        ("import mazebench.envs", {"numba", "torch", "PySide6", "pygame"}),
        ("import mazebench.gui.main_window", {"numba", "torch", "scipy", "gymnasium"}),
        ("import mazebench; mazebench.train('dyna-maze')", {"torch", "PySide6"}),
    ],
)
def test_heavy_libraries_are_imported_lazily(code, unwanted):
    process = run_python("-c", f"{code}; import sys; print(*sys.modules)", check=True)
    assert not unwanted & set(process.stdout.split())
