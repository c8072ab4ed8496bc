import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mazebench
from mazebench import Demonstration, InputError
from mazebench.cli.main import run
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.io.demonstration_jsonl import write_demonstrations
from mazebench.training.maze_variants import add_wall, move_starts
from mazebench.worlds.tiles import Tile
from tests.mazes import KINDS, create_maze, generate_maze

FIELD = create_maze("......... S.......G .........", step_reward=-0.01)
DEMOS = [Demonstration(actions=(1,) * 8), Demonstration(actions=(0, *(1,) * 8, 2))]


def get_summaries(comparison):
    return {
        method_result.result.recipe.algorithm: method_result.summary()
        for method_result in comparison.sides
    }


def test_a_reward_beats_a_clone_from_new_starts_and_after_the_edit():
    comparison = mazebench.side_by_side(FIELD, demos=DEMOS)
    summaries, clone = get_summaries(comparison), get_summaries(comparison)["cloning"]
    assert (comparison.edited.tiles == Tile.WALL).any()
    assert len(summaries) == 6
    assert (clone["success_rate"], clone["edited_success_rate"]) == (1, 0)
    for name in summaries.keys() - {"cloning"}:
        assert (
            summaries[name]["edited_success_rate"]
            == summaries[name]["new_starts_success_rate"]
            == 1
        )
    alone = mazebench.train(FIELD, "max-entropy", demos=DEMOS)
    assert summaries["max-entropy"]["mean_return"] == alone.mean_return


def test_agreement_is_fraction_of_demonstrated_actions():
    comparison = mazebench.side_by_side(
        create_maze("S.G"), demos=[Demonstration(actions=(1, 1)), Demonstration(actions=(0, 1, 1))]
    )
    assert {method_result.agreement for method_result in comparison.sides} == {4 / 5}
    assert comparison.edited is None


def test_command_matches_api_and_lists_skipped_methods(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("S...G\n.....")
    (tmp_path / "b.txt").write_text("S.#.G\n.....")
    write_demonstrations(demos := [Demonstration(actions=(1,) * 4)], tmp_path / "d.jsonl")
    files = [str(tmp_path / name) for name in ("a.txt", "d.jsonl", "b.txt")]
    command = ["side-by-side", files[0], "--demos", files[1], "--edited", files[2]]
    assert run([*command, "--set", "features=cells", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    comparison = mazebench.side_by_side(files[0], demos=demos, edited=files[2], features="cells")
    assert printed["rows"] == list(get_summaries(comparison).values())
    assert "at least 2" in printed["left_out"]["t-rex"]
    assert run(command) == 0
    assert "Edited" in capsys.readouterr().out


def test_invalid_comparison_is_rejected():
    for options, message in (
        ({"demos": []}, "takes demonstrations"),
        ({"demos": DEMOS, "edited": create_maze("SG")}, "size"),
        ({"demos": DEMOS, "featurs": "cells"}, 'did you mean "features"'),
    ):
        with pytest.raises(InputError, match=message):
            mazebench.side_by_side(FIELD, **options)


@settings(max_examples=25, deadline=None)
@given(st.sampled_from(KINDS[1:]), st.integers(0, 1000))
def test_added_wall_blocks_demonstrated_path_and_keeps_maze_solvable(kind, seed):
    world = generate_maze(kind, 13, 13, seed)
    episodes = DemonstrationDataset.from_demonstrations(
        world, mazebench.demonstrate(world, count=2, skill=1)
    ).episodes
    if edited := add_wall(world, episodes):
        assert (edited.tiles.flat[np.concatenate([e.cells for e in episodes])] == Tile.WALL).any()
        assert mazebench.solve(edited).shortest_path


def test_no_wall_cuts_off_a_second_start_and_new_starts_are_on_both_sides():
    world = create_maze("S..G.......S")
    assert (
        add_wall(
            world,
            DemonstrationDataset.from_demonstrations(
                world, mazebench.demonstrate(world, skill=1)
            ).episodes,
        )
        is None
    )
    assert (move_starts(world).tiles[0, [1, 10]] == Tile.START).all()


def test_trex_is_skipped_in_maze_without_goal():
    world = mazebench.generate("macrocells", rows=8, columns=8)
    comparison = mazebench.side_by_side(
        world, demos=mazebench.demonstrate(world, count=2), iterations=5
    )
    assert (list(comparison.left_out), len(comparison.sides)) == (["t-rex"], 5)
