"""T-REX with default settings on MiniGrid tasks, evaluated independently of mazebench."""

from multiprocessing import Pool

import gymnasium
import numpy as np

import mazebench
from tests.benchmarks.table import print_header, print_row
from tests.minigrid_comparison import TASKS
from tests.scripted_demonstrators import record_session

STUDY_TASKS = [f"MiniGrid-{name}-6x6-v0" for name in ("Empty", "DoorKey", "Dynamic-Obstacles")]
LARGER_TASKS = [
    f"MiniGrid-{name}-v0" for name in ("DoorKey-8x8", "Dynamic-Obstacles-8x8", "LavaGapS7")
]
SEEDS = range(100, 110)
EPISODES = 200


def train_t_rex(name, count, source, seed, settings):
    world = mazebench.load(name).maze
    is_scripted = source == "scripted"
    demos = (
        mazebench.demonstrate(world, count=count, seed=seed)
        if is_scripted
        else record_session(world, count, seed)
    )
    return mazebench.train(world, "t-rex", demos=demos, seed=seed, **settings)


def evaluate_in_minigrid(name, count, source, seed):
    """Return the mean returns of the agent in MiniGrid, the best demonstration and the controls."""
    result, env, total_reward = (
        train_t_rex(name, count, source, seed, {}),
        gymnasium.make(gymnasium.registry[name]),
        0,
    )
    for episode in range(EPISODES):
        observation, is_done = env.reset(seed=EPISODES * seed + episode)[0], False
        while not is_done:
            observation, reward, *done_flags, _ = env.step(result.act(observation))
            total_reward, is_done = total_reward + reward, any(done_flags)
    controls = (score.mean_return for score in result.controls.values())
    return total_reward / EPISODES, result.snapshot.measures["best_demonstration_return"], *controls


def evaluate_in_mazebench(name, count, seed, settings):
    result = train_t_rex(name, count, "scripted", seed, {"controls": "off", **settings})
    return result.mean_return, result.success_rate, result.optimal_return or np.nan, result.seconds


def shorten_task_id(name):
    return name.removeprefix("MiniGrid-").removesuffix("-v0")


if __name__ == "__main__":
    with Pool(2) as pool:
        controls = "constant cost", "shuffled ranks", "prior only"
        print_header("task", "shown", "by", "mean", "worst", "best shown", *controls)
        for name in STUDY_TASKS + LARGER_TASKS:
            for source in ("scripted", "fumbling"):
                count = 4 if name in STUDY_TASKS else 10
                results = np.array(
                    pool.starmap(
                        evaluate_in_minigrid, [(name, count, source, seed) for seed in SEEDS]
                    )
                )
                metrics = results[:, 0].mean(), results[:, 0].min(), *results[:, 1:].mean(0)
                print_row(
                    shorten_task_id(name), count, source, *(f"{value:.3f}" for value in metrics)
                )
        print()
        print_header("the original method", "4 shown", "10 shown")
        for name in STUDY_TASKS:
            jobs = (
                [(name, demonstration_count, seed, {"method": "original"}) for seed in SEEDS]
                for demonstration_count in (4, 10)
            )
            print_row(
                shorten_task_id(name),
                *(
                    f"{np.mean(pool.starmap(evaluate_in_mazebench, arguments), 0)[0]:.3f}"
                    for arguments in jobs
                ),
            )
        print()
        print_header("task, from ten", "mean", "worst", "success", "optimum", "seconds")
        for name in (task_id for task_id in TASKS if task_id not in STUDY_TASKS + LARGER_TASKS):
            results = np.array(
                pool.starmap(evaluate_in_mazebench, [(name, 10, seed, {}) for seed in SEEDS[:4]])
            )
            mean, success, optimum, seconds = results.mean(0)
            optimum_label = "" if np.isnan(optimum) else f"{optimum:.3f}"
            print_row(
                shorten_task_id(name),
                f"{mean:.3f}",
                f"{results[:, 0].min():.3f}",
                f"{success:.0%}",
                optimum_label,
                f"{seconds:.1f}",
            )
