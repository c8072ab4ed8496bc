"""A study deletes and replaces only the files that a study wrote."""

from pathlib import Path

import pytest

import mazebench
from mazebench.experiments.runner import load_plan, run_study
from tests.custom_learner import write_example_learner

STUDY = 'worlds = "dyna-maze"\nalgorithms = "dyna-q"\nseeds = 2\ncurves = []\nmeasures = '


def list_figures():
    return {path.name for path in Path("out/figures").iterdir()}


def test_force_deletes_stale_figures_and_keeps_the_users_files(written):
    mazebench.study(written(STUDY + '"steps"'), out="out", jobs=1)
    user_files = "figures/photo.png", "figures/steps.svg", "published.csv"
    for name in user_files:
        Path("out", name).write_text("mine")
    mazebench.study(written(STUDY + '"episodes"'), out="out", jobs=1, force=True)
    assert list_figures() == {"photo.png", "steps.svg", "episodes.png", "episodes.svg"}
    assert [Path("out", name).read_text() for name in user_files] == ["mine"] * 3


@pytest.mark.parametrize("force", [False, True])
def test_an_edited_output_is_backed_up_before_it_is_replaced(written, force):
    mazebench.study(written(STUDY + '"steps"'), out="out", jobs=1)
    Path("out/summary.csv").write_text("edited")
    result = mazebench.study("mine.toml", out="out", jobs=1, force=force)
    assert [path.read_text() for path in Path("out").rglob("*backup*")] == ["edited"]
    assert "The existing summary.csv was kept as summary.backup-1.csv." in result.notes
    assert "steps" in Path("out/summary.csv").read_text()


def test_learner_files_with_one_filename_are_both_copied(written, tmp_path):
    codes = set()
    for name in ("First", "Second"):
        (directory := tmp_path / name).mkdir()
        path = write_example_learner(directory, name=name).rename(directory / "agent.py")
        mazebench.load_learner(path)
        codes.add(path.read_bytes())
    plan = load_plan(written('worlds = "dyna-maze"\nalgorithms = ["first", "second"]'))
    list(run_study(plan, Path("out"), is_cancelled=lambda: True))
    assert {path.read_bytes() for path in Path("out/learners").iterdir()} == codes
