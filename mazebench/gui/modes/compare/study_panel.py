"""The study selector, and the buttons that run a study and open its output."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar, QSpinBox, QWidget

from mazebench.algorithms import registry
from mazebench.core.formatting import format_count
from mazebench.experiments.spec import MAX_RUNS, Study, WorldSpec, list_built_in_studies, read_study
from mazebench.experiments.world_filter import find_world_spec, restrict_to_world
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.file_chooser import FileChooser
from mazebench.gui.modes.compare.study_controller import StudyController
from mazebench.gui.modes.compare.study_form import StudyForm
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.high_contrast import CheckBox
from mazebench.gui.widgets.primitives import (
    create_action_button,
    create_column,
    create_label,
    create_row,
    describe_widget,
    format_sentence,
)
from mazebench.gui.widgets.run_controls import RunButton
from mazebench.gui.widgets.settings_form import ChoiceField
from mazebench.io.filesystem import add_error_context
from mazebench.io.project import SUFFIX
lazy from mazebench.experiments.output_directory import REPORT_FILENAME
lazy from mazebench.experiments.plan import Plan
lazy from mazebench.experiments.world_loader import Recording

CUSTOM_STUDY_LABEL = "My own, from the entrants"
DEFAULT_SEED_COUNT = 20


class StudyPanel(QWidget):
    study_selected = Signal()

    def __init__(
        self,
        document: Document,
        controller: StudyController,
        study_form: StudyForm,
        chooser: FileChooser,
        commands: Commands,
    ) -> None:
        super().__init__()
        self._document, self._controller, self._chooser = document, controller, chooser
        self._commands, self.study_form = commands, study_form
        self._study_paths = dict(list_built_in_studies())
        self._recording_paths: list[Path] = []
        self.loaded_study: Study | None = None  # None for a custom study
        self.study_box = ChoiceField((CUSTOM_STUDY_LABEL, *self._study_paths), self._select_study)
        self.study_box.setSizeAdjustPolicy(
            self.study_box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.study_box.setMaxVisibleItems(20)
        describe_widget(
            self.study_box, "Study", "One of your own, or a built-in one with published figures."
        )
        self.run_button, self.progress_bar, self.status_label = (
            RunButton(commands["study"]),
            QProgressBar(),
            create_label(),
        )
        self.progress_bar.setAccessibleName("Progress of the study")
        self.progress_bar.setTextVisible(False)
        self.progress_bar.setFixedHeight(6)
        self.status_label.setMinimumHeight(self.fontMetrics().lineSpacing())
        self.seeds = QSpinBox(minimum=1, maximum=MAX_RUNS, value=DEFAULT_SEED_COUNT)
        describe_widget(self.seeds, "Seeds", "How many runs each condition gets.")
        self.jobs = QSpinBox(maximum=1024)
        self.jobs.setSpecialValueText("all")
        describe_widget(self.jobs, "Workers", "The most cores to use. The results are the same.")
        self.cluster = QLineEdit(placeholderText="Dask scheduler's address, if any")
        describe_widget(
            self.cluster, "Cluster", "Run it on a Dask cluster, and not on this computer."
        )
        self.open_world_only_box, self.demonstrations_label = (
            CheckBox("Only in the open world"),
            create_label(),
        )
        describe_widget(
            self.open_world_only_box, "Only here", "Leave out the study's other worlds."
        )
        self.recordings_button, self.report_button, directory_button, open_button = (
            create_action_button(commands[name])
            for name in ("add_recordings", "open_report", "open_folder", "open_study")
        )
        top_row = create_row(self.study_box, open_button)
        top_row.setStretch(0, 1)
        self.setLayout(
            create_column(
                top_row,
                self.run_button,
                self.progress_bar,
                self.status_label,
                create_row(self.report_button, directory_button, None, self.recordings_button),
                create_row(
                    create_label("Seeds"), self.seeds, None, create_label("Workers"), self.jobs
                ),
                self.open_world_only_box,
                self.demonstrations_label,
                self.cluster,
                study_form,
            )
        )
        commands.bind_handlers(
            study=self._run_or_cancel,
            open_study=self._open_study,
            add_recordings=self._add_recordings,
            open_report=partial(self._open_output, page=True),
            open_folder=partial(self._open_output, page=False),
        )
        controller.changed.connect(self._refresh)
        document.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _select_study(self, name: object) -> None:
        path = self._study_paths.get(str(name))
        self.loaded_study, self._recording_paths = read_study(path) if path else None, []
        self.seeds.setValue(
            len(self.loaded_study.seeds) if self.loaded_study else DEFAULT_SEED_COUNT
        )
        self._controller.clear()
        self.study_selected.emit()

    def _open_study(self) -> None:
        if path := self._chooser.get_open_path("Open a study", "Studies (*.toml)"):
            read_study(path)
            self._study_paths[name := f"{path.parent.name}/{path.name}"] = path
            self.study_box.set_choices([CUSTOM_STUDY_LABEL, *self._study_paths])
            self.study_box.show_value(name)
            self._select_study(name)

    def _add_recordings(self) -> None:
        name_filter = f"Demonstrations (*.jsonl *{SUFFIX})"
        if (
            path := self._chooser.get_open_path("Add recordings", name_filter)
        ) and path not in self._recording_paths:
            self._recording_paths.append(path)
            self._refresh()

    def _run_or_cancel(self) -> None:
        if self._controller.status.is_running:
            self._controller.cancel()
        else:
            cluster = self.cluster.text().strip() or None
            self._controller.start(self._create_plan_factory(), self.jobs.value() or None, cluster)

    def _create_plan_factory(self) -> Callable[[], Plan]:
        """Return a function that builds the plan on a worker thread; widgets are read now."""
        name, project = self._document.name, self._document.get_replayable_project()
        path, recording_paths = (
            self._study_paths.get(self.study_box.currentText()),
            tuple(self._recording_paths),
        )
        only_world = (
            self._find_open_world_spec()
            if self.open_world_only_box.isVisible() and self.open_world_only_box.isChecked()
            else None
        )
        seed_count, study_spec = (
            self.seeds.value(),
            {} if path else self.study_form.get_study_spec(),
        )

        def create_plan() -> Plan:
            if not path:
                with add_error_context("the study"):
                    return Plan.from_study(
                        Study.model_validate(study_spec | {"seeds": seed_count}),
                        open_projects={name: project},
                    )
            recordings = [
                Recording.from_argument(str(recording_path)) for recording_path in recording_paths
            ]
            study = read_study(path)
            study = (
                study if seed_count == len(study.seeds) else study.replace_fields(seeds=seed_count)
            )
            study = (
                restrict_to_world(study, only_world)
                if only_world and only_world in study.worlds
                else study
            )
            recordings.append(
                Recording(
                    name,
                    project.demonstrations,
                    project.maze,
                    is_required=False,
                    preferences=project.preferences,
                )
            )
            with add_error_context(path.name):
                return Plan.from_study(study, path.parent, recordings)

        return create_plan

    def _find_open_world_spec(self) -> WorldSpec | None:
        return (
            find_world_spec(self.loaded_study, self._document.maze) if self.loaded_study else None
        )

    def _show_open_world_options(self) -> None:
        """Show whether the study will use the project's demonstrations, and the world filter."""
        study, world_spec = self.loaded_study, self._find_open_world_spec()
        uses_recordings = any(
            arm.accepts_recordings
            and registry.get_algorithm_or_placeholder(arm.algorithm).min_demonstrations
            for arm in (study.algorithms if study else ())
        )
        message = ""
        uses_project_demonstrations = (
            uses_recordings and not self._recording_paths
        )  # recording files take precedence
        if (
            uses_project_demonstrations
            and world_spec
            and (count := self._document.replay_cache.replayable_count)
        ):
            world = world_spec.name or self._document.name
            message = f"In {world} it learns from your {format_count(count, 'demonstration')}."
        self.demonstrations_label.setText(message)
        self.demonstrations_label.setVisible(bool(message))
        self.open_world_only_box.setVisible(bool(study and world_spec and len(study.worlds) > 1))

    def _open_output(self, page: bool) -> None:
        if output_directory := self._controller.status.output_directory:
            QDesktopServices.openUrl(
                QUrl.fromLocalFile(output_directory / REPORT_FILENAME if page else output_directory)
            )

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        status = self._controller.status
        self.run_button.set_state(
            *(("Cancel", "stop") if status.is_running else ("Run the study", "play")), True
        )
        self.progress_bar.setMaximum(
            status.result_table.plan.run_count
            if status.result_table
            else int(not status.is_running)
        )
        self.progress_bar.setValue(
            status.result_table.completed_count if status.result_table else 0
        )
        recordings_note = (
            self._recording_paths
            and f"with {format_count(len(self._recording_paths), 'file')} of recordings"
        )
        self.status_label.setText(
            format_sentence(message) if (message := status.message or recordings_note) else ""
        )
        self.study_form.setVisible(not self.loaded_study)
        self.study_form.refresh()
        self._show_open_world_options()
        arms = self.loaded_study.algorithms if self.loaded_study else ()
        self.recordings_button.setVisible(
            any(
                registry.get_algorithm_or_placeholder(arm.algorithm).min_demonstrations
                for arm in arms
            )
        )
        for widget in (
            self.study_box,
            self.seeds,
            self.jobs,
            self.open_world_only_box,
            self.cluster,
            self.study_form,
        ):
            widget.setEnabled(not status.is_running)
        self._commands.set_enabled(
            open_study=not status.is_running, add_recordings=not status.is_running
        )
        self._commands.set_enabled(
            open_report=status.has_report, open_folder=status.output_directory
        )
