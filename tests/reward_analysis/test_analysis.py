import json

import numpy as np
import pytest

import mazebench
from mazebench import Candidate, Demonstration, InputError
from mazebench.cli.main import run
from mazebench.demonstrations.replayer import Replayer
from mazebench.worlds.episode_runner import EpisodeRunner
from tests.mazes import create_maze


def run_ambiguity_command(capsys, *options):
    assert run(["ambiguity", "two-rewards", "--json", *options]) == 0
    return json.loads(capsys.readouterr().out)


def test_command_and_api_agree_on_worked_example(capsys):
    printed = run_ambiguity_command(capsys, "--cell", "1,1")["candidates"]
    a, b = ([path["return"] for path in candidate["paths"][:3]] for candidate in printed)
    assert (a, b) == ([0.6435] * 3, [0.729, 0.324, 0.324])
    assert [candidate["verdict"] for candidate in printed] == ["tied", "best"]
    analysis = mazebench.explain("two-rewards")
    assert (
        printed[1]["thresholds"][0]["flips"] == [0] == list(analysis.thresholds("B", (1, 1)).flips)
    )
    assert all(
        candidate.summary().items() <= summary.items()
        for candidate, summary in zip(analysis.candidates, printed, strict=True)
    )


def test_a_demonstration_through_the_middle_rules_out_b_and_keeps_a(capsys, tmp_path):
    (tmp_path / "d.jsonl").write_text('{"actions": [1, 1, 2]}\n{"actions": [1, 2, 1]}\n')
    a, b = run_ambiguity_command(capsys, "--demos", str(tmp_path / "d.jsonl"), "--ranges")[
        "candidates"
    ]
    assert (a["verdict"], b["verdict"], b["rival"]["return"]) == ("tied", "ruled-out", 0.729)
    assert b["reason"] == "ruled out: →→↓ earns 0.729, and beats demonstration 2"


@pytest.mark.parametrize("algorithm", ["linear-program", "apprenticeship", "max-entropy"])
def test_learned_reward_explains_demonstration_at_its_gamma(algorithm):
    world, demos = (
        create_maze("S...G .###. ....."),
        [Demonstration(actions=(2, 2, 1, 1, 1, 1, 0, 0))],
    )
    result = mazebench.train(world, algorithm, demos=demos)
    project = mazebench.load(world).with_run(result)
    true_reward, learned = mazebench.explain(project).candidates
    assert true_reward.verdict.kind == "ruled-out"
    assert learned.verdict.kind != "ruled-out"


def test_a_demonstration_may_begin_on_any_free_cell():
    world = create_maze("S#. ..G")
    for start, replays in (((0, 2), True), ((0, 1), False), ((1, 2), False), ((9, 9), False)):
        demos = [Demonstration(actions=(2,), start=start)]
        if replays:
            assert mazebench.explain(world, demos=demos).candidates[0].verdict.kind == "best"
        else:
            with pytest.raises(InputError, match="does not replay"):
                mazebench.explain(world, demos=demos)


def test_invalid_input_is_rejected():
    for world, options, message in (
        ("highway", {}, "not in highway"),
        ("key-and-door", {}, "not in a heading maze"),
        ("two-rewards", {"gamma": 1}, "below 1"),
        ("two-rewards", {"gamma": "a"}, "below 1"),
        ("two-rewards", {"preferences": [1]}, "mazebench.Preference"),
        ("two-rewards", {"candidates": [np.zeros((2, 3))]}, "list of mazebench.Candidate"),
        ("two-rewards", {"candidates": [Candidate(name="C", rewards=[[1]])]}, "the maze is 2×3"),
    ):
        with pytest.raises(InputError, match=message):
            mazebench.explain(world, **options)


def test_custom_start_does_not_change_underlying_tile():
    world, demo = (
        create_maze("S.~.G", mud_reward=-0.3),
        Demonstration(actions=(0, 1, 1), start=(0, 2)),
    )
    (runner := EpisodeRunner(world, start=demo.start)).replay_actions(0, demo.actions)
    assert runner.total_reward == Replayer(world).replay(demo)[1] == pytest.approx(0.7)


@pytest.mark.parametrize("world", ["frozen-lake", "muddy-field", "icy-bridge", "four-corners"])
def test_true_reward_explains_expert_demonstrations(world):
    demos = mazebench.demonstrate(world, style="expert")
    assert mazebench.explain(world, demos=demos).remaining
