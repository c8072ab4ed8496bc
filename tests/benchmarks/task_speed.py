"""The engine against real MiniGrid, and a full T-REX run against PPO with the true reward."""

from statistics import median
from time import perf_counter

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import mazebench
from mazebench.core.jit import Bits, draw_bits, kernel, to_bounded_int
from mazebench.worlds.minigrid import layouts
from mazebench.worlds.minigrid.engine import MiniGridEngine, reset_engine, step_engine, update_view
from tests.benchmarks.jobs import DOOR_KEY, clear_task_caches
from tests.benchmarks.table import print_header, print_row, record_target
from tests.scripted_demonstrators import load_task


@kernel
def run_random_steps(engine, action_count, step_count):
    """Take random actions, with resets. The checksum keeps the view from being optimized away."""
    checksum, is_done = 0, True
    for step in range(step_count):
        bits = draw_bits(Bits(1), step)
        if is_done:
            reset_engine(engine, to_bounded_int(bits >> Bits(32), len(engine.layouts.poses)), bits)
        outcome = step_engine(engine, np.int64(to_bounded_int(bits, action_count)), bits)
        is_done = outcome != 0 or engine.agent[0].steps == engine.episode_limit
        update_view(engine)
        checksum += engine.view_tiles[step % 49]
    return checksum


def measure_rate(run_steps, steps):
    start_time = perf_counter()
    run_steps(steps)
    return steps / (perf_counter() - start_time)


def measure_task_rates(name):
    world = load_task(name)
    env, engine = (
        world.make_env().unwrapped,
        MiniGridEngine.from_maze(world, layouts.get_training_layouts(world)),
    )

    def run_minigrid(steps):
        env.reset(seed=0)
        for action in np.random.default_rng(0).integers(world.action_count, size=steps).tolist():
            if any(env.step(action)[2:4]):
                env.reset()

    run_random_steps(engine, world.action_count, 1)
    engine_rate = measure_rate(
        lambda steps: run_random_steps(engine, world.action_count, steps), 10**7
    )
    result = mazebench.train(world, "q-learning", steps=10**7, tolerance=0)
    return engine_rate, result.steps / result.seconds, measure_rate(run_minigrid, 20_000)


def create_flat_door_key_env():
    space = gymnasium.spaces.Box(0, 255, (147,), np.float32)
    return gymnasium.wrappers.TransformObservation(
        gymnasium.make(DOOR_KEY),
        lambda observation: observation["image"].ravel().astype(np.float32),
        space,
    )


def time_ppo(seed):
    """Return the seconds until PPO's mean return over its last 100 episodes reaches 0.9."""
    envs = VecNormalize(make_vec_env(create_flat_door_key_env, 8, seed=seed))
    model = PPO("MlpPolicy", envs, 2.5e-4, n_steps=128, batch_size=64, n_epochs=10, seed=seed)
    start_time, recent_returns = perf_counter(), [0]
    while np.mean(recent_returns) < 0.9 and model.num_timesteps < 300_000:
        model.learn(1024, reset_num_timesteps=False)
        recent_returns = [episode_info["r"] for episode_info in model.ep_info_buffer] or [0]
    return perf_counter() - start_time


def time_t_rex(seed, controls):
    """Return the seconds to train and evaluate T-REX, starting with empty layout caches."""
    demos = mazebench.demonstrate(DOOR_KEY, count=4, seed=seed)
    clear_task_caches()
    start_time = perf_counter()
    assert (
        mazebench.train(DOOR_KEY, "t-rex", demos=demos, seed=seed, controls=controls).mean_return
        > 0.9
    )
    return perf_counter() - start_time


ratios = []
print_header("million steps a second", "engine", "with Q-learning", "MiniGrid", "ratio")
for name in ("Empty-6x6", "DoorKey-6x6", "Dynamic-Obstacles-6x6", "DoorKey-16x16", "MultiRoom-N6"):
    engine_rate, training_rate, minigrid_rate = (
        np.median([measure_task_rates(name) for _ in range(3)], axis=0) / 1e6
    )
    print_row(
        name,
        f"{engine_rate:.1f}",
        f"{training_rate:.1f}",
        f"{minigrid_rate:.3f}",
        f"{engine_rate / minigrid_rate:.0f}",
    )
    ratios.append(engine_rate / minigrid_rate)
description = "the heading engine with its view against MiniGrid: the worst of five tasks"
record_target("heading engine", description, min(ratios), "×", at_least=150)

print()
torch.set_num_threads(1)
time_t_rex(0, "off")
print_header("DoorKey-6x6, five seeds", "median seconds", "range", "times faster")
timings = {
    "PPO to 0.9": [time_ppo(seed) for seed in range(5)],
    "T-REX": [time_t_rex(seed, "off") for seed in range(5)],
    "T-REX and its three controls": [time_t_rex(seed, "on") for seed in range(5)],
}
for name, durations in timings.items():
    speedup = median(timings["PPO to 0.9"]) / median(durations)
    print_row(
        name,
        f"{median(durations):.2f}",
        f"{min(durations):.2f} to {max(durations):.2f}",
        f"{speedup:.1f}",
    )
description = "T-REX and its controls on DoorKey-6x6, against PPO reaching 0.9"
record_target("T-REX on a task", description, speedup, "×", at_least=10)
