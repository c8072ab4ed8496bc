import numpy as np
import pytest
import torch

import mazebench
from mazebench import Demonstration, InputError
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze, create_shortcut_maze
from tests.rankings import (
    create_muddy_case,
    create_two_goal_demos,
    demonstrate_path_to,
    rank_in_order,
    train_and_get_final_cell,
)


def test_matches_or_beats_best_demonstration_on_muddy_mazes():
    gains = []
    for seed in range(20):
        world, demonstrations = create_muddy_case(seed)
        result = mazebench.train(world, "t-rex", demos=demonstrations, seed=seed, controls="off")
        gains.append(result.mean_return - result.snapshot.measures["best_demonstration_return"])
    assert np.mean(np.array(gains) > -1e-9) >= 0.9
    assert max(gains) > 0


@pytest.mark.parametrize("seed", range(5))
def test_policy_reaches_preferred_goal(seed):
    world, demos = create_two_goal_demos(seed)
    (near, to_near), (far, to_far) = demos.items()
    assert train_and_get_final_cell(world, to_far + to_near) == far
    assert train_and_get_final_cell(world, (to_far + to_near)[::-1]) == near
    assert train_and_get_final_cell(world, to_near + to_far) == near
    assert train_and_get_final_cell(world, (to_near + to_far)[::-1]) == far


@pytest.mark.parametrize("row", [0, 6])
def test_policy_takes_preferred_route(row):
    ring = create_maze("........ .######. S######G .######. .######. .######. ........")
    demos = []
    for blocked_row in (6 - row, row):
        costs = np.ones(ring.shape)
        costs[blocked_row] = 1000
        demos += [
            demonstrate_path_to(ring, 23, seed, 0.1 * seed, costs.ravel())[0] for seed in range(3)
        ]
    path = mazebench.train(ring, "t-rex", demos=rank_in_order(demos)).snapshot.paths[0]
    assert 8 * row + 3 in path


def test_learner_does_not_use_true_reward():
    world, demonstrations = create_muddy_case(0)
    other = world.replace_fields(rules=Rules(step_reward=3, goal_reward=-50, mud_reward=7))
    first, second = (
        mazebench.train(w, "t-rex", demos=rank_in_order(demonstrations)) for w in (world, other)
    )
    rewards = (result.snapshot.layers["Learned reward"] for result in (first, second))
    assert np.array_equal(*rewards, equal_nan=True)
    assert (first.steps, first.q.tolist()) == (second.steps, second.q.tolist())
    assert first.mean_return != second.mean_return


def test_mud_cost_follows_ranking():
    world = create_maze("S~~~G .....")
    through, beside = Demonstration(actions=(1, 1, 1, 1)), Demonstration(actions=(2, 1, 1, 1, 1, 0))
    for ranking, length in (([beside, through], 6), ([through, beside], 4)):
        assert mazebench.train(world, "t-rex", demos=rank_in_order(ranking)).path_length == length


def test_policy_neither_enters_hole_nor_loops():
    world = create_maze("HS........G ...........")
    failed = Demonstration(actions=(2, 1, 1, 3, 3, 3, 0))
    successful = [demonstrate_path_to(world, 10, seed, 0.2)[0] for seed in (1, 2)]
    for demonstrations in (successful, [*successful, failed]):
        result = mazebench.train(world, "t-rex", demos=demonstrations)
        assert (result.success_rate, result.path_length) == (1, 9)


def test_notes_report_unfittable_ranking_and_missing_terminal_state():
    world, demo = create_maze("S..G"), Demonstration(actions=(1,))
    notes = mazebench.train(world, "t-rex", demos=rank_in_order([demo, demo])).snapshot.notes
    assert "nothing to learn from" in notes[0]
    assert "No demonstration reaches" in notes[1]
    assert "only 0% of ranked pairs" in notes[2]


def test_learned_reward_transfers_to_edited_maze():
    world = mazebench.load("muddy-field").maze
    run = mazebench.start(world, "t-rex", demos=mazebench.demonstrate(world))
    tiles = world.tiles.copy()
    blocked = run.finish().snapshot.paths[0][8]
    tiles.flat[blocked] = Tile.WALL
    run.change(world.with_tiles(tiles))
    after = run.finish()
    assert after.success_rate == 1
    assert blocked not in after.snapshot.paths[0]


def test_torch_thread_count_and_rng_state_are_unchanged():
    before = torch.get_num_threads(), torch.random.get_rng_state().tolist()
    mazebench.train("muddy-field", demos=mazebench.demonstrate("muddy-field"), fit_steps=3)
    assert (torch.get_num_threads(), torch.random.get_rng_state().tolist()) == before


def test_single_demonstration_is_rejected():
    with pytest.raises(InputError, match="at least 2 demonstrations"):
        mazebench.train(create_maze("SG"), "t-rex", demos=[Demonstration(actions=(1,))])


def test_hole_ranked_last_is_not_targeted_as_only_demonstrated_terminal():
    demos = [Demonstration(actions=actions) for actions in ((1, 1, 1, 1), (1, 1), (2, 2))]
    result = mazebench.train(
        create_maze("S....G ...... H....."), "t-rex", demos=rank_in_order(demos)
    )
    assert result.success_rate == 1


def test_hole_ranked_first_is_targeted():
    demos = [Demonstration(actions=actions) for actions in ((3, 3, 3), (1,))]
    assert train_and_get_final_cell(create_maze("H..SG"), demos) == 0


def test_policy_takes_shortcut_that_opens_later():
    world = create_shortcut_maze(7, 9, step=5000)
    result = mazebench.train(world, "t-rex", demos=mazebench.demonstrate(world))
    assert (result.converged, result.path_length) == (True, result.shortest_path)
