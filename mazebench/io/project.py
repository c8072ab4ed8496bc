"""Project and its file format: a zip of `project.json` and its arrays, without pickle."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, field_validator
lazy from gymnasium import Env

from mazebench.algorithms import registry
from mazebench.algorithms.base import BUDGET_SETTINGS
from mazebench.core.cancellation import raise_if_cancelled
from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar
from mazebench.core.values import AnyArray, Value
from mazebench.demonstrations.demonstration import (
    MAX_DEMONSTRATIONS,
    Demonstration,
    Grading,
    Preference,
)
from mazebench.io.filesystem import add_error_context, check_suffix, is_same_file, write_atomically
from mazebench.reward_analysis.candidate import MAX_CANDIDATES, Candidate
from mazebench.training.result import Result
from mazebench.training.run_config import MAX_COMPARED_ALGORITHMS, AlgorithmConfig
from mazebench.worlds.maze import Maze

SUFFIX = ".mazebench"
SUFFIXES = (SUFFIX, ".zip", "")
FORMAT_VERSION = 3
INDEX_FILENAME = "project.json"
MAX_UNPACKED_GIGABYTES = 4
MAX_INDEX_MEGABYTES = 512

Checksums = frozenset[tuple[str, int]]  # the name and CRC-32 of each member of a zip


class Project(Value):
    format: Literal[3] = 3
    maze: Maze
    question: str = ""
    algorithm: str = registry.DEFAULT_ALGORITHM
    # overrides of the default settings
    settings: dict[str, Scalar] = Field(default_factory=dict)
    seed: int = Field(default=0, ge=0)
    demonstrations: tuple[Demonstration, ...] = Field(default=(), max_length=MAX_DEMONSTRATIONS)
    grading: Grading = "excess"
    preferences: tuple[Preference, ...] = Field(default=(), max_length=MAX_DEMONSTRATIONS)
    race: tuple[AlgorithmConfig, ...] = Field(default=(), max_length=MAX_COMPARED_ALGORITHMS)
    runs: tuple[Result, ...] = ()
    candidates: tuple[Candidate, ...] = Field(default=(), max_length=MAX_CANDIDATES)
    gamma: float | None = Field(default=None, gt=0, lt=1)
    script: dict[str, Scalar] = Field(default_factory=dict)  # the scripted demonstrator's defaults
    exercises: tuple[str, ...] = ()
    _source_file: ProjectFile | None = None

    @field_validator("algorithm")
    @classmethod
    def _check_algorithm(cls, name: str) -> str:
        return registry.get_algorithm_or_placeholder(name).name

    @field_validator("settings")
    @classmethod
    def _check_settings(cls, settings: dict[str, Scalar]) -> dict[str, Scalar]:
        for algorithm in registry.ALGORITHMS.values():
            algorithm.settings.from_values(algorithm.settings.select_applicable(settings))
        return settings

    @property
    def discount(self) -> float:
        """The discount factor for evaluating candidates: `gamma`, or else the scripted expert's."""
        return self.gamma or 1 - 1 / self.maze.horizon

    def make_env(self, render_mode: str | None = None) -> Env[Any, Any]:
        """Return the maze as a Gymnasium environment with `render_mode`."""
        return self.maze.make_env(render_mode)

    def with_run(self, result: Result, given: Collection[str] = ()) -> Self:
        """Return a copy with `result` appended, and with its algorithm, seed and `given` settings.

        The run's demonstrations and preferences are also copied if the project has none.
        """
        run_config, get_storage_key = (
            result.recipe,
            registry.get_algorithm_or_placeholder(result.recipe.algorithm).settings.get_storage_key,
        )
        if set(given) & set(BUDGET_SETTINGS):
            given = [*given, *BUDGET_SETTINGS]
        return self.replace_fields(
            algorithm=run_config.algorithm,
            settings=self.settings
            | {get_storage_key(name): run_config.settings[name] for name in given},
            seed=run_config.seed,
            demonstrations=self.demonstrations or run_config.demonstrations,
            preferences=self.preferences or run_config.preferences,
            runs=(*self.runs, result),
        )

    def replace_fields(self, **fields: object) -> Self:
        """Return a validated copy with `fields` replaced, which has the same source file."""
        copy = super().replace_fields(**fields)
        copy._source_file = self._source_file
        return copy

    def get_source_file(self, path: Path) -> ProjectFile | None:
        """Return the file that this project was read from, if that is at `path`."""
        source = self._source_file
        return source if source and is_same_file(source.path, path) else None

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the project to `path`.

        If it was read from `path` and that file has changed since, this needs `force`.
        """
        check_suffix(path := Path(path), SUFFIXES, "a project")
        (self.get_source_file(path) or ProjectFile(path)).write(self, force=force)

    def __repr__(self) -> str:
        rows, columns = self.maze.shape
        contents = f"{len(self.demonstrations)} demonstrations, {len(self.runs)} runs"
        return f"Project({self.maze.name or f'{rows}×{columns} maze'}, {contents})"

    __str__ = __repr__


class SaveConflictError(InputError):
    """The file to be replaced has changes that the project being saved does not include."""


@dataclass(eq=False)
class ProjectFile:
    """A project's path, with the checksums that it had when it was last read or written."""

    path: Path
    checksums: Checksums | None = None  # None replaces whatever is at `path`

    def write(self, project: Project, *, force: bool = False) -> None:
        """Replace the file. Without `force`, raise SaveConflictError if it has changed."""
        with write_atomically(self.path) as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                _write_members(project, archive)
            if not force and self._has_changed():
                raise SaveConflictError(
                    "was changed by another window or program after it was read; "
                    "save under another name"
                )
        self.checksums = _get_checksums(archive)

    def _has_changed(self) -> bool:
        return self.checksums is not None and read_checksums(self.path) not in (
            None,
            self.checksums,
        )


