"""Running a study: workers, interruption and resumption, and the output directory."""

import csv
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import mazebench
from mazebench import InputError
from mazebench.cli.main import run
from mazebench.experiments import worker_pool
from mazebench.experiments.runner import load_plan, run_study
from tests.custom_learner import write_example_learner

SMALL_STUDY = """
worlds = ["dyna-maze", "icy-bridge"]
algorithms = ["value-iteration", "sarsa", "dyna-q"]
seeds = 12
measures = ["steps"]
curves = ["Steps per episode", "Relative Bellman residual"]
settings = { planning_steps = [1, 5], episodes = 30 }
"""


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_tables_without_timing(directory):
    """Return every CSV table in `directory`, without its timing columns."""
    return {
        path.name: [{k: v for k, v in row.items() if "seconds" not in k} for row in read_csv(path)]
        for path in Path(directory).glob("*.csv")
    }


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    (path := tmp_path_factory.mktemp("alone") / "small.toml").write_text(SMALL_STUDY)
    return mazebench.study(path, out=path.parent / "out", jobs=1)


def test_study_run_matches_train(alone):
    rows = [row for row in read_csv(alone.folder / "runs.csv") if row["planning_steps"] == "5"]
    assert len(rows) == 24
    for row in rows:
        settings = {"seed": int(row["seed"]), "planning_steps": 5, "episodes": 30}
        result = mazebench.train(row["world"], "dyna-q", **settings)
        assert (int(row["steps"]), float(row["mean_return"])) == (result.steps, result.mean_return)
    steps = [int(row["steps"]) for row in rows[:12]]
    summary = alone.rows[3]
    assert (summary["steps"], summary["steps_sd"]) == pytest.approx(
        (np.mean(steps), np.std(steps, ddof=1))
    )


def test_a_curve_is_the_mean_of_its_runs(alone):
    runs = (mazebench.train("dyna-maze", "sarsa", seed=seed, episodes=30) for seed in range(12))
    expected = "dyna-maze", "sarsa", "Steps per episode"
    rows = read_csv(alone.folder / "curves.csv")
    means = [float(r["mean"]) for r in rows if (r["world"], r["algorithm"], r["curve"]) == expected]
    assert means == pytest.approx(np.mean([result.episode_steps for result in runs], axis=0))


def test_conditions_are_tested_within_a_world_and_corrected_there(alone):
    rows = read_csv(alone.folder / "tests.csv")
    assert [row["first_world"] for row in rows] == [row["second_world"] for row in rows]
    family = [row for row in rows if row["first_world"] == "dyna-maze"]
    most_significant = min(family, key=lambda row: float(row["p_welch"]))
    assert len(family) == 6
    assert float(most_significant["p_welch_holm"]) == pytest.approx(
        6 * float(most_significant["p_welch"])
    )


