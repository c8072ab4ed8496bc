"""Time to evaluate a reward, and to compute the rewards consistent with a demonstration."""

from time import perf_counter

import numpy as np

from mazebench.evaluation.paths import find_shortest_paths
from mazebench.reward_analysis.discount import find_gamma_flips
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.potentials import create_distance_potential, measure_learning_speeds
from mazebench.reward_analysis.queries import find_best_pair, find_best_start
from mazebench.reward_analysis.ranges import iterate_ranges
from mazebench.reward_analysis.ranked_paths import rank_paths
from mazebench.reward_analysis.slices import find_region, find_thresholds
from mazebench.reward_analysis.verdicts import compute_verdict
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.rollout import rollout_policy
from mazebench.worlds.tiles import Tile
from tests.benchmarks.table import print_header, print_row
from tests.mazes import generate_maze

GAMMA = 0.9


def create_case(kind, side, slip=0.0):
    """Return a maze, a shortest path as evidence, a reward that explains it, and a random one."""
    maze = generate_maze(kind, side, side, seed=1)
    maze = maze.with_rules(maze.rules.replace_fields(slip=slip))
    grid = Grid.from_maze(maze)
    evidence = Evidence(maze, [rollout_policy(grid, 0, find_shortest_paths(grid).policy, 10**5)])
    step_cost_rewards = np.where(maze.tiles == Tile.GOAL, 1, -0.05)
    return maze, evidence, step_cost_rewards, np.random.default_rng(0).uniform(-1, 1, maze.shape)


def measure_milliseconds(function, *arguments, repeats=1):
    times = []
    for _ in range(repeats):
        start_time = perf_counter()
        function(*arguments)
        times.append(1000 * (perf_counter() - start_time))
    return f"{np.median(times):,.{1 if repeats > 1 else 0}f}"


def evaluate_reward(evidence, rewards, gamma):
    return compute_verdict(evidence, rewards, gamma), rank_paths(evidence, rewards, gamma)


def measure_analyses(maze, evidence, step_cost_rewards, random_rewards):
    cells = evidence.demonstrations[0].cells
    cell, goal = (
        divmod(int(cell_index), maze.shape[1]) for cell_index in (cells[len(cells) // 2], cells[-1])
    )
    return [
        measure_milliseconds(find_thresholds, evidence, step_cost_rewards, GAMMA, cell),
        measure_milliseconds(find_region, evidence, step_cost_rewards, GAMMA, (cell, goal)),
        measure_milliseconds(find_gamma_flips, evidence, step_cost_rewards),
        measure_milliseconds(
            find_best_start, maze, [step_cost_rewards, random_rewards, -random_rewards], GAMMA
        ),
        measure_milliseconds(
            find_best_pair, maze, [step_cost_rewards, random_rewards, -random_rewards], GAMMA
        ),
        measure_milliseconds(
            measure_learning_speeds,
            maze,
            step_cost_rewards,
            GAMMA,
            create_distance_potential(maze, GAMMA),
        ),
    ]


measure_analyses(*create_case("open", 5))  # JIT warm-up
MAZES = [("perfect", 30, 0), ("rooms", 30, 0), ("open", 30, 0), ("rooms", 30, 0.1)]

print_header("verdict and paths, ms", "step cost", "random", "random, γ 0.999")
for kind, side, slip in [*MAZES, ("perfect", 128, 0), ("open", 128, 0), ("open", 128, 0.1)]:
    _, evidence, step_cost_rewards, random_rewards = create_case(kind, side, slip)
    inputs = (step_cost_rewards, GAMMA), (random_rewards, GAMMA), (random_rewards, 0.999)
    times = (
        measure_milliseconds(evaluate_reward, evidence, *arguments, repeats=9 if side < 99 else 1)
        for arguments in inputs
    )
    print_row(f"{kind} {side}×{side}, slip {slip}", *times)

print()
print_header("ms", "thresholds", "region", "γ flips", "start", "pair", "Q-learning")
for kind, side, slip in [("rooms", 9, 0), *MAZES]:
    print_row(
        f"{kind} {side}×{side}, slip {slip}", *measure_analyses(*create_case(kind, side, slip))
    )

print()
print_header("ranges", "cells", "programs", "seconds")
for kind, side, slip in [("rooms", 9, 0), *MAZES[:3]]:
    evidence, start_time = create_case(kind, side, slip)[1], perf_counter()
    steps = list(iterate_ranges(evidence, GAMMA))
    cell_count = np.isfinite(steps[-1].low).sum()
    print_row(f"{kind} {side}×{side}", cell_count, len(steps), f"{perf_counter() - start_time:.1f}")
