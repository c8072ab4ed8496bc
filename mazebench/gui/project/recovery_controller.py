"""Offers to recover unsaved work after a crash. Only an explicit discard deletes it."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mazebench.core.errors import InputError
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.message_boxes import ask_yes_no_later, show_warning
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.project.autosave import Autosave
from mazebench.gui.project.document import Document
from mazebench.gui.project.storage import Storage
from mazebench.io.recovery import RecoveryStore, find_abandoned_stores

DISCARD_TEXT = "Discard"  # no mnemonic: a stray D keypress from Play would trigger it
LATER_HINT = "Later keeps it for the next start, and for File → Recover unsaved work."


class RecoveryController(QObject):
    recovered = Signal()

    def __init__(
        self,
        window: QWidget,
        document: Document,
        storage: Storage,
        autosave: Autosave,
        commands: Commands,
    ) -> None:
        super().__init__(document)
        self._window, self._storage, self._autosave = window, storage, autosave
        self._recovery_directory: Path | None = None
        self._has_warned = False
        commands.bind_handlers(recover=self._on_recover_triggered)
        autosave.failed.connect(self._warn_once)

    def start_recovery(self, directory: Path) -> None:
        """Autosave to `directory`, and offer to recover the abandoned stores there."""
        self._recovery_directory = directory
        self._autosave.set_directory(directory)
        QTimer.singleShot(0, self, self._prompt_for_stores)

    def _on_recover_triggered(self) -> None:
        if not self._prompt_for_stores():
            show_warning(self._window, "There is no unsaved work to recover.")

    def _prompt_for_stores(self) -> bool:
        """Prompt for each abandoned store until one is opened. Return whether any exists."""
        has_stores = False
        for store in (
            find_abandoned_stores(self._recovery_directory) if self._recovery_directory else ()
        ):
            has_stores, is_opened = True, False
            try:
                is_opened = self._prompt_for_store(store)
            finally:
                if not is_opened:
                    store.release_lock()
            if is_opened or not self._window.isVisible():
                break
        return has_stores

    def _prompt_for_store(self, store: RecoveryStore) -> bool:
        """Ask whether to recover or discard `store`; return whether it was opened."""
        manifest = store.read_manifest()
        summary = f'"{manifest.name}" had unsaved work when mazebench stopped'
        timestamp, location = (
            f"{store.modified_time:%Y-%m-%d at %H:%M}",
            manifest.path or "It has no file yet.",
        )
        question = f"{summary}, on {timestamp}.\n{location}\n\n{LATER_HINT}"
        answer = ask_yes_no_later(self._window, question, "&Recover", DISCARD_TEXT)
        if answer:
            try:
                return self._open_store(store, manifest.name)
            except _UnreadableStoreError as error:
                question = f'The work on "{manifest.name}" cannot be recovered.\n\n{error}'
                answer = ask_yes_no_later(self._window, question, None, DISCARD_TEXT)
        if answer is False:
            run_with_progress("Discarding", store.delete_directory)
        return False

    def _open_store(self, store: RecoveryStore, name: str) -> bool:
        if not self._storage.confirm_close():
            return False
        try:
            project, path, warnings = run_with_progress("Recovering", store.recover_project)
        except InputError as error:
            raise _UnreadableStoreError(error) from None
        self._autosave.open_recovered(store, project, name, path)
        self.recovered.emit()
        if self._recovery_directory and (
            other_store := next(find_abandoned_stores(self._recovery_directory), None)
        ):
            other_store.release_lock()
            warnings.append("Another window's work is waiting: see File → Recover unsaved work.")
        if warnings:
            show_warning(self._window, "\n\n".join(warnings))
        return True

    def _warn_once(self, error: Exception) -> None:
        if self._has_warned:
            return
        self._has_warned = True
        if not isinstance(error, InputError):
            raise error
        show_warning(
            self._window, f"Unsaved work cannot be kept against a crash; save often.\n\n{error}"
        )


class _UnreadableStoreError(Exception):
    """The recovery store cannot be read, as distinct from a failure to save the open project."""
