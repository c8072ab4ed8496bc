"""Maximum entropy against irl-maxent's causal method: CPU time to the same fit, on 16×16.

The world is irl-maxent's example, enlarged: open, 20% slip, corner to corner, 200 episodes, one
feature per cell. This module evaluates the soft-optimal policies of both implementations.
"""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from scipy.special import logsumexp, softmax

import mazebench
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.tabular_mdp import TabularMDP
from tests.benchmarks.table import print_header, print_row, record_target, skip_benchmark
from tests.mazes import create_maze

if os.name != "posix":
    skip_benchmark("the timer of irl-maxent's runs needs Unix")

SIDE, PEER_TIMEOUT_SECONDS = 16, 150  # the timeout is in CPU seconds
STATE_COUNT, GOAL = SIDE**2, SIDE**2 - 1
TILES = "S" + "." * (STATE_COUNT - 2) + "G"
WORLD = create_maze(
    " ".join(TILES[offset : offset + SIDE] for offset in range(0, STATE_COUNT, SIDE)), slip=0.2
)
MDP, DEMONSTRATIONS = TabularMDP.from_maze(WORLD), mazebench.demonstrate(WORLD, count=200)
UNIFORM_LOG_LIKELIHOOD = np.log(1 / 4)


def replay_transitions(demonstration):
    """Return one (cell, action, next cell) row for each step of `demonstration`."""
    runner = EpisodeRunner(WORLD)
    runner.replay_actions(demonstration.seed, demonstration.actions)
    return np.column_stack([runner.cells[:-1], runner.actions, runner.cells[1:]])


def build_dense_transitions():
    """Return transition probabilities in irl-maxent's layout: [cell, next cell, action]."""
    table, (cells, actions, _) = (
        np.zeros((STATE_COUNT, STATE_COUNT, 4)),
        np.indices(MDP.next_states.shape),
    )
    np.add.at(table, (cells, MDP.next_states, actions), MDP.transition_probs)
    return table


EPISODES = [replay_transitions(demonstration) for demonstration in DEMONSTRATIONS]
STEPS, LENGTHS, TRANSITIONS = (
    np.vstack(EPISODES),
    list(map(len, EPISODES)),
    build_dense_transitions(),
)
HORIZON = max(LENGTHS)  # mazebench's default
GAMMA = 1 - 1 / HORIZON
EXAMPLE_OPTIONS = {
    "optimizer": "ExpSga",
    "rate": 0.2,
    "start": 1,
    "discount": 0.7,
    "cap": PEER_TIMEOUT_SECONDS,
}
PEER_OPTIONS = {
    "its example with our discount": EXAMPLE_OPTIONS
    | {"discount": GAMMA, "cap": 20},  # its second iteration is best
    # The best of twelve configurations tried on these episodes. mazebench's settings are not tuned.
    "tuned": EXAMPLE_OPTIONS | {"optimizer": "Sga", "rate": 2, "start": -2, "discount": GAMMA},
}


def compute_log_likelihood(policy):
    """Return the mean log likelihood of the demonstrated actions under `policy`.

    This is close to the objective that mazebench maximizes.
    """
    return np.log(policy[STEPS[:, 0], STEPS[:, 1]]).mean()


def compute_visitation_error(policy):
    """Return the relative L1 error of the expected non-goal visit counts under `policy`.

    This is the quantity that irl-maxent minimizes.
    """
    state_transitions = np.einsum("sta,sa->ts", TRANSITIONS, policy)[:GOAL, :GOAL]
    expected = np.linalg.solve(np.eye(GOAL) - state_transitions, np.eye(GOAL)[0])
    demonstrated = np.bincount(STEPS[:, 0], minlength=GOAL) / len(DEMONSTRATIONS)
    return np.abs(expected - demonstrated).sum() / demonstrated.sum()


def compute_soft_policy(reward):
    """Return the soft-optimal policy for `reward`, with an absorbing goal.

    The goal's reward includes log 4, so this is the textbook log-sum-exp backup.
    """
    values, change = np.zeros(STATE_COUNT), np.inf
    while change > 1e-7:
        q = ((reward + GAMMA * values)[MDP.next_states] * MDP.transition_probs).sum(axis=2)
        new_values = np.where(MDP.is_terminal, reward / (1 - GAMMA), logsumexp(q, axis=1))
        values, change = new_values, np.abs(new_values - values).max()
    return softmax(q, axis=1)