def read_checksums(path: Path) -> Checksums | None:
    """Return None if `path` does not exist, and an empty set if it is not a readable zip."""
    try:
        with _translate_corruption_errors(), zipfile.ZipFile(path) as archive:
            return _get_checksums(archive)
    except FileNotFoundError:
        return None
    except OSError, InputError:
        return frozenset()


def _get_checksums(archive: zipfile.ZipFile) -> Checksums:
    return frozenset((member.filename, member.CRC) for member in archive.infolist())


def _write_members(project: Project, archive: zipfile.ZipFile) -> None:
    arrays: dict[str, AnyArray] = {}

    def register_array(array: AnyArray) -> str:
        """Name `array` by its content, so that a maze that many runs share is stored once."""
        digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
        arrays[name := f"{digest.hexdigest()[:24]}.npy"] = array
        return name

    index = project.model_dump_json(context=register_array).encode()
    # A file that exceeds the reader's limits is not written.
    _check_size(len(index) + sum(array.nbytes + 128 for array in arrays.values()), len(index))
    archive.writestr(INDEX_FILENAME, index)
    for name, array in arrays.items():
        raise_if_cancelled()
        with archive.open(name, "w") as member:
            np.save(member, array, allow_pickle=False)


def read_project(path: Path) -> Project:
    """Return the project in `path`, migrated to the current format version."""
    with add_error_context(path), _translate_corruption_errors(), zipfile.ZipFile(path) as archive:
        index = _read_index(archive)
        if index["format"] > FORMAT_VERSION:
            raise InputError("saved by a newer mazebench; upgrade to open it")

        @cache
        def load_array(name: str) -> object:
            return _read_array(archive, name)

        if index["format"] in (1, 2):  # later versions only added fields, each with a default
            index["format"] = FORMAT_VERSION
        project = Project.model_validate(index, context=load_array)
        project._source_file = ProjectFile(path.absolute(), _get_checksums(archive))
        return project


def _read_index(archive: zipfile.ZipFile) -> Any:
    """Return the parsed `project.json`, without trusting the sizes in the zip headers.

    A read of a given size limits decompression only for stored and deflated members.
    """
    members, size = archive.infolist(), archive.getinfo(INDEX_FILENAME).file_size
    _check_size(sum(member.file_size for member in members), size)
    if any(
        member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members
    ):
        raise InputError("packed in a way that mazebench does not read; zip it with deflate")
    with archive.open(INDEX_FILENAME) as member:
        # the Python-level hook lets other threads take the GIL
        return json.loads(member.read(size), object_hook=lambda json_object: json_object)


def _read_array(archive: zipfile.ZipFile, name: str) -> object:
    """Read the array `name`, validating its header: NumPy allocates whatever size it declares."""
    with archive.open(name) as member:
        if np.lib.format.read_magic(member) != (1, 0):  # later versions allow a header of 4 GB
            raise zipfile.BadZipFile
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if not 0 <= prod(shape) * dtype.itemsize <= archive.getinfo(name).file_size:
            raise zipfile.BadZipFile
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _check_size(unpacked_bytes: int, index_bytes: int) -> None:
    if index_bytes > MAX_INDEX_MEGABYTES * 2**20:
        raise InputError(
            f"a project holds at most {MAX_INDEX_MEGABYTES} MB of text: "
            "delete some demonstrations, or runs that learned from them"
        )
    if unpacked_bytes > MAX_UNPACKED_GIGABYTES * 2**30:
        raise InputError(f"a project holds at most {MAX_UNPACKED_GIGABYTES} GB: delete some runs")


@contextmanager
def _translate_corruption_errors() -> Iterator[None]:
    try:
        yield
    except InputError, ValidationError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
        *(LookupError, TypeError, ValueError, MemoryError, OverflowError),
    ):
        raise InputError("not a mazebench project, or a damaged one") from None
