"""Incremental storage of a study's finished runs, so that it can resume after a kill."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mazebench.core.errors import InputError
from mazebench.experiments.measures import RunRecord, Trace

DATABASE_FILENAME = "progress.sqlite"
SCHEMA = """
pragma locking_mode = exclusive;
pragma journal_mode = wal;
pragma synchronous = normal;
begin exclusive;
create table if not exists study (fingerprint);
create table if not exists runs (condition, seed, figures, curves, points);
create table if not exists files (name primary key, sha256);
commit;
"""


class ResultStore:
    """An SQLite file, locked until closed. Failed runs are not stored, so they are retried."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / DATABASE_FILENAME
        with self._translate_errors():
            self._connection = sqlite3.connect(self._path, timeout=0)
            try:
                self._connection.executescript(SCHEMA)
            except sqlite3.Error:
                self.close()
                raise

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            cause = "another study is running in this folder" if is_busy else error
            raise InputError(f"{self._path}: {cause}") from None

    def get_fingerprint(self) -> str | None:
        with self._translate_errors():
            return next((row[0] for row in self._connection.execute("select * from study")), None)

    def reset_study(self, fingerprint: str) -> None:
        """Delete all run records, and assign the store to the plan with `fingerprint`."""
        with self._translate_errors(), self._connection as connection:
            connection.execute("delete from runs")
            connection.execute("delete from study")
            connection.execute("insert into study values (?)", [fingerprint])

    def add_records(self, records: Iterable[RunRecord]) -> None:
        rows = (_encode_record(record) for record in records if not record.error_message)
        with self._translate_errors(), self._connection as connection:
            connection.executemany("insert into runs values (?, ?, ?, ?, ?)", rows)

    def read_records(self) -> list[RunRecord]:
        with self._translate_errors():
            return [_decode_record(*row) for row in self._connection.execute("select * from runs")]

    def record_file(self, name: str, sha256: str) -> None:
        """Record that a study wrote the file `name`, relative to the output directory."""
        with self._translate_errors(), self._connection as connection:
            connection.execute("insert or replace into files values (?, ?)", [name, sha256])

    def get_file_digest(self, name: str) -> str | None:
        """Return the SHA-256 that `name` had when a study last wrote it, if one did."""
        with self._translate_errors():
            rows = self._connection.execute("select sha256 from files where name = ?", [name])
            return next((row[0] for row in rows), None)

    def close(self) -> None:
        self._connection.close()


def _encode_record(record: RunRecord) -> tuple[object, ...]:
    curves = [(name, *trace[:2], len(trace.points)) for name, trace in record.traces]
    points = b"".join(trace.points for _, trace in record.traces)
    metrics = np.array(record.metrics).tobytes()
    return record.condition_index, record.seed, metrics, json.dumps(curves), points


def _decode_record(
    condition_index: int, seed: int, metrics: bytes, curves: str, points: bytes
) -> RunRecord:
    traces = []
    for name, x_label, is_logarithmic, size in json.loads(curves):
        traces.append((name, Trace(x_label, is_logarithmic, points[:size])))
        points = points[size:]
    return RunRecord(condition_index, seed, tuple(np.frombuffer(metrics).tolist()), tuple(traces))
