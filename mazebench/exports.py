"""Export a run's tables, or demonstrations, for other tools."""

import os
from os import PathLike
from pathlib import Path

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.io.minari_dataset import write_dataset
from mazebench.io.run_tables import write_tables
from mazebench.training.result import Result


def export_tables(result: Result, path: str | PathLike[str], *, force: bool = False) -> None:
    """Write the action values, policy and rewards of `result` to `path`, as `.npz` or `.csv`.

    An existing file is replaced only if `force` is set.
    """
    if not isinstance(result, Result):
        raise InputError(
            "tables are those of one run: a result of train, or one of a project's runs"
        )
    if os.path.lexists(path) and not force:
        raise InputError(f"{path}: already exists; choose another name, or give force=True")
    write_tables(result, Path(path))


def export_minari(
    world: api.WorldLike,
    folder: str | PathLike[str],
    *,
    demos: api.DemonstrationSource | None = None,
    force: bool = False,
) -> None:
    """Write `demos` in `world` as a Minari dataset to `folder`, named like `walks-v0`.

    An existing dataset is replaced only if `force` is set.
    """
    project = api.load(world)
    demonstrations, _ = api.load_evidence(project, demos)
    write_dataset(project.maze, demonstrations, Path(folder), force)