def train_max_entropy(**settings):
    settings |= {"features": "cells", "horizon": HORIZON}
    return mazebench.train(WORLD, "max-entropy", demos=DEMONSTRATIONS, **settings)


@cache
def measure_training_seconds(iterations):
    """Return the median CPU time to train for `iterations`, including replay and evaluation."""
    seconds = []
    for _ in range(15):
        start_time = process_time()
        train_max_entropy(iterations=iterations)
        seconds.append(process_time() - start_time)
    return median(seconds)


def run_peer():
    with TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "in.npz"), Path(directory, "out.npz")
        install = [sys.executable, "-m", "pip", "install", "-qq", "--no-deps"]
        install += ["--target", directory, "irl-maxent==0.1.0"]
        subprocess.run(install, check=True)
        np.savez(input_path, transitions=TRANSITIONS, terminal=[GOAL], steps=STEPS, lengths=LENGTHS)
        script = Path(__file__).with_name("max_entropy_peer.py")
        command = [sys.executable, "-P", script, input_path, output_path]
        single_thread_env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        single_thread_env["PYTHONPATH"] = directory
        for name, options in PEER_OPTIONS.items():
            subprocess.run([*command, json.dumps(options)], env=single_thread_env, check=True)
            with np.load(output_path) as run:
                yield name, dict(run)


def compute_fit_metrics(policies):
    return np.array(
        [(compute_log_likelihood(policy), compute_visitation_error(policy)) for policy in policies]
    )


def compare_time_to_level(name, level, reached, peer_reached, peer_times):
    """Print both times to reach `level` and return their ratio.

    `reached` and `peer_reached` mark the iterations that are at the level.
    """
    duration, peer_duration = (
        measure_training_seconds(int(reached.argmax()) + 1),
        peer_times[peer_reached.argmax()],
    )
    print_row(
        name, level, f"{duration:.3f}", f"{peer_duration:.2f}", f"{peer_duration / duration:,.0f}×"
    )
    return peer_duration / duration


iteration_count = train_max_entropy().steps
fits = compute_fit_metrics(
    compute_soft_policy(train_max_entropy(iterations=index + 1).reward.ravel())
    for index in range(iteration_count)
)
runs = {name: run | {"fits": compute_fit_metrics(run["policies"])} for name, run in run_peer()}

print_header("whole run", "iterations", "CPU seconds", "log likelihood", "visit error")
print_row(
    "a random policy",
    "",
    "",
    f"{UNIFORM_LOG_LIKELIHOOD:.4f}",
    f"{compute_visitation_error(np.full((STATE_COUNT, 4), 0.25)):.4f}",
)
print_row(
    "ours",
    iteration_count,
    f"{measure_training_seconds(iteration_count):.3f}",
    *(f"{value:.4f}" for value in fits[-1]),
)
for name, run in runs.items():
    seconds = f"{run['total']:.0f}" + ("" if run["converged"] else " (stopped)")
    print_row(
        f"irl-maxent, {name}",
        len(run["fits"]),
        seconds,
        *(f"{value:.4f}" for value in run["fits"][-1]),
    )

print("\nA level is the best that both reach, or a share of the way to that from random.\n")
print_header("irl-maxent", "CPU seconds to first reach", "ours", "theirs", "ratio")
ratios = {}  # keyed by target log likelihood
for name, run in runs.items():
    peer_fits, seconds = run["fits"], run["seconds"]
    best_log_likelihood = min(fits[:, 0].max(), peer_fits[:, 0].max())
    for fraction in (0.9, 0.99, 1):
        level = best_log_likelihood - (1 - fraction) * (
            best_log_likelihood - UNIFORM_LOG_LIKELIHOOD
        )
        label = f"log likelihood {level:.4f} ({fraction:.0%})"
        ratios[level] = compare_time_to_level(
            name, label, fits[:, 0] >= level, peer_fits[:, 0] >= level, seconds
        )
    level = max(fits[:, 1].min(), peer_fits[:, 1].min())
    compare_time_to_level(
        name, f"visit error {level:.3f}", fits[:, 1] <= level, peer_fits[:, 1] <= level, seconds
    )

description = "maximum entropy against irl-maxent on 16×16"
record_target(
    "maximum entropy", f"{description}, to its best fit", ratios[max(ratios)], "×", at_least=200
)
record_target(
    "maximum entropy", f"{description}, to rougher fits: the worst", min(ratios.values()), "×"
)
