"""Wall time of CLI commands: first with an empty kernel cache, then with a warm one."""

import os
import subprocess
import sys
from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import mazebench
from tests.benchmarks.jobs import DOOR_KEY
from tests.benchmarks.table import print_header, print_row

COMMANDS = (
    "--help",
    "list",
    "convert four-rooms rooms.png --force",
    "solve four-rooms",
    "demos muddy-field --out maze.jsonl --force",
    f"demos {DOOR_KEY} --out task.jsonl --force",
    "train four-rooms -a dyna-q",
    "train mountain-car -a linear-q",
    "train muddy-field -a max-entropy --demos maze.jsonl",
    "train muddy-field -a t-rex --demos maze.jsonl",
    f"train {DOOR_KEY} -a t-rex --demos task.jsonl",
    "ambiguity two-rewards",
    "study dyna-maze --force",
)


def time_command(command, directory, cache_directory):
    arguments = [sys.executable, "-m", "mazebench", *command.split()]
    env, start_time = os.environ | {"XDG_CACHE_HOME": cache_directory}, perf_counter()
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL, cwd=directory, env=env)
    return perf_counter() - start_time


compile_dir(Path(mazebench.__file__).parent, quiet=1)  # as pip does
print_header("mazebench", "cold", "warm")
with TemporaryDirectory() as directory:
    for command in COMMANDS:
        with TemporaryDirectory() as cache_directory:
            times = [f"{time_command(command, directory, cache_directory):.2f} s" for _ in range(2)]
        print_row(f"`{command.removesuffix(' --force')}`", *times)
