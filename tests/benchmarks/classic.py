"""The classic inverse methods on held-out mazes, mixed skill and Gymnasium's MountainCar."""

import gymnasium
import numpy as np

import mazebench
from mazebench.training.recovery_metrics import compute_skill_correlation
from tests import classic
from tests.benchmarks.table import print_header, print_row

SEEDS = range(5000, 5100)  # disjoint from the seeds used to tune the defaults

print_header("of 100 mazes", "one goal", "past a near goal", "median seconds", "longest")
cases = [[classic.create_case(seed, near_goal=near) for seed in SEEDS] for near in (False, True)]
for method in classic.METHODS:
    classic.evaluate_method(method, *cases[0][0])
    results = np.array(
        [[classic.evaluate_method(method, *case) for case in case_group] for case_group in cases]
    )
    seconds = (f"{duration:.2f}" for duration in np.percentile(results[..., 1], [50, 100]))
    print_row(method, *results[..., 0].sum(axis=1).astype(int), *seconds)

print()
print_header(
    "50 mixed sets", "optimum", "maximum entropy", "IRLEED", "ahead in", "rank correlation"
)
metrics = []
for seed in SEEDS[:50]:
    world, demonstrations = classic.create_mixed_skill_case(seed)
    max_entropy, irleed = (
        mazebench.train(world, algorithm, demos=demonstrations)
        for algorithm in ("max-entropy", "irleed")
    )
    metrics.append(
        (
            irleed.optimal_return,
            max_entropy.mean_return,
            irleed.mean_return,
            compute_skill_correlation(irleed),
        )
    )
optimal_returns, max_entropy, irleed, rank_correlations = np.transpose(metrics)
means = (f"{values.mean():.2f}" for values in (optimal_returns, max_entropy, irleed))
print_row(
    "mean return",
    *means,
    (irleed > max_entropy).sum(),
    f"{rank_correlations.mean():.2f} (least {rank_correlations.min():.2f})",
)

print()
print_header("MountainCar-v0, 20 runs", "mean return", "worst run", "reaches the flag", "seconds")
env = gymnasium.make("MountainCar-v0")
for algorithm in ("linear-q", "linear-program"):
    returns, seconds = [], []
    for seed in SEEDS[:20]:
        demonstrations = mazebench.demonstrate("mountain-car", seed=seed)
        result = mazebench.train("mountain-car", algorithm, demos=demonstrations, seed=seed)
        episodes = classic.run_episodes(env, result.act, range(100 * seed, 100 * seed + 100))
        returns.append([episode_return for episode_return, _ in episodes])
        seconds.append(result.seconds)
    means, success_rate = np.mean(returns, axis=1), np.mean(np.array(returns) > -200)
    print_row(
        algorithm,
        f"{means.mean():.1f}",
        f"{means.min():.1f}",
        f"{success_rate:.1%}",
        f"{np.median(seconds):.2f}",
    )
