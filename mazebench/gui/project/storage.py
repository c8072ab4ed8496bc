"""Opening and saving, and the prompt before unsaved work is discarded."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.file_chooser import FileChooser
from mazebench.gui.dialogs.message_boxes import ask_question, show_warning
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.modes.play.play_controller import PlayController
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.project.document import Document
from mazebench.gui.project.import_controller import load_project
from mazebench.gui.project.recent_files import RecentFiles
from mazebench.io.demonstration_jsonl import write_demonstrations
from mazebench.io.mazes.writer import (
    FILE_TYPES,
    encode_maze_files,
    list_unsupported_features,
    write_files,
)
from mazebench.io.presets import load_presets
from mazebench.io.project import SUFFIX, SUFFIXES, Project, ProjectFile, SaveConflictError
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
lazy from mazebench.demonstrations.replayer import Replayer

MAZE_FILE_PATTERNS = (
    "*.txt *.csv *.tsv *.npy *.lay *.map *.scen *.num *.maz *.png *.gif *.bmp *.jpg *.svg"
)
NEW_MAZE_SHAPE = 9, 13

Answer = QMessageBox.StandardButton


def get_name_and_path(world: str) -> tuple[str, Path | None]:
    """Return the display name of `world`, and its save path if it is a project file.

    A maze file has no save path, because it cannot store a project.
    """
    if world in load_presets():
        return load_presets()[world].title, None
    if api.is_task_id(world):
        return world, None
    path = Path(world).absolute()
    return path.stem, path if api.is_project_file(path) else None


def _read_for_import(path: Path, maze: Maze) -> tuple[tuple[Demonstration, ...], str | None]:
    """Return the demonstrations in `path`, and a warning if only some replay on `maze`."""
    demonstrations, replayer = api.load_demonstrations(path), Replayer(maze)
    if not demonstrations:
        raise InputError(f"{path.name}: has no demonstrations")
    failed_indices = [
        index
        for index, demonstration in enumerate(demonstrations)
        if not replayer.replay(demonstration)
    ]
    if not failed_indices:
        return demonstrations, None
    message = f"{path.name}: {replayer.describe_failures(demonstrations, failed_indices)}"
    if len(failed_indices) == len(demonstrations):
        raise InputError(message)
    return demonstrations, f"{message}. They are listed, but not used."


class Storage:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        train_controller: TrainController,
        play_controller: PlayController,
        file_chooser: FileChooser,
        commands: Commands,
    ) -> None:
        self._window, self._document = window, document
        self._train_controller, self._play_controller = train_controller, play_controller
        self._file_chooser, self._commands = file_chooser, commands
        self.recent_files = RecentFiles(window, commands)
        self.recent_files.path_selected.connect(self._open_recent)
        commands.bind_handlers(
            new=partial(self._create_project, "compass"),
            new_heading=partial(self._create_project, "heading"),
            open=self._choose_and_open,
            save=self.save_project,
            save_as=lambda: self._save_as(self._document.name),
            export_maze=self._export_maze,
            import_demos=self._import_demonstrations,
            export_demos=self._export_demonstrations,
        )

    def confirm_close(self) -> bool:
        """Offer to save any unsaved work; return whether the project may be closed."""
        if not (
            self._document.has_unsaved_work
            or self._train_controller.has_unsaved_work
            or self._play_controller.is_episode_active
        ):
            return True
        question = f'Save the changes to "{self._document.name}"?'
        answer = ask_question(self._window, question, Answer.Save | Answer.Discard | Answer.Cancel)
        return self.save_project() if answer == Answer.Save else answer == Answer.Discard

    def open_world(self, world: str) -> None:
        if self.confirm_close() and (project := load_project(self._window, world)):
            self._document.open_project(project, *get_name_and_path(world))
            self._train_controller.select_last_result()
            self.add_to_recent(world)

    def add_to_recent(self, world: str) -> None:
        """Add `world` to the recent files, unless it is a preset or task, which the gallery
        lists.
        """
        if world not in load_presets() and not api.is_task_id(world):
            self.recent_files.add_path(Path(world))

    def _open_recent(self, path: Path) -> None:
        if not os.access(path, os.F_OK):
            self.recent_files.remove_path(path)
            raise InputError(f"{path} is no longer there, so it has left the recent files")
        self.open_world(str(path))

    def _create_project(self, moves: str) -> None:
        if self.confirm_close():
            maze = Maze.create_blank(*NEW_MAZE_SHAPE).with_rules(
                Rules().replace_fields(moves=moves)
            )
            self._document.open_project(Project(maze=maze), "Untitled", None)
            self._commands["design"].trigger()

    def _choose_and_open(self) -> None:
        if path := self._file_chooser.get_open_path(
            "Open", f"Projects and mazes (*{SUFFIX} {MAZE_FILE_PATTERNS})"
        ):
            self.open_world(str(path))

    def save_project(self) -> bool:
        """Save to the project's file, asking for one if needed; return whether it saved."""
        file = self._document.file
        if file and file.path.suffix.lower() in SUFFIXES:
            return self._save_to(file)
        return self._save_as(self._document.name)

    def _save_as(self, name: str) -> bool:
        path = self._file_chooser.get_save_path("Save the project", name, {SUFFIX: "Projects"})
        return path is not None and self._save_to(ProjectFile(path))

    def _save_to(self, file: ProjectFile, force: bool = False) -> bool:
        self._play_controller.end_episode()
        unfinished_runs = self._train_controller.get_unfinished_results()
        project = self._document.project
        runs = *project.runs, *unfinished_runs
        try:
            run_with_progress(
                "Saving", lambda: file.write(project.replace_fields(runs=runs), force=force)
            )
        except SaveConflictError:
            return self._resolve_conflict(file)
        self._document.mark_saved(project, file)
        self._train_controller.mark_saved()
        self.recent_files.add_path(file.path)
        return True

    def _resolve_conflict(self, file: ProjectFile) -> bool:
        """Ask what to do about another program's changes to `file`; return whether it saved."""
        question = (
            f'"{file.path.name}" was changed by another window or program.\n\n'
            "Save under another name to keep both versions. Overwrite discards the other changes."
        )
        labels = {Answer.Save: "Save as…", Answer.Discard: "Overwrite"}
        buttons = Answer.Save | Answer.Discard | Answer.Cancel
        answer = ask_question(self._window, question, buttons, Answer.Save, labels)
        if answer == Answer.Save:
            return self._save_as(f"{file.path.stem} copy")
        return answer == Answer.Discard and self._save_to(file, force=True)

    def _export_maze(self) -> None:
        if path := self._file_chooser.get_save_path(
            "Export the maze", self._document.name, FILE_TYPES
        ):
            maze = self._document.maze
            files = run_with_progress("Exporting", lambda: encode_maze_files(maze, path))
            warnings = [
                f"It has no room for {feature}."
                for feature in list_unsupported_features(maze, path)
            ]
            warnings += [
                f"It replaces {file_path.name}."
                for file_path in files
                if file_path != path and file_path.exists()
            ]
            buttons = Answer.Save | Answer.Cancel
            if (
                not warnings
                or ask_question(self._window, " ".join(warnings), buttons) == Answer.Save
            ):
                run_with_progress("Exporting", lambda: write_files(files))

    def _import_demonstrations(self) -> None:
        if path := self._file_chooser.get_open_path(
            "Import demonstrations", f"Demonstrations (*.jsonl *{SUFFIX})"
        ):
            read = partial(_read_for_import, path, self._document.maze)
            demonstrations, warning = run_with_progress("Importing", read)
            self._document.add_demonstrations("Import demonstrations", demonstrations)
            if warning:
                show_warning(self._window, warning)

    def _export_demonstrations(self) -> None:
        if not self._document.project.demonstrations:
            raise InputError("there are no demonstrations yet: record some in Play")
        file_types = {".jsonl": "Demonstrations"}
        if path := self._file_chooser.get_save_path(
            "Export demonstrations", self._document.name, file_types
        ):
            demonstrations = self._document.get_normalized_demonstrations()
            run_with_progress("Exporting", partial(write_demonstrations, demonstrations, path))
