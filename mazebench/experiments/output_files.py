"""A study's output files. Only unmodified files that a study wrote are replaced or deleted."""

import filecmp
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from mazebench.experiments.result_store import ResultStore
from mazebench.io.filesystem import add_error_context, write_bytes


class OutputFiles:
    def __init__(self, directory: Path, store: ResultStore) -> None:
        self._directory, self._store = directory, store
        self.notes: list[str] = []  # one for each backup

    @contextmanager
    def reserve_path(self, name: str) -> Iterator[Path]:
        """Yield the path to write `name` to, after backing up any user file that is there."""
        path = self._directory / name
        with add_error_context(path):
            is_foreign = path.is_file() and not self._is_generated(path)
            backup = path.rename(_find_backup_path(path)) if is_foreign else None
        yield path
        with add_error_context(path):
            self._store.record_file(name, _hash_file(path))
            if backup and filecmp.cmp(backup, path, shallow=False):
                backup.unlink()
            elif backup:
                self.notes.append(f"The existing {name} was kept as {backup.name}.")

    def write_file(self, name: str, content: bytes) -> None:
        with self.reserve_path(name) as path:
            write_bytes(content, path)

    def delete_generated(self, patterns: Iterable[str]) -> None:
        """Delete the files that match `patterns` and are as a study wrote them."""
        with add_error_context(self._directory):
            for path in [path for pattern in patterns for path in self._directory.glob(pattern)]:
                if path.is_file() and self._is_generated(path):
                    path.unlink()

    def _is_generated(self, path: Path) -> bool:
        digest = self._store.get_file_digest(path.relative_to(self._directory).as_posix())
        return digest is not None and digest == _hash_file(path)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _find_backup_path(path: Path) -> Path:
    candidates = (path.with_stem(f"{path.stem}.backup-{number}") for number in count(1))
    return next(
        candidate for candidate in candidates if not candidate.exists(follow_symlinks=False)
    )
