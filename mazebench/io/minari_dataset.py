"""Export of demonstrations as a Minari dataset."""

import os
import re
import string
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gymnasium import Env, Space, spaces
from gymnasium.envs.registration import EnvSpec
lazy import minari
lazy from minari.data_collector import EpisodeBuffer
lazy from minari.dataset.minari_storage import MinariStorage

from mazebench.core.cancellation import raise_if_cancelled
from mazebench.core.errors import InputError
from mazebench.demonstrations.dataset import replay_demonstrations
from mazebench.demonstrations.demonstration import Demonstration, check_demonstration_types
from mazebench.demonstrations.ranks import RankedDemonstration
from mazebench.io.filesystem import TEMPORARY_PREFIX, add_error_context
from mazebench.io.mazes.native_text import format_maze
from mazebench.worlds.maze import Maze

DATASET_NAME = re.compile(r"[-\w]+-v[0-9]+")  # Minari rejects any other dataset name
# The paths inside a dataset, in either of Minari's storage formats.
DATASET_PATH = re.compile(
    r"data(/metadata\.json|/main_data\.hdf5|/\d+(/metadata\.json|/part-\d+\.arrow)?)?"
)
MAX_MISSION_LENGTH = 1000


def check_minari_installed() -> None:
    if not (find_spec("minari") and find_spec("pyarrow")):
        raise InputError("a Minari dataset needs the extra: pip install '.[minari]'")


def write_dataset(
    maze: Maze, demonstrations: Sequence[Demonstration], output_directory: Path, force: bool = False
) -> None:
    """Write `demonstrations` of `maze` atomically to `output_directory`.

    `force` allows replacing an existing dataset, but no other content.
    """
    check_minari_installed()
    if not demonstrations:
        raise InputError("there are no demonstrations to export")
    check_demonstration_types(demonstrations)
    with add_error_context(output_directory):
        _check_output_directory(output_directory, force)
    maze, target = maze.replace_fields(changes=()), Path(os.path.realpath(output_directory))
    entries = sorted(replay_demonstrations(maze, demonstrations), key=lambda entry: entry.index)
    with (
        add_error_context(output_directory),
        TemporaryDirectory(".part", TEMPORARY_PREFIX, target.parent) as temporary_directory,
    ):
        (staging_directory := Path(temporary_directory, "new")).mkdir()
        _write_episodes(maze, entries, staging_directory / "data", output_directory.name)
        _check_output_directory(
            output_directory, force
        )  # check again: writing may have taken minutes
        raise_if_cancelled()
        _replace_directory(staging_directory, target, Path(temporary_directory, "old"))


def _check_output_directory(output_directory: Path, force: bool) -> None:
    if not DATASET_NAME.fullmatch(output_directory.name):
        raise InputError("a Minari dataset's name is one word and a version, like walks-v0")
    if not output_directory.parent.is_dir():
        raise InputError(f"there is no folder {output_directory.parent}")
    relative_paths = (
        path.relative_to(output_directory).as_posix() for path in output_directory.rglob("*")
    )
    if output_directory.exists() and not (
        output_directory.is_dir() and all(map(DATASET_PATH.fullmatch, relative_paths))
    ):
        raise InputError("already exists, and is not just a dataset; choose another name")
    if (output_directory / "data").exists() and not force:
        raise InputError("already holds a dataset; choose another name, or force it")


def _replace_directory(source: Path, target: Path, backup: Path) -> None:
    """Rename `source` to `target`; on failure, restore the old `target` from `backup`."""
    if target.exists():
        target.rename(backup)
    try:
        source.rename(target)
    finally:
        if backup.exists() and not target.exists():
            backup.rename(target)


def _write_episodes(
    maze: Maze, entries: list[RankedDemonstration], data_directory: Path, dataset_id: str
) -> None:
    # Minari's `create_dataset_from_buffers` writes only under its own root.
    with maze.make_env() as env:
        observation_space = _to_storable_space(env.observation_space)
        storage = MinariStorage.new(
            data_directory,
            observation_space,
            env.action_space,
            _create_env_spec(maze),
            "arrow",
            jpeg_encoding=False,
        )
        # Minari measures the whole directory after each episode, which takes quadratic time.
        get_size, storage.get_size = storage.get_size, lambda: 0.0
        storage.update_episodes(_record_episode(env, entry) for entry in entries)
    storage.update_episode_metadata(map(_get_metadata, entries))
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "description": f"Demonstrations of {maze.name or 'a maze'}, exported by mazebench.",
            "minari_version": minari.__version__,
            "dataset_size": get_size(),
        }
    )


def _to_storable_space(space: Space[Any]) -> Space[Any]:
    """Replace MiniGrid's mission space, which Minari does not support, with a Text space."""
    if not isinstance(space, spaces.Dict):
        return space
    mission = spaces.Text(MAX_MISSION_LENGTH, min_length=0, charset=string.printable)
    return spaces.Dict({**space.spaces, "mission": mission})


def _create_env_spec(maze: Maze) -> EnvSpec:
    """Return an EnvSpec that embeds `maze`, so that the dataset is relocatable."""
    env_kwargs = {"name": maze.name, "text": None if maze.name else format_maze(maze)}
    return EnvSpec("mazebench/Recorded-v0", "mazebench.envs:recorded", kwargs=env_kwargs)


def _record_episode(env: Env[Any, Any], entry: RankedDemonstration) -> Any:
    """Replay the demonstration of `entry` in `env`, and return it as a Minari EpisodeBuffer."""
    raise_if_cancelled()
    demonstration = entry.demonstration
    options = {"start": demonstration.start} if demonstration.start else None
    initial_observation, _ = env.reset(seed=demonstration.seed, options=options)
    steps = map(env.step, demonstration.actions)
    next_observations, rewards, terminations, truncations, _ = zip(*steps, strict=True)
    observations: Any = [initial_observation, *next_observations]
    if isinstance(initial_observation, dict):
        observations = {
            key: [observation[key] for observation in observations] for key in initial_observation
        }
    return EpisodeBuffer(
        seed=demonstration.seed,
        options=options,
        observations=observations,
        actions=list(demonstration.actions),
        rewards=np.array(rewards, float),
        terminations=list(terminations),
        # Minari requires every episode to end, so an abandoned one is marked truncated.
        truncations=[*truncations[:-1], truncations[-1] or not terminations[-1]],
    )


def _get_metadata(entry: RankedDemonstration) -> dict[str, object]:
    demonstration = entry.demonstration
    metadata = {"rank": entry.rank, "source": demonstration.source, "by": demonstration.by}
    return {name: value for name, value in metadata.items() if value is not None}
