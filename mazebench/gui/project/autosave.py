"""Maintains a recovery store while the project has unsaved changes."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mazebench.gui.modes.play.play_controller import PlayController
from mazebench.gui.project.document import Document
from mazebench.io.project import Project
from mazebench.io.recovery import RecoveryManifest, RecoveryStore, compute_run_key, get_mtime_ns
from mazebench.training.result import Result

FIRST_WRITE_TIMEOUT_SECONDS = 1


@dataclass
class _AutosaveSession:
    """The state of one recovery store, from the first change until a save or discard."""

    store: RecoveryStore
    revision: int = 0
    project: Project | None = None  # at `revision`
    first_write: Future[None] | None = None
    run_keys: dict[int, tuple[Result, str]] = field(default_factory=dict)  # by id(run)
    written_keys: set[str] = field(default_factory=set)  # keys of the runs in the store
    # by key, the runs that the store must contain
    required_runs: dict[str, Result] = field(default_factory=dict)
    is_closed: bool = False

    def write_runs(self, runs: dict[str, Result]) -> None:
        """Make the store contain exactly `runs`, unless a newer request has superseded them."""
        if runs is not self.required_runs or self.is_closed:
            return
        if runs.keys() != self.written_keys:
            self.store.delete_runs_except(runs)
            self.written_keys &= runs.keys()
        for key, run in runs.items():
            if key not in self.written_keys and not self.is_closed:
                self.store.write_run(key, run)
                self.written_keys.add(key)


class Autosave(QObject):
    """Writes the recovery store. Runs are large: each is written once, on a second thread."""

    failed = Signal(object)

    def __init__(self, document: Document, play_controller: PlayController) -> None:
        super().__init__(document)
        self._document, self._play_controller = document, play_controller
        self._recovery_directory: Path | None = None
        self._session: _AutosaveSession | None = None
        self._project_executor, self._run_executor = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._saved_runs: dict[int, Result] = {}  # by id, the runs already in the project file
        self._file_stamp: int | None = None
        document.opened.connect(lambda: self._reset_session(document.project))
        document.project_saved.connect(self._reset_session)
        document.changed.connect(self._sync_store)
        play_controller.changed.connect(self._on_play_changed)
        play_controller.recorded.connect(self._on_episode_recorded)

    def set_directory(self, directory: Path) -> None:
        """Enable autosave in `directory`. Nothing is written before this call."""
        self._recovery_directory = directory
        self._sync_store()

    def open_recovered(
        self, store: RecoveryStore, project: Project, name: str, path: Path | None
    ) -> None:
        """Open the recovered `project`, reusing `store` so that a recovery copy always exists."""
        directory, self._recovery_directory = self._recovery_directory, None
        try:
            self._document.open_project(project, name, path, is_recovered=True)
        finally:
            self._recovery_directory = directory
        stored_keys = store.list_run_keys()
        self._saved_runs = {
            run_id: run
            for run_id, run in self._saved_runs.items()
            if compute_run_key(run) not in stored_keys
        }
        self._session = _AutosaveSession(store, store.latest_revision, written_keys=stored_keys)
        self._sync_store()

    def _reset_session(self, saved_project: Project) -> None:
        self._discard_session()
        self._saved_runs = {id(run): run for run in saved_project.runs if self._document.path}
        self._file_stamp = get_mtime_ns(self._document.path)

    def _on_play_changed(self) -> None:
        """Create the store when an episode starts, so that the episode can be appended to it."""
        if self._play_controller.is_episode_active != bool(self._session):
            self._sync_store()

    def _sync_store(self) -> None:
        document = self._document
        if not (
            self._recovery_directory
            and (document.is_modified or self._play_controller.is_episode_active)
        ):
            self._discard_session()
            return
        session = self._session = self._session or _AutosaveSession(
            RecoveryStore.create_in(self._recovery_directory)
        )
        if session.project is not document.project:
            session.project, session.revision = document.project, session.revision + 1
            path = str(document.path) if document.path else None
            manifest = RecoveryManifest(name=document.name, path=path, stamp=self._file_stamp)
            arguments = session, session.project, session.revision, manifest, self._saved_runs
            future = self._project_executor.submit(self._try_write, self._write_project, *arguments)
            session.first_write = session.first_write or future

    def _on_episode_recorded(self) -> None:
        if (session := self._session) and session.first_write:
            # submitted at the start of the episode, so normally done
            wait([session.first_write], FIRST_WRITE_TIMEOUT_SECONDS)
            self._try_write(
                session.store.append_demonstration,
                self._document.project.demonstrations[-1],
                session.revision,
            )

    def _write_project(
        self,
        session: _AutosaveSession,
        project: Project,
        revision: int,
        manifest: RecoveryManifest,
        saved_runs: dict[int, Result],
    ) -> None:
        if session.is_closed or (revision < session.revision and not session.store.is_empty):
            return  # a newer revision is queued
        session.run_keys = {
            id(run): session.run_keys.get(id(run)) or (run, compute_run_key(run))
            for run in project.runs
        }
        keys = tuple(session.run_keys[id(run)][1] for run in project.runs)
        session.store.write_revision(project, manifest.replace_fields(runs=keys), revision)
        session.required_runs = {
            key: run for run, key in session.run_keys.values() if id(run) not in saved_runs
        }
        self._run_executor.submit(self._try_write, session.write_runs, session.required_runs)

    def _try_write(self, write: Callable[..., None], *arguments: object) -> None:
        try:
            write(*arguments)
        except Exception as error:
            self.failed.emit(error)

    def _discard_session(self) -> None:
        if session := self._session:
            session.is_closed, self._session = True, None
            self._project_executor.submit(self._remove_store, session.store)

    def _remove_store(self, store: RecoveryStore) -> None:
        """Remove `store` after the pending writes of both executors."""
        store.delete_revisions()
        self._run_executor.submit(store.delete_directory)

    def close(self) -> None:
        self._recovery_directory = None
        self._discard_session()
        self._project_executor.shutdown()
        self._run_executor.shutdown()
