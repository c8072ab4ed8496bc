"""A demonstration without a seed is not replayed as a failure on another layout."""

import pytest

import mazebench
from mazebench import Demonstration, InputError
from mazebench.api import load_demonstrations
from mazebench.demonstrations.dataset import replay_demonstrations
from mazebench.experiments.runner import load_plan
from mazebench.io.demonstration_jsonl import write_demonstrations
from tests.mazes import create_maze

DOOR_KEY = "MiniGrid-DoorKey-6x6-v0"


def record_without_seeds(world):
    recorded = mazebench.demonstrate(world, count=4)
    return [Demonstration(actions=demo.actions) for demo in recorded]


@pytest.mark.parametrize(
    ("world", "expected"),
    [
        (DOOR_KEY, "the layout depends"),
        ("highway", "the episode depends"),
        (create_maze("S....G", slip=0.3), "the episode depends"),
        (create_maze("S.S..G"), "the start cell depends"),
    ],
)
def test_missing_seed_is_rejected_in_stochastic_world(world, expected):
    world = mazebench.load(world).maze
    with pytest.raises(InputError, match=f'"seed" is missing, and {expected}'):
        replay_demonstrations(world, [Demonstration(actions=(1, 1))])
    assert replay_demonstrations(world, [Demonstration(seed=0, actions=(1, 1))])[0].episode


@pytest.mark.parametrize(
    ("world", "demonstration"),
    [
        ("MiniGrid-Empty-6x6-v0", Demonstration(actions=(1, 1))),
        (create_maze("S....G"), Demonstration(actions=(1, 1))),
        (create_maze("S.S..G"), Demonstration(actions=(1, 1), start=(0, 0))),
        (
            create_maze("S.G", slip=0.001),
            Demonstration(actions=(1, 1)),
        ),  # reaches the goal on seed 0
    ],
)
def test_missing_seed_is_accepted_if_episode_is_unambiguous(world, demonstration):
    assert replay_demonstrations(mazebench.load(world).maze, [demonstration])[0].episode


def test_training_and_studies_name_the_missing_seed(tmp_path):
    write_demonstrations(record_without_seeds(DOOR_KEY), path := tmp_path / "demos.jsonl")
    with pytest.raises(InputError, match='"seed" is missing'):
        mazebench.train(DOOR_KEY, "t-rex", demos=path)
    (study_path := tmp_path / "a.toml").write_text(f'worlds = "{DOOR_KEY}"\nalgorithms = "t-rex"')
    with pytest.raises(InputError, match='"seed" is missing'):
        load_plan(study_path, [path])


def test_copies_and_projects_preserve_missing_seed(tmp_path):
    demonstrations = [Demonstration(actions=(1,)), Demonstration(seed=0, actions=(1,))]
    copies = [demo.replace_fields(by="Ada").replace_rank(1) for demo in demonstrations]
    mazebench.load(DOOR_KEY).replace_fields(demonstrations=copies).save(
        path := tmp_path / "a.mazebench"
    )
    assert [demo.has_seed for demo in load_demonstrations(path)] == [False, True]
