"""Dyna-Q through the API against an optimized C loop with the same maze and settings."""

import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import mazebench
from tests.benchmarks.table import print_header, print_row, record_target, skip_benchmark
from tests.mazes import SHARED_DIRECTORY, generate_maze

C_SOURCE = SHARED_DIRECTORY / "yardstick/dyna.c"
C_SETTINGS = {"alpha": 0.1, "gamma": 0.95, "epsilon": 0.1, "initial_value": 0, "tolerance": 0}
MAZES = {
    "dyna-maze": mazebench.load("dyna-maze").maze,
    "braided 63×63": generate_maze("braided", 63, 63, 1),
    "rooms 512×512": generate_maze("rooms", 512, 512, 1),
}

if not C_SOURCE.exists():
    skip_benchmark("needs ../shared")

ratios = {0: [], 50: []}
print_header("million backups a second", "k", "ours", "C", "ratio")
with TemporaryDirectory() as directory:
    program, maze_path = Path(directory, "dyna"), Path(directory, "maze.txt")
    subprocess.run(["cc", "-O3", "-march=native", C_SOURCE, "-o", program], check=True)
    for name, maze in MAZES.items():
        mazebench.convert(maze, maze_path, force=True)
        for k, steps in ((0, 50_000_000), (50, 5_000_000)):
            rate, reference_rate = [], []
            for seed in range(5):
                run = mazebench.train(
                    maze, "dyna-q", seed=seed, planning_steps=k, steps=steps, **C_SETTINGS
                )
                rate.append(run.backups / run.seconds / 1e6)
                output = subprocess.check_output([program, maze_path, str(k), str(steps)])
                reference_rate.append(float(output.split()[0]) / 1e6)
            rate, reference_rate = median(rate), median(reference_rate)
            print_row(
                name, k, f"{rate:.0f}", f"{reference_rate:.0f}", f"{rate / reference_rate:.2f}"
            )
            ratios[k].append(rate / reference_rate)
for k, maze_ratios in ratios.items():
    description = f"Dyna-Q at k = {k} against C: the worst of three mazes"
    record_target("Dyna-Q to convergence", description, min(maze_ratios), "×", at_least=0.5)
