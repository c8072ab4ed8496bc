"""The open project. Panels display it and submit edits; it signals what changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mazebench.core.errors import InputError
from mazebench.demonstrations.demonstration import (
    MAX_DEMONSTRATIONS,
    Demonstration,
    is_ranked_by_return,
)
from mazebench.gui.project.default_gamma import DefaultGamma
from mazebench.gui.project.replay_cache import ReplayCache
from mazebench.io.project import Project, ProjectFile, read_checksums
from mazebench.training.result import Result
from mazebench.worlds.maze import Maze
lazy from mazebench.demonstrations.ranks import RankedDemonstration, apply_rank_changes

UNDO_LIMIT = 300
SHORT_RUN_SECONDS = 10


@dataclass(eq=False)
class _EditCommand(QUndoCommand):
    name: str
    on_redo: Callable[[], None]
    on_undo: Callable[[], None]
    is_mergeable: bool = False

    def __post_init__(self) -> None:
        super().__init__(self.name)

    def id(self) -> int:
        return 0 if self.is_mergeable else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _EditCommand) or other.name != self.name:
            return False
        self.on_redo = other.on_redo
        return True

    def redo(self) -> None:
        self.on_redo()

    def undo(self) -> None:
        self.on_undo()


class Document(QObject):
    opened = Signal()
    project_saved = Signal(object)  # the Project that was saved
    maze_changed = Signal()
    demonstrations_changed = Signal()  # also emitted when the maze changes
    runs_changed = Signal()
    changed = Signal()

    def __init__(self, parent: QObject, project: Project) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.undo_stack.setUndoLimit(UNDO_LIMIT)
        self.demonstrator: str | None = None  # the name recorded with new demonstrations
        self.default_gamma = DefaultGamma(self)
        self.replay_cache = ReplayCache(self, project)
        self.replay_cache.finished.connect(self._on_replay_finished)
        self.open_project(project, "Untitled", None)

    def open_project(
        self, project: Project, name: str, path: Path | None, is_recovered: bool = False
    ) -> None:
        """Replace the open project with `project`, clear the undo stack and emit the signals."""
        self.project = self._saved_project = project
        self.name, self._is_recovered = name, is_recovered
        self.file: ProjectFile | None = None
        if path:
            source = project.get_source_file(path)
            self.file = ProjectFile(path, source.checksums if source else read_checksums(path))
        self.replay_cache.set_project(project)
        self.default_gamma.set_maze(project.maze, is_edit=False)
        self.undo_stack.clear()
        signals = self.opened, self.maze_changed, self.demonstrations_changed, self.runs_changed
        for signal in (*signals, self.changed):
            signal.emit()

    def mark_saved(self, project: Project, file: ProjectFile) -> None:
        """Record that `project` was written to `file`."""
        self._saved_project, self.name, self.file = project, file.path.stem, file
        self._is_recovered = False
        self.project_saved.emit(project)
        self.changed.emit()

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    @property
    def maze(self) -> Maze:
        return self.project.maze

    @property
    def entries(self) -> list[RankedDemonstration]:
        """The demonstrations replayed on the maze, best first; empty while replay is pending."""
        return self.replay_cache.current_results.entries

    def get_replayable_project(self) -> Project:
        """Wait for replay; return the project with only replayable demonstrations and
        preferences.
        """
        replayed = self.replay_cache.wait_for_results()
        replayable = {
            "demonstrations": replayed.demonstrations,
            "preferences": replayed.preferences,
        }
        return self.project.model_copy(update=replayable)

    def get_normalized_demonstrations(self) -> tuple[Demonstration, ...]:
        """Return the demonstrations with a rank on all of them, or on none."""
        entries = self.replay_cache.wait_for_results().entries

        stored = self.project.demonstrations
        return stored if is_ranked_by_return(stored) else apply_rank_changes(entries, {})

    def _on_replay_finished(self) -> None:
        self.demonstrations_changed.emit()
        self.changed.emit()

    @property
    def is_modified(self) -> bool:
        return self._is_recovered or self.project != self._saved_project

    @property
    def has_unsaved_work(self) -> bool:
        """Whether to prompt before closing. Short runs on an unedited preset do not count."""
        current, saved = self.project, self._saved_project
        if self.path or self._is_recovered:
            return self.is_modified
        user_fields = ("maze", "question", "demonstrations", "preferences", "race", "candidates")
        is_edited = any(getattr(current, name) != getattr(saved, name) for name in user_fields)
        return is_edited or any(
            run.recipe.is_edited or run.seconds > SHORT_RUN_SECONDS for run in current.runs
        )

    def set_fields(self, **fields: object) -> None:
        """Replace `fields` of the project without adding an undo step."""
        previous, self.project = self.project, self.project.replace_fields(**fields)
        is_maze_changed = self.project.maze is not previous.maze
        if is_maze_changed or fields.keys() & {"demonstrations", "preferences"}:
            self.replay_cache.set_project(self.project)
        if is_maze_changed:
            self.default_gamma.set_maze(self.maze, is_edit=True)
            self.maze_changed.emit()
        if is_maze_changed or fields.keys() & {"demonstrations", "preferences", "grading"}:
            self.demonstrations_changed.emit()
        if "runs" in fields:
            self.runs_changed.emit()
        self.changed.emit()

    def edit_fields(self, undo_text: str, *, is_mergeable: bool = False, **fields: object) -> None:
        """Replace `fields` as an undo step named `undo_text`.

        `is_mergeable` merges consecutive edits, such as a slider drag, into one step.
        """
        previous = {name: getattr(self.project, name) for name in fields}
        if previous != fields:
            redo, undo = partial(self.set_fields, **fields), partial(self.set_fields, **previous)
            self.undo_stack.push(_EditCommand(undo_text, redo, undo, is_mergeable))

    def replace_maze(self, undo_text: str, maze: Maze) -> None:
        """Set `maze` as an undo step, dropping the question and settings of a preset's maze."""
        previous = self.project
        preset_settings = dict(
            previous.settings.items() & ({} if self.path else self._saved_project.settings).items()
        )

        is_user_question = self.path or previous.question != self._saved_project.question
        question = previous.question if is_user_question else ""

        def redo_replacement() -> None:
            user_settings = dict(self.project.settings.items() - preset_settings.items())
            self.set_fields(
                maze=maze, question=question, exercises=(), script={}, settings=user_settings
            )

        def undo_replacement() -> None:
            settings = preset_settings | self.project.settings
            restored_fields = {
                "question": previous.question,
                "exercises": previous.exercises,
                "script": previous.script,
            }
            self.set_fields(maze=previous.maze, settings=settings, **restored_fields)

        self.undo_stack.push(_EditCommand(undo_text, redo_replacement, undo_replacement))

    def add_demonstrations(self, undo_text: str, added: Sequence[Demonstration]) -> None:
        """Append `added` as an undo step, ranked below the rest: two rankings are not
        comparable.
        """
        stored = self.project.demonstrations
        last_rank = max((demonstration.rank or 0 for demonstration in stored), default=0)
        demonstrations = (
            *stored,
            *(
                demonstration.replace_rank(demonstration.rank and demonstration.rank + last_rank)
                for demonstration in added
            ),
        )
        if len(demonstrations) > MAX_DEMONSTRATIONS:
            raise InputError(f"a project holds at most {MAX_DEMONSTRATIONS:,} demonstrations")
        self.edit_fields(undo_text, demonstrations=demonstrations)

    def add_runs(self, *runs: Result) -> None:
        self.set_fields(runs=(*self.project.runs, *runs))

    def remove_runs(self, *runs: Result) -> None:
        """Remove `runs`, compared by identity, without adding an undo step."""
        self.set_fields(runs=[run for run in self.project.runs if id(run) not in map(id, runs)])

    def delete_runs(self, *runs: Result) -> None:
        """Remove `runs` as an undo step."""
        edit = _EditCommand(
            "Delete runs", lambda: self.remove_runs(*runs), lambda: self.add_runs(*runs)
        )
        self.undo_stack.push(edit)
