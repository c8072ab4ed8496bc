import io
import os
import struct
import tracemalloc
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

import mazebench
from mazebench import InputError
from mazebench.algorithms.settings import DynaSettings
from mazebench.cli.main import run
from mazebench.io.filesystem import write_atomically, write_bytes
from mazebench.io.mazes.native_text import parse_maze
from mazebench.training.run import Run

BONUS = parse_maze("S.$.\n...G")
UNREACHABLE_GOAL = parse_maze("S..#G\n\nstep_reward = -1")


@pytest.fixture
def saved(tmp_path):
    mazebench.load("dyna-maze").save(path := tmp_path / "work.mazebench")
    return path


@contextmanager
def assert_rejected_with_bounded_memory(message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            yield
        assert tracemalloc.get_traced_memory()[1] < 30 * 2**20
    finally:
        tracemalloc.stop()


def test_a_read_only_file_is_not_replaced(saved):
    saved.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_bytes(b"new", saved)
    assert mazebench.load(saved)


def test_interrupted_write_keeps_existing_file(saved):
    resource = pytest.importorskip("resource")
    before, limits = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    project = mazebench.load("two-goals")
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        with pytest.raises(InputError, match="too large"):
            project.save(saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_stale_temporary_files_are_deleted_and_recent_ones_kept(tmp_path):
    def create_temporary_file(name):
        with write_atomically(tmp_path / name) as file:
            temporary_path = tmp_path / file.name
        temporary_path.touch()
        return temporary_path

    old, recent, same_target = map(create_temporary_file, "abc")
    os.utime(old, (0, 0))
    write_bytes(b"", tmp_path / "c")
    assert [path.exists() for path in (old, recent, same_target)] == [False, True, False]


def test_output_file_created_during_run_is_not_overwritten(tmp_path, monkeypatch):
    out, result = tmp_path / "out.mazebench", Run.get_result
    monkeypatch.setattr(Run, "get_result", lambda self: out.write_text("theirs") and result(self))
    assert run(["train", "dyna-maze", "--out", str(out)]) == 2
    assert out.read_text() == "theirs"


@pytest.mark.parametrize(("claimed", "message"), [(100, "damaged"), (2**31, "at most")])
def test_zip_with_false_size_is_rejected(saved, claimed, message):
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("project.json", bytes(2**26))
    content = bytearray(saved.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, claimed)
    saved.write_bytes(content)
    with assert_rejected_with_bounded_memory(message):
        mazebench.load(saved)


@pytest.mark.parametrize("shape", [(30_000, 30_000), (10**30, 1), (-5, 5)])
def test_array_with_false_shape_is_rejected(saved, shape):
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(array := io.BytesIO(), header)
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("project.json", '{"format": 3, "maze": {"tiles": "a.npy"}}')
        archive.writestr("a.npy", array.getvalue())
    with assert_rejected_with_bounded_memory("damaged"):
        mazebench.load(saved)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (("", '{"actions": [1]}\n', ""), "1 to 10000"),
        (('{"actions": [', "1, 1, 1, 1, ", "1]}"), "too long"),
    ],
)
def test_too_many_or_too_long_demonstrations_are_rejected(tmp_path, parts, message):
    (path := tmp_path / "many.jsonl").write_text(parts[0] + parts[1] * 1_500_000 + parts[2])
    with assert_rejected_with_bounded_memory(message):
        mazebench.api.load_demonstrations(path)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("alpha", 1.5, "nearest valid one is 1"),
        ("alpha", "-inf", "nearest valid one is 0"),
        ("alpha", "0,5", "nearest valid one is 0.5"),
        ("steps", "10,000", "nearest valid one is 10000"),
        ("steps", 2.7, "nearest valid one is 3"),
        ("steps", 10**400, "nearest valid one is 1000000000000000"),
        *(("epsilon", value, "default is 0.1") for value in (np.nan, "abc", True, np.True_)),
    ],
    ids=lambda value: str(value)[:12],
)
def test_invalid_number_error_suggests_valid_value(name, value, advice):
    with pytest.raises(InputError, match=f"^{name} must be .*{advice}$"):
        DynaSettings.from_values({name: value})


@pytest.mark.parametrize("algorithm", ["q-learning", "prioritized-sweeping", "value-iteration"])
@pytest.mark.parametrize(
    ("world", "reason"), [(BONUS, "pays for ever"), (UNREACHABLE_GOAL, "no episode can")]
)
def test_unbounded_values_stop_run(algorithm, world, reason):
    with pytest.raises(InputError, match=f"diverge.*{reason}"):
        mazebench.train(world, algorithm, gamma=1)


def test_maze_change_stops_run_only_if_values_diverge_upwards():
    active_run = mazebench.start(parse_maze("S...G\n\nstep_reward = -1"), gamma=1, tolerance=0)
    active_run.finish(steps=10)
    active_run.change(UNREACHABLE_GOAL)
    with pytest.raises(InputError, match="diverge"):
        active_run.change(parse_maze("S$$.G"))


def test_bonus_cycle_is_bounded_under_slip():
    world = BONUS.with_rules(BONUS.rules.replace_fields(slip=0.5))
    assert mazebench.train(world, "value-iteration", gamma=1).converged
