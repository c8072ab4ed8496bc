"""Default runs on generated mazes with mud, sand, holes and slip, which no test uses.

Name algorithms as arguments to run only those.
"""

import sys
from statistics import median
from time import process_time

import mazebench
from tests.benchmarks.table import print_header, print_row
from tests.mazes import create_mixed_maze

SEEDS = range(8000, 8300)
ON_POLICY = ("sarsa", "expected-sarsa")
ALGORITHMS = (
    "value-iteration",
    "q-learning",
    *ON_POLICY,
    "dyna-q",
    "dyna-q+",
    "prioritized-sweeping",
)

mazes = {seed: create_mixed_maze(seed) for seed in SEEDS}
optima = {seed: mazebench.solve(maze).optimal_return for seed, maze in mazes.items()}
positive_return_seeds = {seed for seed in SEEDS if optima[seed] > 0.05}
print(f"A goal is worth more than 0.05 in {len(positive_return_seeds)} of {len(SEEDS)} mazes.")

print_header("algorithm", "optimum", "goal", "silent misses", "median seconds", "longest")
for algorithm in sys.argv[1:] or ALGORITHMS:
    optimum_count = goal_count = silent_count = 0
    seconds = []
    for seed, maze in mazes.items():
        start_time = process_time()
        result = mazebench.train(maze, algorithm, seed=seed)
        seconds.append(process_time() - start_time)
        is_optimal = result.mean_return >= optima[seed] - (0.05 if maze.rules.slip else 1e-9)
        optimum_count += is_optimal
        goal_count += seed in positive_return_seeds and result.success_rate > 0.5
        silent_count += not (is_optimal or result.snapshot.notes)
        if not is_optimal or seconds[-1] > 20:
            summary = f"{result.mean_return:.3f} of {optima[seed]:.3f} in {seconds[-1]:.0f} s"
            print(algorithm, seed, summary, file=sys.stderr, flush=True)
    print_row(
        algorithm,
        optimum_count,
        goal_count,
        silent_count,
        f"{median(seconds):.2f}",
        f"{max(seconds):.0f}",
    )
