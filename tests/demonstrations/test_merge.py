"""Several demonstration files are combined, in every command that takes them."""

import json
from pathlib import Path

import pytest

import mazebench
from mazebench import Demonstration, Preference
from mazebench.cli.main import run
from mazebench.demonstrations.merge import merge_demonstrations
from mazebench.experiments.runner import load_plan
from mazebench.io.demonstration_jsonl import write_demonstrations
from tests.mazes import create_maze

LINE = create_maze("S.G")


def make_demonstration(pause_count, **fields):
    """More pauses rank lower by return and length."""
    return Demonstration(actions=(0,) * pause_count + (1, 1), **fields)


FIRST = [make_demonstration(0, by="Ada", stage=1), make_demonstration(1, by="Ada", stage=2)]
SECOND = [make_demonstration(2, by="Bo", stage=1)]
PREFERENCE = Preference(better=FIRST[0], worse=SECOND[0])


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.txt").write_text("S.G")
    write_demonstrations(FIRST, Path("a.jsonl"))
    project = mazebench.load("line.txt")
    project.replace_fields(demonstrations=SECOND, preferences=[PREFERENCE]).save("b.mazebench")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({0: None, 1: None}, {2: None}, [None, None, None]),
        ({0: 3, 1: 1}, {2: 2}, [3, 1, 2]),  # one ranking in two files
        ({0: 1, 4: 2}, {1: 1, 2: 2}, [1, 4, 2, 3]),  # two rankings, interleaved by return
        ({0: 1, 2: 2}, {0: 1, 3: 2}, [1, 2, 1, 3]),  # equal returns tie across files
        ({3: 1, 0: 2}, {1: 1, 2: 1}, [2, 3, 1, 1]),  # a file's order and ties override returns
    ],
)
def test_each_file_keeps_its_ranking(first, second, expected):
    groups = [
        [make_demonstration(pause_count, rank=rank) for pause_count, rank in ranks.items()]
        for ranks in (first, second)
    ]
    assert [demo.rank for demo in merge_demonstrations(LINE, groups)] == expected


def test_train_keeps_the_names_stages_and_preferences_of_every_file():
    command = "train line.txt -a t-rex --demos a.jsonl --demos b.mazebench --set controls=off"
    assert run([*command.split(), "--out", "out.mazebench"]) == 0
    run_config = mazebench.load("out.mazebench").runs[0].recipe
    assert (run_config.demonstrations, run_config.preferences) == ((*FIRST, *SECOND), (PREFERENCE,))


def test_export_has_the_episodes_of_every_file(capsys):
    command = "export line.txt walks-v0 --demos a.jsonl --demos b.mazebench --json"
    assert run(command.split()) == 0
    assert json.loads(capsys.readouterr().out)["episodes"] == 3


def test_explain_takes_a_list_of_files():
    evidence = mazebench.explain("line.txt", demos=["a.jsonl", Path("b.mazebench")]).evidence
    assert (len(evidence.demonstrations), len(evidence.preferences)) == (3, 1)


def test_a_study_combines_files_for_one_world_in_stage_order():
    Path("study.toml").write_text('worlds = "line.txt"\nalgorithms = "t-rex"')
    (condition,) = load_plan("study.toml", ["a.jsonl", "b.mazebench"]).conditions
    assert condition.run_config.demonstrations == (FIRST[0], SECOND[0], FIRST[1])
    assert condition.run_config.preferences == (PREFERENCE,)
