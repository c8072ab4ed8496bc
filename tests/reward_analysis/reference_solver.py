"""Brute-force solvers independent of the package's, and small random test cases."""

from itertools import product

import numpy as np

from mazebench.reward_analysis.evidence import Evidence
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

OFFSETS = dict(zip("URDL", [(-1, 0), (0, 1), (1, 0), (0, -1)], strict=True))
TOLERANCE = 1e-9


class ReferenceWorld:
    def __init__(self, maze):
        self.maze, tiles, rules = maze, maze.tiles.ravel(), maze.rules
        self.is_terminal = np.isin(tiles, [Tile.GOAL, Tile.HOLE])
        self.free_cells = np.flatnonzero(~self.is_terminal & (tiles != Tile.WALL))
        self.start = int(np.argmax(tiles == Tile.START))
        self.transition_probs = np.zeros((len(tiles), 4, len(tiles)))
        for cell, action in product(self.free_cells, range(4)):
            slip_directions = (
                [(action + 1) % 4, (action + 3) % 4] if rules.slips == "sideways" else range(4)
            )
            self.transition_probs[cell, action, self.get_next_cell(cell, action)] += 1 - rules.slip
            for direction in slip_directions:
                self.transition_probs[cell, action, self.get_next_cell(cell, direction)] += (
                    rules.slip / len(slip_directions)
                )

    def get_next_cell(self, cell, action):
        rows, columns = self.maze.shape
        down, right = OFFSETS["URDL"[action]]
        row, column = cell // columns + down, cell % columns + right
        inside = 0 <= row < rows and 0 <= column < columns
        free = inside and self.maze.tiles[row, column] != Tile.WALL
        return int(row * columns + column if free else cell)

    def create_trajectory(self, letters, start=None):
        actions = ["URDL".index(letter) for letter in letters]
        cells = [self.start if start is None else start]
        for action in actions:
            cells.append(self.get_next_cell(cells[-1], action))
        return self._build_trajectory(actions, cells)

    def sample_trajectory(self, rng, allowed, start, steps):
        cells, actions = [start], []
        while len(actions) < steps and not self.is_terminal[cells[-1]]:
            actions.append(rng.choice(np.flatnonzero(allowed[cells[-1]])))
            cells.append(
                rng.choice(len(self.is_terminal), p=self.transition_probs[cells[-1], actions[-1]])
            )
        return self._build_trajectory(actions, cells)

    def _build_trajectory(self, actions, cells):
        outcome = EpisodeOutcome.GOAL if self.is_terminal[cells[-1]] else EpisodeOutcome.UNFINISHED
        return Trajectory(np.array(actions, np.uint8), np.array(cells, np.int32), outcome)

    def compute_q(self, rewards, gamma, expected_rewards=None):
        """Return Q by value iteration; `rewards` may have leading batch axes."""
        expected_rewards = (
            self.compute_expected_rewards(rewards) if expected_rewards is None else expected_rewards
        )
        q, discounted_probs = (
            expected_rewards,
            gamma * self.transition_probs.reshape(-1, len(self.is_terminal)).T,
        )
        for _ in range(int(np.log(1e-14) / np.log(gamma))):
            q = expected_rewards + (q.max(axis=-1) @ discounted_probs).reshape(
                expected_rewards.shape
            )
        return q

    def compute_expected_rewards(self, rewards):
        return np.einsum(
            "sat,...t->...sa", self.transition_probs, rewards.reshape(*rewards.shape[:-2], -1)
        )

    def get_optimal_actions(self, rewards, gamma):
        q = self.compute_q(rewards, gamma)
        return q >= q.max(axis=-1, keepdims=True) - TOLERANCE

    def is_consistent(self, evidence, rewards, gamma):
        best, explained = (
            self.get_optimal_actions(rewards, gamma),
            np.ones(rewards.shape[:-2], bool),
        )
        for demo in evidence.demonstrations:
            explained &= best[..., demo.cells[:-1], demo.actions].all(axis=-1)
        for better, worse, tie in evidence.preferences:
            return_gap = compute_return(better.cells, rewards, gamma) - compute_return(
                worse.cells, rewards, gamma
            )
            explained &= abs(return_gap) <= TOLERANCE if tie else return_gap >= -TOLERANCE
        return explained

    def list_simple_paths(self, path):
        if self.is_terminal[path[-1]]:
            return [path]
        next_cells = {self.get_next_cell(path[-1], action) for action in range(4)} - set(path)
        return [
            full_path for cell in next_cells for full_path in self.list_simple_paths((*path, cell))
        ]


