import csv
import json
import sys
from pathlib import Path

import minari
import numpy as np
import pytest

import mazebench
from mazebench import Demonstration, InputError
from mazebench.cli.main import run
from mazebench.worlds.episode_runner import EpisodeRunner
from tests.mazes import create_maze


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


def export_and_load(result):
    mazebench.export_tables(result, "run.npz")
    mazebench.export_tables(result, "run.csv")
    with (
        np.load("run.npz", allow_pickle=False) as arrays,
        Path("run.csv").open(encoding="utf-8") as file,
    ):
        return dict(arrays), list(csv.DictReader(file))


def read_files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_compass_tables_match_precomputed_values():
    arrays, rows = export_and_load(
        mazebench.train(create_maze("S~ #G"), "value-iteration", gamma=0.5)
    )
    assert arrays["policy"].tolist() == [[1, 2], [-1, -1]]
    assert arrays["q"][0, 0] == pytest.approx([0.2, 0.4, 0.2, 0.2], abs=1e-3)
    assert [
        (row["row"], row["column"], row["tile"], row["policy"], row["reward"]) for row in rows
    ] == [
        ("0", "0", "start", "right", "0"),
        ("0", "1", "mud", "down", "-0.1"),
        ("1", "0", "wall", "", "0"),
        ("1", "1", "goal", "", "1"),
    ]
    assert float(rows[0]["q_right"]) == arrays["q"][0, 0, 1]
    assert "learned_reward" not in arrays


def test_heading_table_policy_reaches_goal_and_includes_learned_reward():
    world = create_maze("S.. ..G", moves="heading")
    demos = [Demonstration(actions=actions) for actions in ([2, 2, 1, 2], [0, 1, 0, 1, 2, 2, 1, 2])]
    result = mazebench.train(world, "max-entropy", demos=demos)
    (arrays, rows), runner = export_and_load(result), EpisodeRunner(world)
    while not runner.is_done:
        pose = *divmod(runner.cells[-1], 3), runner.observation["direction"]
        runner.step(int(arrays["policy"][pose]))
    assert runner.total_reward > 0.8
    assert [rows[5][column] for column in ("row", "column", "heading")] == ["0", "1", "down"]
    assert float(rows[5]["learned_reward"]) == np.atleast_3d(result.reward)[0, 1].take(
        1, mode="clip"
    )


@pytest.mark.parametrize("world", ["highway", "mountain-car-parking"])
def test_driving_table_rows_match_policy_and_true_reward(world):
    result = mazebench.train(world, "linear-q", episodes=3)
    arrays, rows = export_and_load(result)
    axes = arrays["axes"].tolist() if world == "highway" else ["position", "velocity"]
    for row in rows[::37]:
        observation = [float(row[axis]) for axis in axes]
        assert row["policy"] == arrays["actions"][result.act(observation)]
        if world != "highway":
            assert float(row["reward"]) == (-0.72 <= observation[0] <= -0.32)
        elif 1 <= observation[0] <= 3:
            assert float(row["reward"]) == -(observation[int(observation[0])] >= 10)
    assert len({row["policy"] for row in rows}) == 3


def test_mixture_exports_weight_and_policy_of_each_member():
    world = create_maze("G.S.G")
    demos = [Demonstration(actions=actions) for actions in ([1, 1], [1, 1], [3, 3])]
    result = mazebench.train(world, "apprenticeship", demos=demos, pick="mixture")
    arrays, rows = export_and_load(result)
    starts = [row for row in rows if row["tile"] == "start"]
    right = sum(float(row["share"]) for row in starts if row["policy"] == "right")
    assert right == pytest.approx(2 / 3, abs=0.05)
    assert arrays["shares"] @ (arrays["member_policy"][:, 0, 2] == 1) == pytest.approx(right)
    assert np.array_equal(arrays["learned_reward"], result.reward, equal_nan=True)


@pytest.mark.parametrize(
    "world",
    [
        "icy-bridge",
        "key-and-door",
        "MiniGrid-Dynamic-Obstacles-6x6-v0",
        "mountain-car",
        "mountain-car-parking",
        "highway",
    ],
)
def test_minari_dataset_matches_replay(world):
    demos = [*mazebench.demonstrate(world, count=2), Demonstration(seed=2**70, actions=[0])]
    mazebench.export_minari(world, "walks-v0", demos=demos)
    dataset = minari.load_dataset("walks-v0")
    assert dataset.total_steps == sum(len(demo.actions) for demo in demos)
    for env in (mazebench.load(world).make_env(), dataset.recover_environment()):
        episode_metadata = dataset.storage.get_episode_metadata(range(3))
        for episode, metadata, demo in zip(dataset, episode_metadata, demos, strict=True):
            first, _ = env.reset(seed=metadata["seed"])
            observations, rewards, terminated, truncated, _ = zip(
                *map(env.step, demo.actions), strict=True
            )
            for step, observation in enumerate([first, *observations]):
                stored = get_observation(episode.observations, step)
                assert stored in dataset.observation_space
                np.testing.assert_equal(stored, observation)
            assert tuple(episode.actions) == demo.actions
            assert (tuple(episode.rewards), tuple(episode.terminations)) == (rewards, terminated)
            assert tuple(episode.truncations) == (truncated if demo.source else (True,))


