"""Autosave of one window's unsaved work, split into files so that small edits write little."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self
from uuid import uuid4

from filelock import FileLock

from mazebench.core.errors import InputError
from mazebench.core.formatting import format_count
from mazebench.core.values import Value
from mazebench.demonstrations.demonstration import MAX_DEMONSTRATIONS, Demonstration
from mazebench.io.filesystem import add_error_context, write_atomically
from mazebench.io.project import SUFFIX, Project, ProjectFile, read_project
from mazebench.training.result import Result

MANIFEST_FILENAME, DEMONSTRATION_LOG_FILENAME = "label.json", "recorded.txt"


class RecoveryManifest(Value):
    name: str = "Untitled"
    path: str | None = None
    stamp: int | None = None  # the modification time of `path`, in nanoseconds
    # run keys; each run is in the store, or in the project at `path`
    runs: tuple[str, ...] = ()


class RecoveredProject(NamedTuple):
    project: Project
    path: Path | None  # None unless it is safe to save there without confirmation
    warnings: list[str]


def compute_run_key(run: Result) -> str:
    """Return a key for `run`. Its metrics include its duration, so its arrays need no hashing."""
    return hashlib.sha256(f"{run!r}{run.recipe.settings}".encode()).hexdigest()[:24]


def get_mtime_ns(path: Path | None) -> int | None:
    """Return the modification time of `path` in nanoseconds, or None if it is unavailable."""
    try:
        return path.stat().st_mtime_ns if path else None
    except OSError:
        return None


class RecoveryStore:
    """An autosave directory, guarded by an OS file lock that is released on any process exit."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = FileLock(f"{directory}.lock", blocking=False, thread_local=False)

    @classmethod
    def create_in(cls, root_directory: Path) -> Self:
        """Return a store with a unique name under `root_directory`; nothing is written yet."""
        return cls(root_directory / uuid4().hex)

    def _lock_and_create_directory(self) -> None:
        """Lock first, so that no other process treats the new directory as abandoned."""
        self.directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock.acquire()
        self.directory.mkdir(exist_ok=True)

    def try_lock(self) -> bool:
        """Acquire the lock; return False if a running window holds it."""
        try:
            self._lock.acquire()
        except OSError:
            return False
        return True

    def release_lock(self) -> None:
        self._lock.release(force=True)

    def _get_revision_path(self, revision: int) -> Path:
        return self.directory / f"{revision}.work"

    def _get_run_path(self, key: str) -> Path:
        return self.directory / f"{key}{SUFFIX}"

    def _list_revisions(self) -> list[int]:
        return sorted(
            int(path.stem) for path in self.directory.glob("*.work") if path.stem.isdecimal()
        )

    def write_revision(self, project: Project, manifest: RecoveryManifest, revision: int) -> None:
        """Write `manifest`, and `project` without its runs as `revision`; delete older
        revisions.
        """
        with add_error_context(self.directory.parent):
            self._lock_and_create_directory()
            with write_atomically(self.directory / MANIFEST_FILENAME) as file:
                file.write(json.dumps(dict(manifest)).encode())
            ProjectFile(self._get_revision_path(revision)).write(
                project.model_copy(update={"runs": ()})
            )
            for old_revision in self._list_revisions()[:-1]:
                self._get_revision_path(old_revision).unlink()

    def list_run_keys(self) -> set[str]:
        """Return the keys of the runs that have a file in the store."""
        return {path.stem for path in self.directory.glob(f"*{SUFFIX}")}

    def write_run(self, key: str, run: Result) -> None:
        Project(maze=run.recipe.maze, runs=(run,)).save(self._get_run_path(key))

    def delete_runs_except(self, keys: Collection[str]) -> None:
        with add_error_context(self.directory.parent):
            for key in self.list_run_keys().difference(keys):
                self._get_run_path(key).unlink()

    def append_demonstration(self, demonstration: Demonstration, revision: int) -> None:
        """Append `demonstration` to the log, tagged with `revision`.

        There is no fsync: once the OS has the line, killing the process cannot lose it.
        """
        with (
            add_error_context(self.directory.parent),
            (self.directory / DEMONSTRATION_LOG_FILENAME).open("ab") as file,
        ):
            file.write(f"\n{revision} {demonstration.model_dump_json()}".encode())

    def delete_revisions(self) -> None:
        """Delete all revisions, so that the store is not offered for recovery."""
        with suppress(OSError):
            for revision in self._list_revisions():
                self._get_revision_path(revision).unlink()

    def delete_directory(self) -> None:
        self.delete_revisions()
        shutil.rmtree(self.directory, ignore_errors=True)
        self.release_lock()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()

    @property
    def is_empty(self) -> bool:
        return not self._list_revisions()

    @property
    def latest_revision(self) -> int:
        return max(
            [*self._list_revisions(), *(revision for revision, _ in self._read_demonstration_log())]
        )

    @property
    def modified_time(self) -> datetime:
        return datetime.fromtimestamp((get_mtime_ns(self.directory) or 0) / 1e9)

    def read_manifest(self) -> RecoveryManifest:
        """Return the manifest, or a default if it is unreadable: recovery works without it."""
        try:
            return RecoveryManifest.model_validate(
                json.loads((self.directory / MANIFEST_FILENAME).read_bytes())
            )
        except OSError, ValueError:
            return RecoveryManifest(runs=tuple(self.list_run_keys()))

    def _read_demonstration_log(self) -> Iterator[tuple[int, Demonstration]]:
        with suppress(OSError):
            for line in (self.directory / DEMONSTRATION_LOG_FILENAME).read_bytes().splitlines():
                revision, _, record = line.partition(b" ")
                with suppress(ValueError):  # a truncated line
                    yield int(revision), Demonstration.model_validate_json(record)

    def recover_project(self) -> RecoveredProject:
        """Return the latest revision, with its runs and the demonstrations logged after it."""
        manifest, latest_revision = self.read_manifest(), max(self._list_revisions(), default=0)
        project, path = (
            read_project(self._get_revision_path(latest_revision)),
            Path(manifest.path) if manifest.path else None,
        )
        logged = [
            demonstration
            for revision, demonstration in self._read_demonstration_log()
            if revision > latest_revision
        ]
        demonstrations = (*project.demonstrations, *logged)[:MAX_DEMONSTRATIONS]
        runs, warnings = self._read_runs(manifest.runs, path), []
        if lost_count := len(manifest.runs) - len(runs):
            warnings.append(f"{format_count(lost_count, 'run')} could not be recovered.")
        if path and get_mtime_ns(path) != manifest.stamp:
            warnings.append(f"{path} has changed since, so Save will ask for a name.")
            path = None
        return RecoveredProject(
            project.replace_fields(demonstrations=demonstrations, runs=runs), path, warnings
        )

    def _read_runs(self, keys: Sequence[str], original_path: Path | None) -> list[Result]:
        runs_by_key: dict[str, Result] = {}
        for path in filter(None, [*map(self._get_run_path, keys), original_path]):
            if runs_by_key.keys() >= set(keys):
                break
            with suppress(InputError):
                runs_by_key |= {compute_run_key(run): run for run in read_project(path).runs}
        return [runs_by_key[key] for key in keys if key in runs_by_key]


def find_abandoned_stores(root_directory: Path) -> Iterator[RecoveryStore]:
    """Lock and yield each store in `root_directory` whose window has exited, newest first."""
    try:
        stores = [RecoveryStore(path) for path in root_directory.iterdir() if path.is_dir()]
    except OSError:
        return
    for store in sorted(stores, key=lambda store: store.modified_time, reverse=True):
        if not store.try_lock():
            continue
        if store.is_empty:
            store.delete_directory()
        else:
            yield store
