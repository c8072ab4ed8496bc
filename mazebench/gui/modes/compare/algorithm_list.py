"""The project's algorithm configurations, which races compare and studies sweep."""

from collections.abc import Sequence

from mazebench import api
from mazebench.algorithms import registry
from mazebench.algorithms.base import BUDGET_SETTINGS, AlgorithmSettings
from mazebench.algorithms.spec import AlgorithmSpec
from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar, format_setting
from mazebench.gui.project.document import Document
from mazebench.training.run_config import MAX_COMPARED_ALGORITHMS, AlgorithmConfig, RunConfig

DEFAULT_ALGORITHM_COUNT = 3  # taken from the start of the registry if the project lists none


class AlgorithmList:
    def __init__(self, document: Document) -> None:
        self._document = document

    @property
    def configs(self) -> tuple[AlgorithmConfig, ...]:
        defaults = (
            AlgorithmConfig(algorithm=name)
            for name in list(registry.ALGORITHMS)[:DEFAULT_ALGORITHM_COUNT]
        )
        return self._document.project.race or tuple(defaults)

    @property
    def algorithms(self) -> list[AlgorithmSpec]:
        return [registry.get_algorithm_or_placeholder(config.algorithm) for config in self.configs]

    def get_titles(self) -> list[str]:
        """Return the title of each configuration, with duplicates numbered."""
        titles = [self.format_title(config) for config in self.configs]
        occurrences = (titles[: index + 1].count(title) for index, title in enumerate(titles))
        return [
            title if occurrence == 1 else f"{title} ({occurrence})"
            for title, occurrence in zip(titles, occurrences, strict=True)
        ]

    @staticmethod
    def format_title(config: AlgorithmConfig) -> str:
        """Return the algorithm title of `config`, followed by its overrides."""
        algorithm = registry.get_algorithm_or_placeholder(config.algorithm)
        parts, declared = [algorithm.title], algorithm.settings.get_specs()
        for name, value in config.settings.items():
            if name in declared and not (name in BUDGET_SETTINGS and value is None):
                omit_label = algorithm.settings.get_choices(name) and value not in ("on", "off")
                parts.append(
                    format_setting(value)
                    if omit_label
                    else f"{declared[name].label} {format_setting(value)}"
                )
        return " · ".join(parts)

    def resolve_settings(self, index: int) -> AlgorithmSettings:
        """Return the effective settings of the configuration at `index`."""
        project, config = self._document.project, self.configs[index]
        settings_class = registry.get_algorithm_or_placeholder(config.algorithm).settings
        gamma = self._document.default_gamma.value
        return settings_class.resolve_settings(
            project.maze, project.settings, self.get_overrides(config), gamma
        ).without_controls()

    @staticmethod
    def get_overrides(config: AlgorithmConfig) -> dict[str, Scalar]:
        """Return the settings of `config`, less any that its plugin no longer has or accepts."""
        return registry.get_algorithm_or_placeholder(config.algorithm).settings.select_applicable(
            config.settings
        )

    def create_run_configs(self) -> list[RunConfig]:
        """Return one RunConfig per configuration; raise InputError if one cannot run."""
        project = self._document.get_replayable_project()
        run_configs = []
        for index, config in enumerate(self.configs):
            settings, overrides = self.resolve_settings(index), self.get_overrides(config)
            if incompatibility := settings.get_incompatibility(project.maze):
                raise InputError(incompatibility)
            # the displayed value, to avoid solving the maze here
            if name := settings.gamma_setting:
                overrides[name] = getattr(settings, name)
            run_configs.append(
                api.create_comparison_config(project, config.replace_fields(settings=overrides))
            )
        return run_configs

    def duplicate_config(self, index: int) -> None:
        """Insert a copy of the configuration at `index` after it."""
        configs = list(self.configs)
        configs.insert(index + 1, configs[index])
        self._store_configs("Add an entrant", configs)

    def add_algorithm(self, name: str) -> None:
        """Append the algorithm `name`, unless it is already listed or the list is full."""
        configs = self.configs
        if len(configs) < MAX_COMPARED_ALGORITHMS and all(
            config.algorithm != name for config in configs
        ):
            self._store_configs("Add an entrant", [*configs, AlgorithmConfig(algorithm=name)])

    def remove_config(self, index: int) -> None:
        self._store_configs(
            "Remove an entrant",
            [config for position, config in enumerate(self.configs) if position != index],
        )

    def set_algorithm(self, index: int, name: str) -> None:
        if name != self.configs[index].algorithm:
            self._replace_config("Change an entrant", index, AlgorithmConfig(algorithm=name))

    def set_setting(self, index: int, name: str, value: Scalar) -> None:
        config = self.configs[index]
        # Overriding one budget alone would clear the other.
        budgets = {
            key: budget
            for key, budget in self.resolve_settings(index)
            if key in BUDGET_SETTINGS and name in BUDGET_SETTINGS
        }
        changed = config.replace_fields(
            settings=self.get_overrides(config) | budgets | {name: value}
        )
        self._replace_config(f"Set {name} of entrant {index + 1}", index, changed, merges=True)

    def _replace_config(
        self, text: str, index: int, config: AlgorithmConfig, merges: bool = False
    ) -> None:
        configs = list(self.configs)
        configs[index] = config
        self._store_configs(text, configs, merges)

    def _store_configs(
        self, text: str, configs: Sequence[AlgorithmConfig], merges: bool = False
    ) -> None:
        self._document.edit_fields(text, is_mergeable=merges, race=tuple(configs))
