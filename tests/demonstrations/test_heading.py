"""Demonstrations in heading worlds: scripted, graded, staged, and replayed in real MiniGrid."""

from collections import Counter

import gymnasium
import pytest

import mazebench
from mazebench import Demonstration, InputError
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.demonstrations.demonstration import get_stages
from mazebench.demonstrations.grades import Grader
from mazebench.demonstrations.ranks import rank_demonstrations
from tests.mazes import create_maze
from tests.scripted_demonstrators import load_task


@pytest.mark.parametrize("name", ["DoorKey-6x6", "Dynamic-Obstacles-6x6", "LavaGapS7"])
def test_scripted_demonstrations_replay_in_minigrid_with_mixed_grades(name):
    world, env = load_task(name), gymnasium.make(f"MiniGrid-{name}-v0")
    entries = rank_demonstrations(world, mazebench.demonstrate(world, count=60))
    for entry in entries:
        env.reset(seed=entry.demonstration.seed)
        assert all(map(env.action_space.contains, entry.demonstration.actions))
        steps = [env.step(action) for action in entry.demonstration.actions]
        assert (steps[-1][1], steps[-1][2]) == (entry.total_reward, entry.episode.terminated)
    grades = Counter(Grader(world).grade_episode(entry.episode, "excess") for entry in entries)
    assert min(grades[grade] for grade in ("good", "moderate", "poor")) >= 3
    assert 0 < sum(entry.episode.outcome != "goal" for entry in entries) < 15


def test_at_full_skill_the_script_takes_the_fewest_actions():
    world = load_task("MultiRoom-N2-S4")
    for entry in rank_demonstrations(world, mazebench.demonstrate(world, skill=1)):
        assert len(entry.demonstration.actions) == Grader(world).get_optimal_length(entry.episode)


@pytest.mark.parametrize(
    ("pauses", "grade"), [(2, "good"), (3, "moderate"), (8, "moderate"), (9, "poor")]
)
def test_both_gradings_match_published_counts_on_empty_room(pauses, grade):
    world = load_task("Empty-6x6")
    (entry,) = rank_demonstrations(
        world, [Demonstration(actions=(6,) * pauses + (2, 2, 2, 1, 2, 2, 2))]
    )
    assert {
        Grader(world).grade_episode(entry.episode, grading) for grading in ("excess", "counts")
    } == {grade}


def test_a_perfect_long_episode_is_good_by_excess_and_poor_by_counts():
    for moves, action in (("heading", 2), ("compass", 1)):
        world = create_maze("S" + "." * 19 + "G", moves=moves)
        (entry,) = rank_demonstrations(world, [Demonstration(actions=(action,) * 20)])
        assert [
            Grader(world).grade_episode(entry.episode, grading) for grading in ("excess", "counts")
        ] == [
            "good",
            "poor",
        ]


def test_default_stages_have_4_6_8_and_10_demonstrations():
    demos = [Demonstration(actions=(0,))] * 10
    assert get_stages(demos) == [1, 1, 1, 1, 2, 2, 3, 3, 4, 4]
    assert get_stages([demos[0].replace_fields(stage=3), demos[0]]) == [3, 1]


def test_demonstrations_of_another_world_are_rejected_with_cause():
    demos = mazebench.demonstrate(load_task("DoorKey-6x6"), skill=1)
    with pytest.raises(InputError, match="do not replay on MiniGrid-Empty-6x6-v0"):
        DemonstrationDataset.from_demonstrations(load_task("Empty-6x6"), demos)
    with pytest.raises(InputError, match="a compass maze has actions 0 to 3, not 5"):
        DemonstrationDataset.from_demonstrations(create_maze("S.G"), demos)


def test_scripted_demonstrator_rejects_task_with_custom_rules():
    with pytest.raises(InputError, match="record it in the window"):
        mazebench.demonstrate("MiniGrid-Fetch-5x5-N2-v0")