def get_observation(observations, step):
    if isinstance(observations, dict):
        return {key: values[step] for key, values in observations.items()}
    return observations[step]


def test_minari_episode_keeps_custom_start_and_metadata():
    custom_start_demo = Demonstration(actions=[1], start=(0, 2), by="Zoë", source="human")
    mazebench.export_minari(
        create_maze("S..G"), "a-v1", demos=[Demonstration(actions=[1, 1, 1]), custom_start_demo]
    )
    dataset = minari.load_dataset("a-v1")
    [metadata] = dataset.storage.get_episode_metadata([1])
    assert dataset[1].observations.tolist() == [2, 3]
    assert (metadata["by"], metadata["source"], metadata["rank"]) == ("Zoë", "human", 1)
    assert dataset.recover_environment().reset(options=metadata["options"])[0] == 2


@pytest.fixture
def project():
    world = mazebench.load(create_maze("S.G")).replace_fields(
        demonstrations=[Demonstration(actions=[1, 1])]
    )
    for algorithm in ("value-iteration", "q-learning"):
        world = world.with_run(mazebench.train(world, algorithm))
    world.save("mine.mazebench")
    return world


def test_export_command_selects_run_and_overwrites_only_with_force(project, capsys):
    for options, result in (([], project.runs[1]), (["--run", "1", "--force"], project.runs[0])):
        assert run(["export", "mine.mazebench", "q.npz", "--json", *options]) == 0
        assert json.loads(capsys.readouterr().out)["algorithm"] == result.recipe.algorithm
        with np.load("q.npz") as arrays:
            assert np.array_equal(arrays["q"], result.q)
    with pytest.raises(InputError, match="already exists"):
        mazebench.export_tables(project.runs[1], "q.npz")
    Path("one.jsonl").write_text('{"actions": [0, 1, 1]}')
    for options, steps in (([], 2), (["--demos", "one.jsonl", "--force"], 3)):
        assert run(["export", "mine.mazebench", "a-v0", "--json", *options]) == 0
        assert json.loads(capsys.readouterr().out)["steps"] == steps
        assert minari.load_dataset("a-v0").total_steps == steps


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("mine.mazebench old.csv", "already exists"),
        ("mine.mazebench old-v0", "already holds"),
        ("mine.mazebench notes-v0 --force", "not just a dataset"),
        ("same.npz same.npz --force", "is also an input"),
        ("mine.mazebench q.txt", "walks-v0"),
        ("mine.mazebench q.csv --run 3", "at most 2"),
        ("mine.mazebench none/a-v0", "no folder"),
        ("mine.mazebench a-v0 --run 1", "--run is for"),
        ("dyna-maze q.csv", "no runs"),
        ("dyna-maze a-v0", "no demonstrations"),
        ("mine.mazebench a-v0 --demos long.jsonl", "do not replay"),
    ],
)
def test_invalid_input_prints_one_line_and_changes_no_file(project, capsys, command, words):
    mazebench.export_minari(project, "old-v0")
    Path("notes-v0").mkdir()
    for name in ("old.csv", "notes-v0/mine.txt", "long.jsonl"):
        Path(name).write_text('{"actions": [1, 1, 1]}')
    Path("same.npz").write_bytes(Path("mine.mazebench").read_bytes())
    before = read_files()
    assert run(["export", *command.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
    assert read_files() == before


def test_file_size_limit_error_keeps_existing_dataset(project):
    resource = pytest.importorskip("resource")
    mazebench.export_minari(project, "a-v0")
    before, limits = read_files(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(InputError, match=r"(?i)a-v0: .*file too large"):
            mazebench.export_minari(
                project, "a-v0", demos=[Demonstration(actions=[0] * 500)], force=True
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_files() == before


def test_missing_minari_error_names_extra_to_install(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    with pytest.raises(InputError, match=r"pip install '\.\[minari\]'"):
        mazebench.export_minari(project, "a-v0")
