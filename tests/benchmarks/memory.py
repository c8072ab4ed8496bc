"""Peak process memory during a run of a billion steps, with a snapshot after every slice."""

import resource

import mazebench
from tests.benchmarks.table import print_header, print_row, record_target

run, peaks = mazebench.start("dyna-maze", "dyna-q", steps=10**9), []
print_header("steps", "episodes", "peak memory")
for steps in (10**6, 10**7, 10**8, 10**9):
    for _ in run.iter_slices(steps):
        run.get_snapshot()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print_row(f"{steps:,}", f"{run.get_progress().episodes:,}", f"{peak:.0f} MB")
    peaks.append(peak)
# The baseline is ten million steps: at one million, the episode history is still growing.
description = "peak memory at a billion steps, against that at ten million"
record_target("a long run", description, peaks[-1] / peaks[1], "×", at_most=1.1)
