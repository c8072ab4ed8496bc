"""T-REX reports the return of its prior, and notes when there is no ranked pair."""

import json

import pytest

import mazebench
from mazebench import Demonstration, Preference
from mazebench.cli.main import run
from mazebench.io.demonstration_jsonl import write_demonstrations
from mazebench.training.score_table import describe_prior
from tests.mazes import create_maze
from tests.rankings import rank_in_order

TWO_GOALS = create_maze("G.S...G ..H....")
NEAR, FAR, FALL = (Demonstration(actions=actions) for actions in ((3, 3), (1, 1, 1, 1), (2,)))
SLOW = Demonstration(actions=(0, 3, 3))
NO_RANKING = "T-REX has nothing to learn from"


@pytest.mark.parametrize("method", ["endings", "original", "plain"])
def test_the_unfitted_reward_is_independent_of_ranks_and_preferences(method):
    def get_reward(demonstrations, preferences=()):
        return mazebench.train(
            TWO_GOALS,
            "t-rex",
            demos=rank_in_order(demonstrations),
            preferences=preferences,
            method=method,
            fit_steps=0,
            controls="off",
        ).snapshot.reward

    expected = get_reward([NEAR, SLOW, FALL])
    assert get_reward([FALL, SLOW, NEAR]) == expected
    assert get_reward([SLOW, NEAR, FALL], [Preference(better=FAR, worse=NEAR)]) == expected


def test_prior_control_equals_unfitted_run_and_ignores_ranking():
    world = create_maze("S~~~G .....", mud_reward=-0.2)
    through, around = Demonstration(actions=(1,) * 4), Demonstration(actions=(2, 1, 1, 1, 1, 0))
    result = mazebench.train(world, "t-rex", demos=[through, around])
    unfitted = mazebench.train(world, "t-rex", demos=[through, around], fit_steps=0)
    assert result.controls["prior_only"].mean_return == unfitted.mean_return == pytest.approx(0.4)
    assert result.mean_return == 1
    assert describe_prior(result) is None


@pytest.mark.parametrize(
    ("demonstrations", "preferences", "expected"),
    [
        ([NEAR, NEAR], [], True),
        (rank_in_order([NEAR, NEAR]), [], True),
        ([NEAR.replace_rank(1), FAR.replace_rank(1)], [], True),
        ([NEAR, NEAR], [Preference(better=FAR, worse=NEAR)], False),
        ([NEAR, SLOW], [], False),
    ],
)
def test_run_without_ranked_pair_produces_note(demonstrations, preferences, expected):
    result = mazebench.train(
        TWO_GOALS, "t-rex", demos=demonstrations, preferences=preferences, controls="off"
    )
    assert any(NO_RANKING in note for note in result.summary()["notes"]) is expected


def test_the_command_prints_the_control_and_both_notes(tmp_path, capsys):
    (maze_path := tmp_path / "line.txt").write_text("G.S")
    write_demonstrations([NEAR, NEAR], demos_path := tmp_path / "same.jsonl")
    command = ["train", str(maze_path), "-a", "t-rex", "--demos", str(demos_path)]
    assert run(command) == 0
    output = capsys.readouterr().out
    for expected in ("\nprior only ", NO_RANKING, "The prior alone scores as well"):
        assert expected in output
    assert run([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["controls"]["prior_only"]["mean_return"] == 1
