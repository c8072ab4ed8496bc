import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mazebench
from mazebench import Demonstration, InputError
from mazebench.algorithms.imitation.classic_settings import ClassicSettings
from mazebench.algorithms.imitation.heading_mdp import HeadingMDP
from mazebench.demonstrations.grade_sampler import generate_graded_demonstrations
from mazebench.policies.heading_policy import ObservationBatch
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.observation_hash import MAP_STATE, hash_observations
from mazebench.worlds.minigrid.reachable_states import ReachableStates
from mazebench.worlds.minigrid.view import FRONT_INDEX, Action
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import KINDS, Tile
from tests import classic, classic_heading
from tests.classic_heading import paint_cells
from tests.mazes import create_maze, heading_mazes
from tests.scripted_demonstrators import load_task

CLASSIC_METHODS = [name for name in classic.METHODS if name != "T-REX"]
REWARD_METHODS = [name for name in CLASSIC_METHODS if "cloning" not in name]
LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE, DONE = Action


def create_heading_maze(rows, **rules):
    return create_maze(rows, moves="heading", **rules)


LOCKED = create_heading_maze("S..#... .L.X.L. K..#..G")
# The key lies behind a plain door, which is passed twice. The red key opens the second lock.
RED = Tile.KEY.get_code("red"), Tile.LOCKED_DOOR.get_code("red")
TWO_KEYS = paint_cells(create_heading_maze("KD.S#.K#. ##..X..XG ##..#..#."), [6, 16], RED)


def start_method(method, world, demos=None, **settings):
    algorithm, method_settings = classic.METHODS[method]
    demos = demos or generate_graded_demonstrations(world, "good", 5, 0)
    return mazebench.start(world, algorithm, demos=demos, **method_settings | settings)


DOORWAY_BESIDE_KEY = Maze(
    tiles=np.array([[2, 3, 0, 0], [0] * 4, [0, 0, Tile.DOOR, 0], [Tile.KEY, 0] * 2, [0] * 4]),
    rules=Rules(moves="heading", facing="up"),
)


@settings(max_examples=60)
@given(heading_mazes(balls=False), st.integers(0, 1000))
@example(DOORWAY_BESIDE_KEY, 440)
def test_model_transitions_match_minigrid(world, seed):
    world = world.with_rules(world.rules.replace_fields(senses="map"))
    actions, rng, runner = tuple(Action), np.random.default_rng(seed), EpisodeRunner(world)
    drop_cells = np.flatnonzero(world.tiles == Tile.FLOOR)[:2].tolist()
    states, model, _ = ReachableStates.from_maze(world, actions, drop_cells, 100_000)
    state = 0
    while not runner.is_done:
        observations = ObservationBatch.from_observation(runner.observation, world)
        if KINDS[states[state]["ahead"]] == Tile.DOOR != KINDS[runner.view[FRONT_INDEX]]:
            # the state omits whether a plain door is open
            state = model.next_states[state, TOGGLE, 0]
        assert (
            states[state]["glimpse"]
            == hash_observations(np.array([MAP_STATE]), *observations[:-1])[0, 0]
        )
        action = int(rng.choice(actions, p=np.array([2, 1, 4, 2, 1, 2, 1]) / 13))
        closes_door = action == TOGGLE and KINDS[runner.view[FRONT_INDEX]] == Tile.OPEN_DOOR
        if closes_door or (action == DROP and model.next_states[state, DROP, 0] == state):
            continue
        runner.step(action)
        state = model.next_states[state, action, 0]
        assert model.is_terminal[state] == runner.outcome.terminated
        assert states[state]["cell"] == runner.cells[-1] or runner.outcome == "collision"


@pytest.mark.parametrize("near_goal", [False, True])
def test_every_agent_reaches_demonstrated_goal_from_five_demonstrations(near_goal):
    for seed in range(3):
        case = classic_heading.create_case(seed, 10, near_goal)
        assert [
            method
            for method in CLASSIC_METHODS
            if not classic_heading.evaluate_method(method, *case)[0]
        ] == []


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_agent_swaps_keys_and_passes_door_twice(method):
    result = start_method(method, TWO_KEYS).finish()
    assert result.path_length <= 1.5 * result.shortest_path
    assert result.snapshot.curves["True return"].y.max() >= result.mean_return - 1e-9


