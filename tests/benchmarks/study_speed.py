"""Study speed: against plain Python, against training time alone, on two workers, at scale."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import mazebench
from mazebench.experiments.plan import Plan
from mazebench.experiments.runner import load_plan, run_study
from mazebench.experiments.spec import Study, find_study_file, read_study
from tests.benchmarks import plain_dyna
from tests.benchmarks.table import print_header, print_row, record_target

JOB = "a study and its report"
temporary_directory = TemporaryDirectory()
output_directories = map(Path(temporary_directory.name).joinpath, map(str, count()))


def time_study(create_plan, jobs=1):
    """Return the seconds until the last run is stored, the total seconds, and the results."""
    start_time, run_seconds = perf_counter(), None
    for result_table, _ in run_study(create_plan(), next(output_directories), jobs=jobs):
        run_seconds = run_seconds or (
            result_table.completed_count == result_table.plan.run_count
            and perf_counter() - start_time
        )
    assert not result_table.errors
    return run_seconds, perf_counter() - start_time, result_table


def time_command(study, *options):
    arguments = [
        sys.executable,
        "-m",
        "mazebench",
        "study",
        study,
        "--out",
        next(output_directories),
        *options,
    ]
    start_time = perf_counter()
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start_time


def write_study(study):
    (path := next(output_directories).with_suffix(".toml")).write_text(
        study.toml(), encoding="utf-8"
    )
    return path


def compare_with_plain_python():
    baselines = []
    for learn in (plain_dyna.run_textbook_dyna, plain_dyna.run_optimized_dyna):
        start_time = perf_counter()
        lengths = [[learn(k, seed) for seed in range(30)] for k in (0, 5, 50)]
        baselines.append(perf_counter() - start_time)
        assert 15 < np.mean(lengths, axis=1)[:, -1].min() < 20  # it has learned the maze
    warm = [time_study(lambda: load_plan("dyna-maze"))[:2] for _ in range(6)][1:]
    timings = {
        "warm, the 90 runs": median(timing[0] for timing in warm),
        "warm, with tests, figures and report": median(timing[1] for timing in warm),
        "the whole command": median(time_command("dyna-maze") for _ in range(5)),
    }
    textbook_label, optimized_label = (f"{duration:.3g} s" for duration in baselines)
    print_header(
        "dyna-maze",
        "seconds",
        f"times as taught ({textbook_label})",
        f"times tight ({optimized_label})",
    )
    for name, seconds in timings.items():
        print_row(name, f"{seconds:.3f}", *(f"{baseline / seconds:.3g}" for baseline in baselines))
    for name, min_speedup in (
        ("warm, with tests, figures and report", 100),
        ("the whole command", 10),
    ):
        description = f"the dyna-maze study against plain Python: {name}"
        record_target(JOB, description, baselines[0] / timings[name], "×", at_least=min_speedup)


def measure_study_overhead():
    """Time the 120 runs of the first algorithm in trex-stages, mazebench's T-REX."""
    stages = read_study(find_study_file("trex-stages"))
    path = write_study(stages.replace_fields(algorithms=stages.algorithms[:1]))
    print_header("trex-stages, 120 runs", "seconds", "of learning", "ratio")
    plan, demonstrations = (
        Plan.from_study(read_study(path)),
        mazebench.demonstrate("MiniGrid-Empty-5x5-v0"),
    )
    # warms up the libraries on a task outside the study
    mazebench.train("MiniGrid-Empty-5x5-v0", demos=demonstrations)
    run_seconds, _, result_table = time_study(lambda: plan)
    training_seconds = result_table.get_values("seconds").sum()
    print_row(
        "warm, the runs",
        *(
            f"{value:.3g}"
            for value in (run_seconds, training_seconds, run_seconds / training_seconds)
        ),
    )
    description = "the 120 runs of trex-stages, warm, against their learning alone"
    record_target("T-REX on a task", description, run_seconds / training_seconds, "×", at_most=1.25)


def measure_parallel_speedup():
    mazes = [
        {"generate": {"kind": "rooms", "rows": 63, "columns": 63, "seed": seed}} for seed in (5, 6)
    ]
    path = write_study(
        Study(worlds=mazes, algorithms=["q-learning", "dyna-q", "dyna-q+"], seeds=150)
    )
    one_worker_seconds, two_worker_seconds = (
        time_command(path, f"--jobs={jobs}") for jobs in (1, 2)
    )
    # The machine's upper bound: two independent commands run concurrently.
    with ThreadPoolExecutor(2) as executor:
        concurrent_seconds = max(executor.map(lambda _: time_command(path, "--jobs=1"), range(2)))
    print_header("900 runs on 63×63 mazes", "seconds", "times one worker")
    for name, seconds, study_count in (
        ("--jobs 1", one_worker_seconds, 1),
        ("--jobs 2", two_worker_seconds, 1),
        ("two such studies at once, each with --jobs 1", concurrent_seconds, 2),
    ):
        print_row(name, f"{seconds:.3g}", f"{study_count * one_worker_seconds / seconds:.2f}")
    record_target(
        JOB,
        "two workers against one, on 900 runs",
        one_worker_seconds / two_worker_seconds,
        "×",
        at_least=1.7,
    )


def measure_scaling():
    print_header("tiny runs, warm, on one worker", "conditions", "ms a run", "with the report")
    costs, costs_without_report = [], []
    for condition_count, seed_count in ((3, 100), (4, 2500), (1000, 10)):
        settings = {"alpha": np.linspace(0.1, 1, condition_count).tolist(), "episodes": 5}
        study = Study(worlds="dyna-maze", algorithms="dyna-q", settings=settings, seeds=seed_count)
        *seconds, result_table = time_study(lambda study=study: Plan.from_study(study))
        print_row(
            f"{result_table.completed_count:,}",
            condition_count,
            *(f"{1000 * duration / result_table.completed_count:.2f}" for duration in seconds),
        )
        costs_without_report.append(seconds[0] / result_table.completed_count)
        costs.append(seconds[1] / result_table.completed_count)
    description = "a run among 10,000 tiny ones against one among 300, with the report"
    record_target(JOB, description, max(costs[1:]) / costs[0], "×", at_most=1)
    description = "the same, without the report; a fifth is allowed for noise"
    record_target(
        JOB, description, max(costs_without_report[1:]) / costs_without_report[0], "×", at_most=1.2
    )


for benchmark in (
    compare_with_plain_python,
    measure_study_overhead,
    measure_parallel_speedup,
    measure_scaling,
):
    if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
        benchmark()
        print()
temporary_directory.cleanup()
