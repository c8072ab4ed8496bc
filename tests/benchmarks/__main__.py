"""Measures the documented figures: `make benchmark`, with `ONLY=performance` or `ONLY=speed`."""

import os
import subprocess
import sys
from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.benchmarks.table import EXIT_SKIPPED, TARGETS_ENV_VAR, print_summary

PERFORMANCE = (
    "speed",
    "memory",
    "task_speed",
    "study_speed",
    "max_entropy",
    "files",
    "scale",
    "commands",
    "ambiguity",
    "start_up",
    "first_run",
    "window",
    "stalls",
    "rewards_window",
)
RESULTS = "reliability", "defaults", "agreement", "tasks", "rankings", "classic", "classic_heading"
SAFETY = "fuzzing", "kills", "random_use"

# as pip does, and did for the baselines
compile_dir(Path(__file__).parents[2] / "mazebench", quiet=1)
requested = sys.argv[1:] or ["performance", *RESULTS, *SAFETY]
forbid_skips, unfinished = "performance" in requested, []
with TemporaryDirectory() as directory:
    (records_path := Path(directory, "targets.jsonl")).touch()
    os.environ[TARGETS_ENV_VAR] = str(records_path)
    for name in (
        module
        for argument in requested
        for module in (PERFORMANCE if argument == "performance" else [argument])
    ):
        print(f"\n## {name}\n", flush=True)
        start_time = perf_counter()
        exit_status = subprocess.call([sys.executable, "-m", f"tests.benchmarks.{name}"])
        print(f"\nThis part took {perf_counter() - start_time:.0f} s.")
        if exit_status and (forbid_skips or exit_status != EXIT_SKIPPED):
            unfinished.append(
                f"{name} {'was skipped' if exit_status == EXIT_SKIPPED else 'failed'}"
            )
    failed_count = print_summary(records_path)
errors = [f"targets that do not hold: {failed_count}"] * bool(failed_count) + unfinished
sys.stdout.flush()
sys.exit("; ".join(errors) or None)
