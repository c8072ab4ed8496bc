"""Time and peak memory of every job, at its typical size and at ten times that. Needs /proc.

Each job runs in its own process, because tracemalloc tracks neither numba's nor HiGHS's memory. The
process first runs the job on a small input, so the figures exclude imports and compilation.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import mazebench
from mazebench.experiments.worker_pool import SINGLE_THREAD_ENV
from tests.benchmarks.jobs import CLASSIC_METHODS, JOBS, create_demonstrated_maze
from tests.benchmarks.table import (
    print_header,
    print_row,
    record_scaling,
    record_target,
    skip_benchmark,
)

PROC_SELF = Path("/proc/self")
TIMEOUT_SECONDS = 300


def get_peak_memory():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", (PROC_SELF / "status").read_text())[1])


def measure_job(job, size):
    """Return the seconds and the additional peak bytes that `job` takes at `size`."""
    with TemporaryDirectory() as directory, chdir(directory):
        job.prepare(job.warm_up_size)()
        run_job = job.prepare(size)
        # otherwise the job reuses memory that the warm-up freed
        ctypes.CDLL(None).malloc_trim(0)
        (PROC_SELF / "clear_refs").write_text("5")  # resets the peak RSS
        baseline_bytes, start_time = get_peak_memory(), perf_counter()
        run_job()
        return perf_counter() - start_time, get_peak_memory() - baseline_bytes


def measure_in_subprocess(name, size):
    command = [sys.executable, "-m", __spec__.name, "--one", name, str(size)]
    output = subprocess.check_output(
        command, env=os.environ | SINGLE_THREAD_ENV, timeout=TIMEOUT_SECONDS
    )
    return json.loads(output)


def time_rejection(algorithm, world, demonstrations):
    start_time = perf_counter()
    try:
        mazebench.train(world, algorithm, demos=demonstrations)
    except mazebench.InputError:
        return perf_counter() - start_time
    raise AssertionError(f"{algorithm} accepted an oversized maze")


def main(names):
    print_header("job", "size", "usual", "ten times")
    failed = []
    for name in names:
        try:
            costs = [measure_in_subprocess(name, size) for size in JOBS[name].sizes]
        except subprocess.SubprocessError:
            failed.append(name)
            continue
        size_label = JOBS[name].size_format.format(*JOBS[name].sizes)
        cells = [f"{seconds:.3f} s, {size / 1e6:.1f} MB" for seconds, size in costs]
        print_row(name, size_label, *cells)
        record_scaling(name, size_label, *cells)
        if name in CLASSIC_METHODS:  # quadratic growth in the state count would be 105×
            growth = costs[1][1] / max(costs[0][1], 1)
            record_target(
                name, f"{name}: memory for 10.2 times the states", growth, "×", at_most=20
            )
    world, demonstrations = create_demonstrated_maze(129)
    slowest = max(
        time_rejection(algorithm, world, demonstrations)
        for algorithm, _ in CLASSIC_METHODS.values()
    )
    record_target(
        "", "a classic method refuses 129×129: the slowest", 1000 * slowest, "ms", at_most=100
    )
    sys.exit(f"failed: {', '.join(failed)}" if failed else None)


if not PROC_SELF.exists():
    skip_benchmark("needs Linux")
elif sys.argv[1:2] == ["--one"]:
    print(json.dumps(measure_job(JOBS[sys.argv[2]], int(sys.argv[3]))))
else:
    main(sys.argv[1:] or JOBS)
