"""Figure 8.2 in plain Python, as a textbook implementation and as an optimized one.

Each returns the step count of every episode.
"""

import random

import numpy as np

ROWS, COLUMNS, START, GOAL = 6, 9, (2, 0), (0, 8)
WALLS = {(1, 2), (2, 2), (3, 2), (0, 7), (1, 7), (2, 7), (4, 5)}
MOVE_OFFSETS = (-1, 0), (0, 1), (1, 0), (0, -1)
ALPHA, GAMMA, EPSILON, EPISODES = 0.1, 0.95, 0.1, 50


def step(cell, action):
    row, column = cell[0] + MOVE_OFFSETS[action][0], cell[1] + MOVE_OFFSETS[action][1]
    is_free = 0 <= row < ROWS and 0 <= column < COLUMNS and (row, column) not in WALLS
    next_cell = (row, column) if is_free else cell
    return next_cell, float(next_cell == GOAL)


def run_textbook_dyna(planning_steps, seed):
    """The book's pseudocode: a NumPy table, a dictionary as the model, one step at a time."""
    rng, q = np.random.default_rng(seed), np.zeros((ROWS, COLUMNS, 4))
    model, lengths = {}, []

    def update_q_value(cell, action, next_cell, reward):
        q[cell][action] += ALPHA * (reward + GAMMA * np.max(q[next_cell]) - q[cell][action])

    for _ in range(EPISODES):
        cell, steps = START, 0
        while cell != GOAL:
            is_exploring = rng.random() < EPSILON
            action = rng.choice(4 if is_exploring else np.flatnonzero(q[cell] == np.max(q[cell])))
            model.setdefault(cell, {})[action] = outcome = step(cell, action)
            update_q_value(cell, action, *outcome)
            for _ in range(planning_steps):
                sampled_cell = list(model)[rng.choice(len(model))]
                sampled_action = list(model[sampled_cell])[rng.choice(len(model[sampled_cell]))]
                update_q_value(sampled_cell, sampled_action, *model[sampled_cell][sampled_action])
            cell, steps = outcome[0], steps + 1
        lengths.append(steps)
    return lengths


def run_optimized_dyna(planning_steps, seed):
    """The same algorithm with lists only and as few function calls as possible."""
    rng, cells = random.Random(seed), list(np.ndindex(ROWS, COLUMNS))
    q = {cell: [0.0] * 4 for cell in cells}
    moves = {cell: [step(cell, action) for action in range(4)] for cell in cells}
    known, model, lengths = set(), [], []
    for _ in range(EPISODES):
        cell, steps = START, 0
        while cell != GOAL:
            values = q[cell]
            min_value = -1 if rng.random() < EPSILON else max(values)
            action = rng.choice(
                [candidate for candidate in range(4) if values[candidate] >= min_value]
            )
            next_cell, reward = moves[cell][action]
            transition = values, action, q[next_cell], reward
            if (cell, action) not in known:
                known.add((cell, action))
                model.append(transition)
            for values, action, next_values, reward in (
                transition,
                *rng.choices(model, k=planning_steps),
            ):
                values[action] += ALPHA * (reward + GAMMA * max(next_values) - values[action])
            cell, steps = next_cell, steps + 1
        lengths.append(steps)
    return lengths
