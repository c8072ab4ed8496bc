"""Open and save file dialogs."""

import os
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from mazebench.gui.dialogs.message_boxes import Answer, ask_question
from mazebench.io.filesystem import check_suffix

ALL_FILES_FILTER = "All files (*)"


class FileChooser:
    """Shows file dialogs, starting in the directory of the last selected file."""

    def __init__(self, window: QWidget, directory: Path) -> None:
        self._window, self._directory = window, directory

    def get_open_path(self, title: str, name_filter: str) -> Path | None:
        """Ask for an existing file matching `name_filter`; return None if cancelled."""
        dialog = QFileDialog(
            self._window, title, str(self._directory), f"{name_filter};;{ALL_FILES_FILTER}"
        )
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        return self._run_dialog(dialog)

    def get_save_path(
        self, title: str, default_name: str, file_types: Mapping[str, str]
    ) -> Path | None:
        """Ask for a path with a suffix in `file_types`; return None if cancelled.

        A name without a suffix gets that of the selected filter.
        """
        suffixes = {
            f"{description} (*{suffix})": suffix for suffix, description in file_types.items()
        }
        dialog = QFileDialog(self._window, title, str(self._directory), ";;".join(suffixes))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.filterSelected.connect(
            lambda name_filter: dialog.setDefaultSuffix(suffixes[name_filter])
        )
        dialog.setDefaultSuffix(default_suffix := next(iter(file_types)))
        dialog.selectFile(default_name + default_suffix)
        # A native dialog would confirm the name as typed, before the suffix is added.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        path = self._run_dialog(dialog)
        if path and "" not in file_types:
            check_suffix(path, file_types, "the file")
        if path and os.path.lexists(path) and not self._confirm_overwrite(path):
            return self.get_save_path(title, default_name, file_types)
        return path

    def _confirm_overwrite(self, path: Path) -> bool:
        question = f'"{path.name}" already exists. Replace it?'
        return ask_question(self._window, question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes

    def _run_dialog(self, dialog: QFileDialog) -> Path | None:
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if path:
            self._directory = path.parent
        return path