def test_report_is_self_contained_and_figures_load(alone):
    page = alone.report.read_text(encoding="utf-8")
    assert {url[:5] for url in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    figures = list((alone.folder / "figures").iterdir())
    assert len(figures) == 6
    for path in figures:
        if path.suffix == ".svg":
            assert "icy-bridge" in "".join(ElementTree.parse(path).getroot().itertext())
        else:
            with Image.open(path) as picture:
                assert picture.width > 1000


def test_two_workers_match_one_worker(alone, written, monkeypatch):
    monkeypatch.setattr(worker_pool, "MIN_PARALLEL_SECONDS", 0)
    monkeypatch.setattr(worker_pool, "REPORT_INTERVAL_SECONDS", 0.005)
    worker_counts = []
    monkeypatch.setattr(
        worker_pool,
        "_open_local_executor",
        lambda n, real=worker_pool._open_local_executor: worker_counts.append(n) or real(n),
    )
    assert read_tables_without_timing(
        mazebench.study(written(SMALL_STUDY), jobs=2).folder
    ) == read_tables_without_timing(alone.folder)
    assert worker_counts == [2]


def test_dask_cluster_matches_one_process(alone, written):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        result = mazebench.study(written(SMALL_STUDY), cluster=cluster.scheduler_address)
    assert read_tables_without_timing(result.folder) == read_tables_without_timing(alone.folder)


def count_stored_runs(directory):
    with closing(sqlite3.connect(Path(directory, "progress.sqlite"))) as connection:
        return connection.execute("select count(*) from runs").fetchone()[0]


def test_killed_study_resumes_to_same_tables(written):
    name = written(SMALL_STUDY.replace("seeds = 12", "seeds = 150"))
    command = [sys.executable, "-m", "mazebench", "study", name, "--jobs=1", "--out=killed"]
    with subprocess.Popen(command) as process:
        log = Path("killed", "progress.sqlite-wal")
        while process.poll() is None and not (log.exists() and log.stat().st_size > 400_000):
            time.sleep(0.01)
        process.kill()
    assert 0 < count_stored_runs("killed") < 1200
    resumed, uninterrupted = (
        mazebench.study(name, out=directory, jobs=1) for directory in ("killed", "whole")
    )
    assert read_tables_without_timing(resumed.folder) == read_tables_without_timing(
        uninterrupted.folder
    )
    assert count_stored_runs("killed") == 1200


def test_cancelling_stops_in_the_middle_of_a_run_and_writes_no_report(written):
    text = 'worlds = "dyna-maze"\nalgorithms = "dyna-q"\nsettings = { steps = 1e15 }'
    cancel_flags = iter([False] * 5)
    updates = run_study(
        load_plan(written(text)), Path("out"), jobs=1, is_cancelled=lambda: next(cancel_flags, True)
    )
    assert list(updates)[-1].results.completed_count == 0
    assert not Path("out", "report.html").exists()


def test_output_directory_reproduces_study_without_input_files(written, tmp_path):
    written("S.~.\n..#G\nstep_reward = -0.01", "field.txt")
    run(["demos", "field.txt", "--out", "walks.jsonl"])
    text = """worlds = [{ world = "field.txt", demos = "walks.jsonl" }]
        algorithms = ["t-rex", "q-learning"]\ndemonstrations = [2, 4]\nseeds = [7, 9]
        measures = "mean_return"\ncurves = []\nsettings = { fit_steps = 20 }"""
    first = mazebench.study(written(text), jobs=1)
    for name in ("field.txt", "walks.jsonl", "mine.toml"):
        (tmp_path / name).unlink()
    again = mazebench.study(first.folder / "study.toml", out="again", jobs=1)
    assert read_tables_without_timing(again.folder) == read_tables_without_timing(first.folder)
    assert [row["demonstrations"] for row in again.rows] == [2, 4, None]
    assert mazebench.study(first.folder).rows == first.rows  # nothing is run again


def test_existing_output_is_not_overwritten_without_force(written, tmp_path):
    text = 'worlds = "dyna-maze"\nalgorithms = "sarsa"\nmeasures = "steps"\ncurves = []\nseeds = '
    mazebench.study(written(text + "2"), out="out")
    with pytest.raises(InputError, match="holds another study"):
        mazebench.study(written(text + "3"), out="out")
    assert len(read_csv("out/runs.csv")) == 2
    assert mazebench.study("mine.toml", out="out", force=True).rows[0]["runs"] == 3
    with pytest.raises(InputError, match="holds other files"):
        mazebench.study("mine.toml", out=tmp_path, force=True)
    with closing(run_study(load_plan("mine.toml"), Path("out"))) as running_study:
        next(running_study)
        with pytest.raises(InputError, match="another study is running"):
            mazebench.study("mine.toml", out="out")


def test_failed_runs_are_reported_and_the_rest_are_kept(written, tmp_path, capsys):
    injected_code = (
        "{0.1: lambda: 1 / 0, 0.2: lambda: __import__('os')._exit(1)}.get(self.alpha, int)()"
    )
    text = """worlds = "dyna-maze"\nalgorithms = ["double-q", "sarsa"]\nseeds = 1
        measures = "steps"\ncurves = []\nsettings = { alpha = [0.1, 0.2, 0.3], episodes = 2 }"""
    assert (
        run(
            [
                "study",
                written(text),
                "--learner",
                str(write_example_learner(tmp_path, injected_code)),
                "--json",
            ]
        )
        == 1
    )
    output = json.loads(capsys.readouterr().out)
    assert [(row["runs"], row["failed"]) for row in output["rows"]] == [(0, 1)] * 2 + [(1, 0)] * 4
    raised, crashed = (failure["error"] for failure in output["failures"])
    assert "ZeroDivisionError" in raised
    assert "worker died" in crashed
    assert "2 runs failed" in Path(output["out"], "report.html").read_text(encoding="utf-8")


def test_user_text_is_escaped_in_outputs(written):
    text = """title = "<script>x</script>"\nseeds = 2\nmeasures = "steps"\ncurves = []
        worlds = [{ world = "dyna-maze", name = "=1+1" }, { world = "two-goals", name = "$\\\\b$" }]
        algorithms = [{ algorithm = "dyna-q", name = "<b>../x" }, "sarsa"]"""
    result = mazebench.study(written(text))
    assert not re.search("<script>|<b>\\.", result.report.read_text(encoding="utf-8"))
    assert read_csv(result.folder / "runs.csv")[0]["world"] == "'=1+1"


def test_a_sweep_of_two_settings_is_a_heat_map_and_claims_get_verdicts(written, capsys):
    assert run(["study", "learning-parameters", "--seeds", "10", "--out", "out"]) == 0
    printed = capsys.readouterr().out
    assert "fewer episodes (0.7 against 0.1). Holds: significant in 10 of 10" in printed
    assert "more backups (0.7 against 0.1). Fails" in printed
    mean = float(read_csv("out/summary.csv")[0]["episodes_to_convergence"])
    drawn = ElementTree.parse("out/figures/episodes-to-convergence.svg").getroot()
    assert {"alpha", "planning_steps", f"{mean:.0f}"} <= set(map(str.strip, drawn.itertext()))


@pytest.mark.parametrize("name", ["dyna-maze", "blocking-maze", "shortcut-maze"])
def test_textbook_studies_match_published_results(written, name):
    rows = read_csv(mazebench.study(name, seeds=150, jobs=1).folder / "published.csv")
    assert rows
    assert min(float(row["p_welch"]) for row in rows) > 0.003


def test_output_directory_without_result_store_requires_force(written):
    result = mazebench.study("dyna-maze", seeds=2)
    (result.folder / "progress.sqlite").unlink()
    with pytest.raises(InputError, match="add --force"):
        mazebench.study(result.folder)
    assert mazebench.study(result.folder, force=True).rows[0]["steps"] == result.rows[0]["steps"]
