import numpy as np
import pytest

import mazebench
from mazebench import Demonstration, InputError
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.demonstrations.ranks import apply_rank_changes, rank_demonstrations
from tests.mazes import create_maze

FIELD = create_maze("S~G ...", step_reward=-0.01)
THROUGH_MUD, AROUND_MUD, SLOW, UNFINISHED = (
    Demonstration(actions=actions) for actions in ((1, 1), (2, 1, 1, 0), (0, 2, 1, 1, 0), (3,))
)


def get_ranking(world, demonstrations):
    return [(entry.index, entry.rank) for entry in rank_demonstrations(world, demonstrations)]


def test_the_automatic_ranking_is_by_return_with_ties():
    assert get_ranking(FIELD, [UNFINISHED, THROUGH_MUD, AROUND_MUD, SLOW, AROUND_MUD]) == [
        (2, 1),
        (4, 1),
        (3, 2),
        (1, 3),
        (0, 4),
    ]


def test_equal_returns_are_ranked_by_fewer_actions():
    assert get_ranking(create_maze("S.G ..."), [AROUND_MUD, THROUGH_MUD]) == [(1, 1), (0, 2)]


def test_given_ranks_overrule_the_return():
    assert get_ranking(FIELD, [AROUND_MUD.replace_rank(7), UNFINISHED.replace_rank(3)]) == [
        (1, 1),
        (0, 2),
    ]


def test_new_demonstration_ranks_above_first_with_lower_return():
    assert get_ranking(FIELD, [AROUND_MUD.replace_rank(1), UNFINISHED.replace_rank(2), SLOW]) == [
        (0, 1),
        (2, 2),
        (1, 3),
    ]


def test_integer_rank_ties_and_fractional_rank_inserts_between():
    entries = rank_demonstrations(FIELD, [AROUND_MUD, SLOW, THROUGH_MUD])
    assert [demo.rank for demo in apply_rank_changes(entries, {entries[2]: 1})] == [1, 2, 1]
    assert [demo.rank for demo in apply_rank_changes(entries, {entries[2]: 1.5})] == [1, 3, 2]


def test_only_edit_on_its_path_makes_demonstration_stale():
    recorded = mazebench.demonstrate(create_maze("S..G ...."), count=1, skill=1)
    for rows, replays in {
        "S..G ####": True,
        "S..G. .....": True,
        "S#.G ....": False,
        "S... ...G": False,
        "S.G. ....": False,
        "S..H G...": False,
        "...G ....": False,
    }.items():
        assert bool(rank_demonstrations(create_maze(rows), recorded)[0].episode) == replays, rows


def test_stale_demonstration_error_names_its_number():
    with pytest.raises(InputError, match=r"1 of 2 demonstrations \(number 2\)"):
        DemonstrationDataset.from_demonstrations(
            FIELD, [AROUND_MUD, Demonstration(actions=(1, 1, 1))]
        )


def test_the_scripted_demonstrator_does_better_with_more_skill():
    world = mazebench.load("muddy-field").maze
    demo_sets = [mazebench.demonstrate(world, count=30, skill=skill) for skill in (0.2, 0.6, 1)]
    returns = [
        np.mean([entry.total_reward for entry in rank_demonstrations(world, demos)])
        for demos in demo_sets
    ]
    assert returns[0] < returns[1] < returns[2]
    assert returns[2] == pytest.approx(mazebench.solve(world).optimal_return)
    assert {demo.source for demo in demo_sets[0]} == {"scripted"}


def test_scripted_demonstrations_replay_under_slip_and_with_several_starts():
    for name in ("icy-bridge", "four-corners"):
        demos = mazebench.demonstrate(name, count=20)
        assert all(entry.episode for entry in rank_demonstrations(mazebench.load(name).maze, demos))


def test_each_unranked_demonstration_ranks_above_first_with_lower_return():
    rng = np.random.default_rng(0)
    demos = mazebench.demonstrate(FIELD, count=60)
    ranks = [int(value) if value > 0 else None for value in rng.integers(-9, 10, len(demos))]
    entries = rank_demonstrations(
        FIELD, [demo.replace_rank(r) for demo, r in zip(demos, ranks, strict=True)]
    )
    ranked_entries = sorted((e for e in entries if ranks[e.index]), key=lambda e: ranks[e.index])
    for entry in (other for other in entries if not ranks[other.index]):
        first_worse_rank = next(
            (ranks[other.index] for other in ranked_entries if entry.sort_key < other.sort_key),
            np.inf,
        )
        assert all(
            (entry.rank < other.rank) == (ranks[other.index] >= first_worse_rank)
            for other in ranked_entries
        )
