"""The form of a custom study: the algorithm list, its worlds, and up to two swept settings."""

import re
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QPushButton, QWidget

from mazebench.core.errors import InputError
from mazebench.core.settings import format_setting
from mazebench.gui.modes.compare.algorithm_list import AlgorithmList
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import create_label, describe_widget
from mazebench.gui.widgets.settings_form import ChoiceField
from mazebench.io.presets import load_presets

NO_SWEEP = "no sweep"
SWEEP_COUNT = 2
OTHER_WORLDS_NOTE = (
    "What the entrants and the sweeps do not set follows each world: see settings.csv."
)


class StudyForm(QWidget):
    def __init__(self, document: Document, algorithm_list: AlgorithmList) -> None:
        super().__init__()
        self._document, self._algorithm_list = document, algorithm_list
        self.worlds_button, menu = QPushButton(), QMenu(self)
        describe_widget(self.worlds_button, "Worlds", "The open world, and any presets beside it.")
        self.worlds_button.setMenu(menu)
        self.preset_actions = {
            name: menu.addAction(preset.title) for name, preset in load_presets().items()
        }
        for action in self.preset_actions.values():
            action.setCheckable(True)
            action.toggled.connect(self.refresh)
        self.stages, self._stages_label = QLineEdit(placeholderText="all"), create_label("Stages")
        describe_widget(
            self.stages, "Stages", "How many demonstrations each stage has: 4, 6, 8, 10."
        )
        boxes = [QLineEdit() for _ in range(SWEEP_COUNT)]
        self.sweeps = [
            (ChoiceField((), partial(self._on_sweep_selected, box)), box) for box in boxes
        ]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        rows = [
            (create_label("Worlds"), self.worlds_button),
            *self.sweeps,
            (self._stages_label, self.stages),
        ]
        for row_index, widgets in enumerate(rows):
            for column_index, widget in enumerate(widgets):
                grid.addWidget(widget, row_index, column_index)
        for setting, values in self.sweeps:
            setting.setMinimumContentsLength(12)
            describe_widget(setting, "Swept setting", "A setting to sweep. Two make a heat map.")
            describe_widget(
                values, "Swept values", "Its values, with commas or spaces between them."
            )

    def _on_sweep_selected(self, values: QLineEdit, name: object) -> None:
        """Prefill `values` with the choices of the setting `name`, or with its current value."""
        all_settings = (
            self._algorithm_list.resolve_settings(index)
            for index in range(len(self._algorithm_list.configs))
        )
        settings = next(
            (candidate for candidate in all_settings if name in candidate.get_adjustable_names()),
            None,
        )
        value_texts = settings and (
            settings.get_choices(str(name)) or [format_setting(getattr(settings, str(name)))]
        )
        values.setText(", ".join(value_texts or ()))
        self.refresh()

    def refresh(self) -> None:
        algorithms = self._algorithm_list.algorithms
        names = dict.fromkeys(
            name for algorithm in algorithms for name in algorithm.settings.get_adjustable_names()
        )
        for setting, values in self.sweeps:
            setting.set_choices([NO_SWEEP, *names])
            values.setEnabled(setting.currentText() != NO_SWEEP)
        for widget in (self.stages, self._stages_label):
            widget.setVisible(any(algorithm.min_demonstrations for algorithm in algorithms))
        other_count = len(self._get_other_worlds())
        self.worlds_button.setText(
            f"this one and {other_count} more" if other_count else "this one"
        )

    def _get_other_worlds(self) -> list[str]:
        checked = (name for name, action in self.preset_actions.items() if action.isChecked())
        return [
            name
            for name in checked
            if self._document.name not in (name, load_presets()[name].title)
        ]

    def get_study_spec(self) -> dict[str, object]:
        """Return the study as a study file's table; the open world has the document's name."""
        swept = {
            setting_box.currentText(): _split_values(values_box)
            for setting_box, values_box in self.sweeps
            if setting_box.currentText() != NO_SWEEP
        }
        for name in (name for name, values in swept.items() if not values):
            raise InputError(f"give the values of {name} to sweep, with commas between them")
        arms = {}
        for config in self._algorithm_list.configs:
            overrides = {
                key: value
                for key, value in self._algorithm_list.get_overrides(config).items()
                if key not in swept
            }
            title = self._algorithm_list.format_title(config.replace_fields(settings=overrides))
            arms[title] = {
                "algorithm": config.algorithm,
                "name": title if overrides else None,
            } | overrides
        other_worlds = [
            {"world": name, "name": load_presets()[name].title} for name in self._get_other_worlds()
        ]
        uses_demonstrations = any(
            algorithm.min_demonstrations for algorithm in self._algorithm_list.algorithms
        )
        return {
            "title": f"A study of {self._document.name}" + " and other worlds" * bool(other_worlds),
            "question": OTHER_WORLDS_NOTE * bool(other_worlds),
            "worlds": [self._document.name, *other_worlds],
            "algorithms": list(arms.values()),
            "settings": swept,
            "demonstrations": (uses_demonstrations and _split_values(self.stages)) or None,
        }


def _split_values(box: QLineEdit) -> list[str]:
    return re.findall(r"[^\s,;]+", box.text())
