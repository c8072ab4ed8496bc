"""Scripted models of human demonstrators in heading worlds, independent of the package's."""

from collections import deque
from typing import NamedTuple

import numpy as np

import mazebench
from mazebench import Demonstration
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.minigrid.view import FRONT_INDEX
from mazebench.worlds.tiles import KINDS, Tile
from tests.mazes import KINDS as MAZE_KINDS
from tests.mazes import create_maze, generate_maze

LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE, DONE = range(7)
DIRECTIONS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def load_task(name):
    return mazebench.load(f"MiniGrid-{name}-v0").maze


def find_first_action(tiles, cell, heading, targets, blocked):
    """Return the first action of a shortest path to face one of `targets`; None if facing one."""
    queue, visited = deque([(cell, heading, None)]), {(cell, heading)}
    while queue:
        (row, column), direction, first = queue.popleft()
        front = row + DIRECTIONS[direction][0], column + DIRECTIONS[direction][1]
        inside = 0 <= front[0] < len(tiles) and 0 <= front[1] < len(tiles[0])
        if inside and targets[front]:
            return first
        moves = [
            (LEFT, (row, column), (direction - 1) % 4),
            (RIGHT, (row, column), (direction + 1) % 4),
        ]
        if inside and not blocked[front]:
            moves.insert(0, (FORWARD, front, direction))
        for action, *pose in moves:
            if tuple(pose) not in visited:
                visited.add(tuple(pose))
                queue.append((*pose, action if first is None else first))
    return LEFT


def choose_action(runner, terminal_tile, avoided):
    """Return the next action towards a key, else a closed door, else `terminal_tile`."""
    tiles = runner.get_tiles()
    kinds = KINDS[tiles]
    blocked = ~np.isin(kinds, (Tile.FLOOR, Tile.OPEN_DOOR, Tile.BALL)) | avoided
    cell, heading = divmod(runner.cells[-1], tiles.shape[1]), runner.observation["direction"]
    locked = kinds == Tile.LOCKED_DOOR
    if locked.any() and Tile.KEY in kinds:
        targets, final_action = kinds == Tile.KEY, PICK_UP
    elif (closed := locked | (kinds == Tile.DOOR)).any():
        targets, final_action = closed, TOGGLE
    else:
        targets, final_action = (kinds == terminal_tile) & ~avoided, FORWARD
    move = find_first_action(tiles, cell, heading, targets, blocked)
    return final_action if move is None else move


def record_demonstration(
    world,
    seed,
    noise_level,
    *,
    terminal_tile=Tile.GOAL,
    avoided=False,
    risk_probability=0.0,
    max_steps=10**9,
):
    """Record an episode with bursts of random actions: pauses, wrong turns, bumps and no-ops."""
    runner, rng = EpisodeRunner(world, seed), np.random.default_rng(seed)
    avoided, noise_actions = np.broadcast_to(avoided, world.shape), []
    while not runner.is_done and len(runner.actions) < max_steps:
        if not noise_actions and rng.random() < noise_level:
            noise_actions = [int(rng.choice(7))] * rng.integers(1, 4)
        action = (
            noise_actions.pop() if noise_actions else choose_action(runner, terminal_tile, avoided)
        )
        ahead = KINDS[runner.view[FRONT_INDEX]]
        direction, (row, column) = (
            runner.observation["direction"],
            divmod(runner.cells[-1], world.shape[1]),
        )
        front = row + DIRECTIONS[direction][0], column + DIRECTIONS[direction][1]
        is_risky = ahead in (Tile.LAVA, Tile.BALL) or (
            ahead == Tile.WALL and world.action_count == 3
        )
        is_off_route = ahead != Tile.WALL and avoided[front]
        if ahead == Tile.GOAL and terminal_tile != Tile.GOAL:
            is_off_route = True
        if action == FORWARD and (is_off_route or (is_risky and ahead != terminal_tile)):
            action = (
                FORWARD
                if not is_off_route and rng.random() < risk_probability
                else int(rng.choice(2))
            )
        runner.step(action)
    return Demonstration(seed=seed, actions=runner.actions, source="scripted")


def record_session(world, count, seed):
    """Return `count` shuffled demonstrations, of which one takes no risks and never stops early.

    The others take risks, and stop early with probability 0.2.
    """
    rng = np.random.default_rng([seed, count])
    demos = []
    for index in range(count):
        max_steps = rng.integers(2, 12) if index and rng.random() < 0.2 else 10**9
        noise_level, risk_probability = rng.uniform(0.05, 0.35), 0.3 * bool(index)
        episode_seed = int(rng.integers(10**6))
        demos.append(
            record_demonstration(
                world,
                episode_seed,
                noise_level,
                risk_probability=risk_probability,
                max_steps=max_steps,
            )
        )
    return [demos[index] for index in rng.permutation(count)]


