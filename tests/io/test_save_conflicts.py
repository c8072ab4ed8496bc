"""A save does not replace changes that were made to the file after it was read."""

import os

import pytest

import mazebench
from mazebench.cli.main import run
from mazebench.io.project import SaveConflictError
from mazebench.training.run import Run


@pytest.fixture
def path(tmp_path):
    mazebench.load("dyna-maze").save(path := tmp_path / "shared.mazebench")
    return path


def test_the_second_of_two_saves_needs_force(path):
    first, second = mazebench.load(path), mazebench.load(path)
    first.replace_fields(question="first").save(path)
    with pytest.raises(SaveConflictError, match="changed by another window or program"):
        second.replace_fields(question="second").save(path)
    assert mazebench.load(path).question == "first"
    assert list(path.parent.iterdir()) == [path]
    second.replace_fields(question="second").save(path, force=True)
    assert mazebench.load(path).question == "second"


def test_own_saves_a_new_timestamp_and_a_deleted_file_are_not_conflicts(path):
    project = mazebench.load(path)
    project.replace_fields(seed=1).save(path)
    os.utime(path, (0, 0))
    project.replace_fields(seed=2).save(path)
    path.unlink()
    project.replace_fields(seed=3).save(path)
    assert mazebench.load(path).seed == 3


def test_train_in_place_keeps_changes_saved_during_the_run(path, monkeypatch):
    get_result = Run.get_result

    def save_and_get_result(self):
        mazebench.load(path).replace_fields(question="saved during the run").save(path)
        return get_result(self)

    monkeypatch.setattr(Run, "get_result", save_and_get_result)
    assert run(["train", str(path), "--out", str(path), "--force"]) == 2
    assert mazebench.load(path).question == "saved during the run"
