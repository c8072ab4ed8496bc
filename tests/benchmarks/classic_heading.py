"""The classic inverse methods and T-REX on held-out heading mazes of up to 32×32."""

import numpy as np

from tests.benchmarks.table import print_header, print_row
from tests.classic import METHODS
from tests.classic_heading import VARIANTS, create_case, evaluate_method

SEEDS = np.arange(6000, 6030)  # disjoint from the seeds used to tune the defaults

kind_masks = [kind_index == SEEDS % len(VARIANTS) for kind_index in range(len(VARIANTS))]
names = (f"{name}, of {mask.sum()}" for name, mask in zip(VARIANTS, kind_masks, strict=True))
print_header("method", *names, f"past a near goal, of {len(SEEDS)}", "median seconds", "longest")
cases = [[create_case(seed, near_goal=near) for seed in SEEDS.tolist()] for near in (False, True)]
for method in METHODS:
    evaluate_method(method, *create_case(0, 7))
    results = np.array(
        [[evaluate_method(method, *case) for case in case_group] for case_group in cases]
    )
    far_successes, near_successes = results[..., 0].astype(int)
    seconds = (f"{duration:.2f}" for duration in np.percentile(results[..., 1], [50, 100]))
    print_row(
        method, *(far_successes[mask].sum() for mask in kind_masks), near_successes.sum(), *seconds
    )