def compute_return(cells, rewards, gamma):
    flat = rewards.reshape(*rewards.shape[:-2], -1)
    return sum(gamma**t * flat[..., cell] for t, cell in enumerate(cells) if t)


def sample_rewards(rng, maze):
    """Return random rewards; half of the tables use a few discrete values, to produce ties."""
    if rng.random() < 0.5:
        rewards = rng.choice([0, 0, 0, -0.1, -0.1, -0.5, 0.1], maze.shape)
    else:
        rewards = rng.uniform(-1, rng.choice([0, 0.3, 1]), maze.shape)
    return np.where(maze.tiles == Tile.GOAL, rng.choice([1, 1, 0.5, -0.5], maze.shape), rewards)


def create_random_case(seed, shapes=((2, 3), (3, 3), (3, 4), (1, 5), (4, 4))):
    """Return a world, evidence consistent with a random reward, that reward, γ and the RNG."""
    rng = np.random.default_rng(seed)
    shape = shapes[seed % len(shapes)]
    tiles = rng.choice([Tile.FLOOR] * 12 + [Tile.WALL] * 2 + [Tile.HOLE, Tile.GOAL], shape)
    tiles.flat[rng.permutation(tiles.size)[:2]] = Tile.START, Tile.GOAL
    slips = str(rng.choice(["anywhere", "sideways"]))
    rules = Rules(slip=float(rng.choice([0, 0, 0.2])), slips=slips)
    world = ReferenceWorld(Maze(tiles=tiles, rules=rules))
    rewards, gamma = sample_rewards(rng, world.maze), float(rng.choice([0.5, 0.8, 0.9]))
    best, starts = (
        world.get_optimal_actions(rewards, gamma),
        rng.choice(world.free_cells, rng.integers(1, 4)),
    )
    demos = [world.sample_trajectory(rng, best, start, rng.choice([2, 12, 12])) for start in starts]
    answers = []
    for _ in range(rng.choice([0, 0, 1, 2])):
        pair = [world.sample_trajectory(rng, best | True, world.start, 5) for _ in range(2)]
        worse, better = sorted(
            pair, key=lambda trajectory: compute_return(trajectory.cells, rewards, gamma)
        )
        return_gap = compute_return(better.cells, rewards, gamma) - compute_return(
            worse.cells, rewards, gamma
        )
        answers.append((better, worse, bool(return_gap < TOLERANCE)))
    return world, Evidence(world.maze, demos, answers), rewards, gamma, rng


def drop_last_evidence(world, evidence):
    return Evidence(world.maze, evidence.demonstrations[:-1], evidence.preferences[:-1])


def create_corridor(side):
    """Return a serpentine maze of `side` × `side` cells, and the moves that solve it."""
    tiles, letters = np.zeros((side, side), np.uint8), ""
    for index, row in enumerate(range(1, side - 1, 2)):
        tiles[row] = Tile.WALL
        tiles[row, 0 if index % 2 else -1] = Tile.FLOOR
        letters += "RL"[index % 2] * (side - 1) + "DD"
    tiles[0, 0], tiles[row + 1, 0 if index % 2 else -1] = Tile.START, Tile.GOAL
    return Maze(tiles=tiles), letters
