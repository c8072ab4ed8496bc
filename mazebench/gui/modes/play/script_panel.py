"""The panel that configures and runs the scripted demonstrator."""

from collections.abc import Iterator
from time import monotonic

from PySide6.QtWidgets import QWidget

from mazebench.demonstrations.demonstration import Demonstration
from mazebench.demonstrations.settings import (
    DemonstratorSettings,
    apply_demonstrator_name,
    resolve_demonstrator_settings,
)
from mazebench.gui.commands import Commands
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import create_button, create_column, create_heading
from mazebench.gui.widgets.run_controls import SettingsFormStack
from mazebench.worlds.maze import Maze
lazy from mazebench.demonstrations.demonstrator import generate_demonstrations

ADD_LABEL = "Add scripted demonstrations"


class ScriptPanel(QWidget):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__()
        self._document = document
        self._job_runner = LatestJobRunner(self)
        self.forms = SettingsFormStack()
        self._default_script: object = None
        self.add_button = create_button(
            ADD_LABEL, "Let a script play, and add its episodes to the list.", self._start_or_cancel
        )
        self.setLayout(
            create_column(create_heading("Scripted demonstrator"), self.forms, self.add_button)
        )
        commands.link_buttons(script=self.add_button)
        document.maze_changed.connect(self._on_maze_changed)

    def _on_maze_changed(self) -> None:
        self._cancel_job()
        if (
            default_script := resolve_demonstrator_settings(
                self._document.maze, {}, self._document.project.script
            )
        ) != self._default_script:
            self._default_script = default_script
            self.forms.show_values(default_script)

    def _start_or_cancel(self) -> None:
        if self._job_runner.is_busy:
            self._cancel_job()
            return
        project, script = self._document.project, self.forms.form.values
        seed = project.seed + len(project.demonstrations)
        self._job_runner.stream_items(
            lambda: _generate_demonstrations(project.maze, script, seed), self._on_progress
        )

    def _cancel_job(self) -> None:
        self._job_runner.cancel()
        self.add_button.setText(ADD_LABEL)

    def _on_progress(self, update: str | list[Demonstration]) -> None:
        if isinstance(update, str):
            self.add_button.setText(f"Cancel ({update})")
        else:
            self._cancel_job()
            self._document.add_demonstrations(
                ADD_LABEL,
                [
                    apply_demonstrator_name(demonstration, self._document.demonstrator)
                    for demonstration in update
                ],
            )


def _generate_demonstrations(
    maze: Maze, script: DemonstratorSettings, seed: int
) -> Iterator[str | list[Demonstration]]:
    """Yield progress messages, and finally the list of demonstrations."""
    demonstrations, last_report_time = [], monotonic()
    for demonstration in generate_demonstrations(maze, script, seed):
        demonstrations.append(demonstration)
        if monotonic() > last_report_time + 0.1:
            last_report_time = monotonic()
            yield f"{len(demonstrations)} of {script.count}"
    yield demonstrations
