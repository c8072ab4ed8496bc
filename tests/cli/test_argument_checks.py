"""No command drops an argument, writes a misleading suffix or replaces one of its inputs."""

from pathlib import Path

import pytest
from typer.core import TyperOption
from typer.main import get_command

import mazebench
from mazebench import Demonstration, InputError, Preference
from mazebench.cli.commands import app
from mazebench.cli.main import run
from mazebench.io.demonstration_jsonl import write_demonstrations
from mazebench.training.run import Run
from tests.custom_learner import write_example_learner

SHORT, LONG = Demonstration(actions=(1, 1)), Demonstration(actions=(0, 1, 1))
SINGLE_VALUE_OPTIONS = [
    (name, option.opts[0])
    for name, command in get_command(app).commands.items()
    for option in command.params
    if isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
]


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.txt").write_text("S.G")
    write_demonstrations([SHORT, LONG], Path("demos.jsonl"))
    mazebench.load("line.txt").replace_fields(demonstrations=[SHORT, LONG]).save("demos.mazebench")
    mazebench.load("line.txt").save("empty.mazebench")
    write_example_learner(tmp_path)


def read_files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(("command", "option"), SINGLE_VALUE_OPTIONS)
def test_repeated_single_value_option_is_rejected(command, option, capsys):
    assert run([command, "line.txt", option, "1", f"{option}=2"]) == 2
    assert f"{option} takes one value, but is given 2 times" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("train line.txt -a sarsa --algorithm dyna-q", "--algorithm takes one value"),
        ("train line.txt --set alpha=0.1 --set Alpha=0.2", "--set gives alpha twice"),
        ("train line.txt --out result.csv", 'a project cannot be written as ".csv"'),
        ("demos line.txt --out walks.csv", "end the name in .jsonl"),
        ("demos line.txt --out empty.mazebench --force", "end the name in .jsonl"),
        ("generate rooms --out maze.jsonl", "must end in .txt"),
        ("study dyna-maze --out results.csv", "writes a directory"),
        ("demos line.txt --out ./line.txt --force", "is also an input"),
        ("convert line.txt line.txt --force", "is also an input"),
        (
            "train line.txt -a t-rex --demos demos.mazebench --out demos.mazebench --force",
            "is also an input",
        ),
        ("train line.txt --demos demos.jsonl", "does not learn from demonstrations"),
        ("train line.txt -a t-rex --demos demos.jsonl --demos empty.mazebench", "has no demonstr"),
        ("train line.txt --learner doubleq.py", "add --algorithm double-q"),
        ("demos line.txt --style unequal --by Ada --out new.jsonl", "--by cannot rename"),
        ("study dyna-maze --demos demos.jsonl", "leave out demos.jsonl"),
        ("study dyna-maze --jobs 2 --cluster unused", "no effect on a cluster"),
    ],
)
def test_invalid_arguments_are_rejected_before_any_work(command, expected, capsys, monkeypatch):
    monkeypatch.delattr(Run, "advance")
    monkeypatch.setattr("distributed.Client", None)
    files_before = read_files()
    assert run(command.split()) == 2
    error = capsys.readouterr().err
    assert expected in error
    assert error.count("\n") == 1
    assert read_files() == files_before


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: mazebench.train("line.txt", "sarsa", demos=[SHORT]), "from demonstrations"),
        (lambda: mazebench.start("line.txt", demos="demos.jsonl"), "from demonstrations"),
        (
            lambda: mazebench.train(
                "demos.mazebench", "cloning", preferences=[Preference(better=SHORT, worse=LONG)]
            ),
            "from preferences",
        ),
        (lambda: mazebench.load("line.txt").save("result.csv"), "end the name in .mazebench"),
        (lambda: mazebench.convert("line.txt", "line.txt", force=True), "is also an input"),
    ],
)
def test_api_rejects_same_arguments(call, expected):
    files_before = read_files()
    with pytest.raises(InputError, match=expected):
        call()
    assert read_files() == files_before


def test_a_project_with_demonstrations_trains_with_any_algorithm_and_saves_in_place():
    assert run(["train", "demos.mazebench", "--out", "demos.mazebench", "--force"]) == 0
    project = mazebench.load("demos.mazebench")
    assert (len(project.runs), project.demonstrations) == (1, (SHORT, LONG))


def test_inactive_setting_produces_note(capsys):
    assert run(["train", "line.txt", "--set", "temperature=3"]) == 0
    assert "temperature has no effect with policy=epsilon-greedy" in capsys.readouterr().out
    (note,) = mazebench.train("line.txt", policy="greedy", epsilon=0.3).snapshot.notes
    assert note == "epsilon has no effect with policy=greedy; it needs policy=epsilon-greedy."


def test_the_settings_of_a_result_are_accepted_again():
    result = mazebench.train("line.txt", "q-learning")
    assert mazebench.train("line.txt", "q-learning", **result.recipe.settings).steps == result.steps