class PreferenceCase(NamedTuple):
    """Two behaviours in one world that only a ranking can choose between."""

    world: object
    behaviours: tuple[dict, dict]  # keyword arguments of `record_demonstration`
    classify_episode: object  # maps an episode to the index of its behaviour, or None

    def create_ranking(self, preferred, count_per_behaviour, seed, inverted_fraction=0.0):
        """Rank behaviour `preferred` first, then by length; invert `inverted_fraction` of pairs."""
        rng, ordered = np.random.default_rng([seed, count_per_behaviour]), []
        for behaviour in (self.behaviours[preferred], self.behaviours[1 - preferred]):
            demos = [
                record_demonstration(
                    self.world, int(rng.integers(10**6)), rng.uniform(0, 0.25), **behaviour
                )
                for _ in range(count_per_behaviour)
            ]
            ordered += sorted(demos, key=lambda demo: len(demo.actions))
        order = list(range(len(ordered)))
        for _ in range(round(inverted_fraction * len(order) * (len(order) - 1) / 2)):
            swap_index = rng.choice([n for n in range(len(order) - 1) if order[n] < order[n + 1]])
            order[swap_index], order[swap_index + 1] = order[swap_index + 1], order[swap_index]
        return [ordered[index].replace_rank(rank) for rank, index in enumerate(order, 1)]

    def is_followed(self, result, preferred):
        """Return whether `result` shows behaviour `preferred` in at least 9 of 10 episodes."""
        runner, observed = EpisodeRunner(self.world), []
        for seed in range(10):
            runner.reset(seed)
            while not runner.is_done:
                runner.step(result.act(runner.observation))
            observed.append(self.classify_episode(runner))
        return observed.count(preferred) >= 9


def _create_mask(world, *cells):
    mask = np.zeros(world.shape, bool)
    mask[cells] = True
    return mask


def create_two_goal_case(rows):
    return _create_goal_choice_case(create_maze(rows, moves="heading"))


def _create_goal_choice_case(world):
    goals = np.flatnonzero(world.tiles == Tile.GOAL).tolist()
    behaviours = tuple(
        {"avoided": _create_mask(world, *divmod(goal, world.shape[1]))} for goal in goals[::-1]
    )
    return PreferenceCase(
        world,
        behaviours,
        lambda runner: goals.index(runner.cells[-1]) if runner.cells[-1] in goals else None,
    )


def create_route_case(world, first, second):
    """Return a case whose behaviours each cross one of the masks and avoid the other."""

    def classify_episode(runner):
        steps = [mask.ravel()[np.unique(runner.cells)].sum() for mask in (first, second)]
        return int(np.argmax(steps)) if runner.outcome == "goal" and np.ptp(steps) else None

    return PreferenceCase(world, ({"avoided": second}, {"avoided": first}), classify_episode)


def create_lava_or_goal_case(world):
    return PreferenceCase(
        world,
        ({"terminal_tile": Tile.LAVA}, {}),
        lambda runner: {"lava": 0, "goal": 1}.get(runner.outcome),
    )


def create_preference_cases():
    ring = create_maze(
        "......... .#######. S#######G .#######. .#######. .........", moves="heading"
    )
    room = create_maze("....... ....... S..L..G ...L... ....... .......", moves="heading")
    cases = {
        "drawn: two goals": create_two_goal_case("G..#..... ...#.###. .S.....#. ...#...#G"),
        "drawn: a goal behind a door": create_two_goal_case("K.#..G ..X... S.#... ..#### ..G..."),
        "drawn: round a ring": create_route_case(
            ring, _create_mask(ring, 0), _create_mask(ring, 5)
        ),
        "drawn: round lava": create_route_case(
            room, _create_mask(room, slice(2), 3), _create_mask(room, slice(4, 6), 3)
        ),
        "drawn: lava or goal": create_lava_or_goal_case(
            create_maze("S..G.... ........ .......L", moves="heading")
        ),
    }
    for name in ("Empty-6x6", "Empty-8x8"):
        rows, columns = np.indices((world := load_task(name)).shape)
        cases[f"{name}: which corner"] = create_route_case(
            world, columns > rows + 1, rows > columns + 1
        )
    world = load_task("DistShift1")
    near, far = _create_mask(world, 3, slice(3, 6)), _create_mask(world, slice(4, 6), slice(3, 6))
    cases["DistShift1: by the lava or wide"] = create_route_case(world, near, far)
    for name in ("LavaGapS7", "LavaCrossingS9N1"):
        cases[f"{name}: lava or goal"] = create_lava_or_goal_case(load_task(name))
    return cases


def create_random_preference_case(kind, seed):
    """Return a case on a random maze; `kind` is "two goals", "lava or goal" or "round a ring"."""
    rng = np.random.default_rng(seed)
    rows, columns = map(int, rng.integers(5, 16, 2))
    if kind == "round a ring":
        tiles = np.pad(np.ones((rows - 2, columns - 2), np.uint8), 1)
        tiles[rng.integers(1, rows - 1), 0] = Tile.START
        tiles[rng.integers(1, rows - 1), -1] = Tile.GOAL
        world = create_maze("SG", moves="heading").replace_fields(tiles=tiles)
        return create_route_case(world, _create_mask(world, 0), _create_mask(world, rows - 1))
    base = generate_maze(MAZE_KINDS[seed % 5], rows, columns, seed)
    for cell in rng.permutation(np.flatnonzero(base.tiles == Tile.FLOOR)):
        tiles = base.tiles.copy()
        tiles.flat[cell] = Tile.GOAL if kind == "two goals" else Tile.LAVA
        world = create_maze("SG", moves="heading").replace_fields(tiles=tiles)
        case = (
            _create_goal_choice_case(world)
            if kind == "two goals"
            else create_lava_or_goal_case(world)
        )
        runner, observed = EpisodeRunner(world), []
        for behaviour in case.behaviours:
            runner.replay_actions(0, record_demonstration(world, 0, 0, **behaviour).actions)
            observed.append(case.classify_episode(runner))
        if observed == [0, 1]:
            return case
    return create_random_preference_case(kind, seed + 10**6)