@pytest.mark.parametrize("features", ClassicSettings.get_choices("features"))
@pytest.mark.parametrize("method", REWARD_METHODS)
def test_policy_reaches_goal_from_new_starts(method, features):
    run = start_method(method, LOCKED, features=features)
    assert run.finish().reward.shape == LOCKED.shape
    run.change(create_heading_maze("SSS#SSS SLSXSLS KSS#SSG"))
    assert run.finish().success_rate == 1


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_demonstrated_detour_is_followed(method):
    demos = [
        Demonstration(actions=(RIGHT, *[FORWARD] * 2, LEFT, *[FORWARD] * 7, LEFT, FORWARD, FORWARD))
    ]
    assert (
        start_method(method, create_heading_maze("S......G .######. ........"), demos)
        .finish()
        .path_length
        == 14
    )


def test_no_op_actions_are_removed():
    world = create_heading_maze("SK#. .DXG")
    plain = PICK_UP, FORWARD, RIGHT, TOGGLE, FORWARD, LEFT, TOGGLE, FORWARD, FORWARD
    idle = DONE, FORWARD, PICK_UP, DROP, PICK_UP, FORWARD, FORWARD, DROP, RIGHT, *[TOGGLE] * 3
    ground, episodes = HeadingMDP(world, world.useful_actions, []), []
    for actions in (plain, (*idle, *plain[4:])):
        (runner := EpisodeRunner(world)).replay_actions(0, actions)
        episodes.append(ground.encode_trajectory(runner.get_trajectory()))
        assert tuple(world.useful_actions[index] for index in episodes[-1].actions) == plain
        assert ground.model.is_terminal[episodes[-1].cells[-1]]
    with pytest.raises(InputError, match="no action of the demonstrations does anything"):
        start_method("cloning", world, [Demonstration(actions=(DONE, FORWARD))])


@pytest.mark.parametrize("method", REWARD_METHODS)
def test_one_collision_does_not_reward_walls_or_lava(method):
    good = Demonstration(actions=(FORWARD,) * 3 + (RIGHT, FORWARD))
    crashes = [Demonstration(actions=(turn, FORWARD)) for turn in (LEFT, RIGHT)]
    world = create_heading_maze("S... L..G", walls="collide")
    assert start_method(method, world, [good] * 5 + crashes).finish().path_length == 5


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_edit_replans_on_reward_and_keeps_cloned_policy(method):
    before = (run := start_method(method, LOCKED)).finish().path_length
    run.change(create_heading_maze("S..#..# .L.X.L. K..#..G"))
    assert run.finish().path_length == before
    run.change(create_heading_maze("S...... .L.#.L. ...#G.."))
    assert run.finish().path_length or "cloning" in method
    run.change(create_heading_maze("S..#O.. .L.X.L. K..#..G"))
    run.finish()


def test_edit_over_state_limit_produces_note(monkeypatch):
    run = start_method("maximum entropy", LOCKED)
    monkeypatch.setattr("mazebench.algorithms.imitation.heading_mdp.MAX_STATES", 20)
    run.change(paint_cells(LOCKED, 1, Tile.WALL))
    assert "left out" in run.finish().snapshot.notes[0]


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_the_true_reward_is_not_read(method):
    demos, longer_limit = (
        generate_graded_demonstrations(LOCKED, "good", 5, 0),
        create_heading_maze("S..#... .L.X.L. K..#..G", episode_limit=900),
    )
    actual, reference = (
        start_method(method, world, demos).finish().snapshot for world in (LOCKED, longer_limit)
    )
    assert actual.policy == reference.policy


@pytest.mark.parametrize(
    ("world", "why"),
    [
        (load_task("Empty-6x6"), "needs one layout"),
        (create_heading_maze("S.G", senses="view"), "senses the map"),
        (create_heading_maze("SO. ..G"), "balls"),
        (
            paint_cells(
                Maze.create_blank(128, 128).with_rules(Rules(moves="heading")), 0, Tile.KEY
            ),
            "up to 100,000 states, and this maze may have 131,072",
        ),
    ],
)
def test_unsupported_world_error_suggests_alternative(world, why):
    with pytest.raises(InputError, match=f"{why}.*t-rex"):
        mazebench.start(world, "max-entropy", demos=[Demonstration(actions=(0,))])


def test_clone_solves_demonstrated_layouts_and_fails_on_some_others():
    demos = mazebench.demonstrate("MiniGrid-DoorKey-6x6-v0", count=4, skill=1)
    result = mazebench.train("MiniGrid-DoorKey-6x6-v0", "cloning", demos=demos)
    measures = result.snapshot.measures
    assert measures["return_on_their_layouts"] == pytest.approx(
        measures["mean_demonstration_return"]
    )
    assert 0 < result.success_rate < 0.9
