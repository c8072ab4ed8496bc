"""Expansion of a study into conditions. All validation happens here, before any run."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from itertools import product
from math import prod
from pathlib import Path
from typing import Self

from mazebench import api
from mazebench.algorithms import registry
from mazebench.algorithms.base import BUDGET_SETTINGS
from mazebench.algorithms.spec import PluginSource
from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.core.formatting import format_count
from mazebench.core.settings import format_setting
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.experiments.condition import (
    ALGORITHM,
    DEMONSTRATIONS,
    WORLD,
    Condition,
    DemonstrationSpec,
)
from mazebench.experiments.spec import (
    MAX_CONDITIONS,
    MAX_RUNS,
    Level,
    Study,
    StudyAlgorithm,
    WorldSpec,
)
from mazebench.experiments.world_loader import LoadedWorld, Recording, load_worlds
from mazebench.io.filesystem import add_error_context
from mazebench.io.project import Project
from mazebench.training.run_config import AlgorithmConfig, RunConfig
from mazebench.worlds.maze import Maze

LIBRARIES = "mazebench", "numpy", "numba", "torch", "gymnasium", "minigrid", "stable-baselines3"
# these affect no run
PRESENTATION_FIELDS = {"title": "", "question": "", "measures": (), "published": (), "claims": ()}
MAX_CONDITIONS_WITH_CURVES, MAX_RUNS_WITH_CURVES = 64, 10_000
DEFAULT_DEMONSTRATION_COUNT = 10  # scripted, if the study gives no count


@dataclass(frozen=True, eq=False)
class Plan:
    study: Study  # as stored in the output directory
    worlds: tuple[LoadedWorld, ...]
    conditions: tuple[Condition, ...]
    notes: tuple[str, ...]
    sources: tuple[PluginSource, ...]  # of user-defined learners, as of planning

    @classmethod
    def from_study(
        cls,
        study: Study,
        directory: Path = Path(),
        recordings: Sequence[Recording] = (),
        open_projects: Mapping[str, Project] = {},
    ) -> Self:
        """Validate `study` and return its plan, with `recordings` assigned to their worlds.

        A world named in `open_projects` is taken from there; other files are relative to
        `directory`.
        """
        sweeps = [_get_sweeps(spec, study) for spec in study.algorithms]
        _check_size(study, sweeps)
        _check_demonstrations_used(study, recordings)
        for name in study.settings.keys() - {name for sweep in sweeps for name in sweep}:
            if name in Study.model_fields:
                raise InputError(f'"{name}" must stand above [settings], or it is taken for one')
            settings_types = (
                registry.get_algorithm(spec.algorithm).settings for spec in study.algorithms
            )
            raise create_unknown_name_error(
                "setting",
                name,
                {
                    setting: 0
                    for settings_type in settings_types
                    for setting in settings_type.get_adjustable_names()
                },
            )
        world_specs: list[WorldSpec | tuple[str, Project]] = [
            (world_spec.world, open_projects[world_spec.world])
            if world_spec.world and world_spec.world in open_projects
            else world_spec
            for world_spec in study.worlds
        ]
        worlds, names = (
            load_worlds(world_specs, directory, recordings),
            _get_algorithm_names(study.algorithms),
        )
        _check_distinct("worlds", [world.name for world in worlds])
        _check_distinct("algorithms", names)
        swept_settings = {
            name for sweep in sweeps for name, values in sweep.items() if len(values) > 1
        }
        conditions: list[Condition] = []
        notes: list[str] = []
        for world, (spec, name, algorithm_sweeps) in product(
            worlds, zip(study.algorithms, names, sweeps, strict=True)
        ):
            with add_error_context(f"{name} in {world.name}"):
                counts = _get_demonstration_counts(spec, study, world, notes)
                conditions += _create_conditions(
                    world, spec, name, algorithm_sweeps, swept_settings, counts, study
                )
        versions = _get_versions(conditions)
        for name, recorded_version in study.versions.items():
            if versions.get(name, recorded_version) != recorded_version:
                notes.append(
                    f"It was first run with {name} {recorded_version}; this is {versions[name]}."
                )
        if study.curves is None and not _is_small(len(conditions), len(study.seeds)):
            study = study.replace_fields(curves=())
            notes.append("So large a study keeps curves only if its file names them.")
        algorithms = [registry.get_algorithm(spec.algorithm) for spec in study.algorithms]
        notes += filter(None, (algorithm.get_outdated_warning() for algorithm in algorithms))
        sources = dict.fromkeys(algorithm.source for algorithm in algorithms)
        resolved_study = study.replace_fields(
            worlds=[world.spec for world in worlds], versions=versions
        )
        plan = cls(
            resolved_study,
            worlds,
            tuple(conditions),
            tuple(dict.fromkeys(notes)),
            tuple(filter(None, sources)),
        )
        plan._check_references()
        return plan

    @property
    def run_count(self) -> int:
        return len(self.conditions) * len(self.study.seeds)

    @cached_property
    def levels(self) -> dict[str, list[Level | None]]:
        """Each factor's levels, in the study's order. None is for conditions without the factor."""
        factor_names = dict.fromkeys(
            name for condition in self.conditions for name in condition.levels
        )
        factors = sorted(factor_names, key=lambda name: name == DEMONSTRATIONS)
        return {
            factor: list(
                dict.fromkeys(condition.levels.get(factor) for condition in self.conditions)
            )
            for factor in factors
        }

    @cached_property
    def factors(self) -> list[str]:
        """The factors that distinguish conditions, except those that world and algorithm
        determine.
        """
        levels_by_group = defaultdict(set)
        for condition in self.conditions:
            for factor, level in condition.levels.items():
                group = (
                    None
                    if factor in (WORLD, ALGORITHM)
                    else (condition.levels[WORLD], condition.levels[ALGORITHM])
                )
                levels_by_group[factor, group].add(level)
        varying = {factor for (factor, _), levels in levels_by_group.items() if len(levels) > 1}
        return [name for name in self.levels if name in varying] or [ALGORITHM]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all inputs that affect the results, so that only the same study is resumed."""
        digest = hashlib.sha256(self.study.replace_fields(**PRESENTATION_FIELDS).toml().encode())
        for project in (world.project for world in self.worlds):
            serialized = project.model_dump_json(
                context=lambda array: hashlib.sha256(array.tobytes()).hexdigest()
            )
            digest.update(f"{project.maze.shape}{serialized}".encode())
        return digest.hexdigest()

    def _check_references(self) -> None:
        selectors = [published.where for published in self.study.published]
        selectors += [
            selector
            for claim in self.study.claims
            for selector in (claim.where, claim.more, claim.less)
            if selector
        ]
        references = (
            (factor, level)
            for selector in selectors
            for factor in selector
            for level in selector[factor]
        )
        for factor, level in references:
            if factor not in self.levels:
                raise create_unknown_name_error("factor", factor, self.levels)
            is_matched = any(
                condition.matches_selector({factor: [level]}) for condition in self.conditions
            )
            if not is_matched and factor != DEMONSTRATIONS:  # the user may have recorded fewer
                raise create_unknown_name_error(
                    factor,
                    format_setting(level),
                    map(format_setting, filter(None, self.levels[factor])),
                )


def _get_sweeps(spec: StudyAlgorithm, study: Study) -> dict[str, tuple[Level, ...]]:
    """Return the settings of `study` that the algorithm accepts, overridden by those of `spec`."""
    accepted = registry.get_algorithm(spec.algorithm).settings.get_adjustable_names()
    shared = {name: values for name, values in study.settings.items() if name in accepted}
    return shared | spec.settings


def _check_size(study: Study, sweeps: list[dict[str, tuple[Level, ...]]]) -> None:
    condition_count = 0
    for spec, algorithm_sweeps in zip(study.algorithms, sweeps, strict=True):
        stages = spec.demonstrations or study.demonstrations or (1,)
        stage_count = (
            len(stages) if registry.get_algorithm(spec.algorithm).min_demonstrations else 1
        )
        condition_count += (
            len(study.worlds) * stage_count * prod(map(len, algorithm_sweeps.values()))
        )
    if condition_count > MAX_CONDITIONS or condition_count * len(study.seeds) > MAX_RUNS:
        raise InputError(
            f"a study has at most {MAX_CONDITIONS:,} conditions and {MAX_RUNS:,} runs; "
            f"this one has {condition_count:,} and {condition_count * len(study.seeds):,}"
        )


def _check_demonstrations_used(study: Study, recordings: Sequence[Recording]) -> None:
    """Refuse recordings, and keys that describe demonstrations, that no algorithm would use."""
    imitation_specs = [
        spec
        for spec in study.algorithms
        if registry.get_algorithm(spec.algorithm).min_demonstrations
    ]
    for spec in study.algorithms:
        if spec not in imitation_specs and (spec.demonstrations or not spec.accepts_recordings):
            raise InputError(
                f"{spec.algorithm} does not learn from demonstrations; "
                'remove its "demonstrations", "grades" and "style"'
            )
    if not imitation_specs and (study.demonstrations or study.style):
        raise InputError(
            'no algorithm in it learns from demonstrations; remove "demonstrations" and "style"'
        )
    filenames = [recording.name for recording in recordings if recording.is_required]
    filenames += [world_spec.demos for world_spec in study.worlds if world_spec.demos]
    if filenames and not any(spec.accepts_recordings for spec in imitation_specs):
        raise InputError(
            f"no algorithm in it learns from recorded demonstrations; leave out {filenames[0]}"
        )


def _is_small(condition_count: int, seed_count: int) -> bool:
    return (
        condition_count <= MAX_CONDITIONS_WITH_CURVES
        and condition_count * seed_count <= MAX_RUNS_WITH_CURVES
    )


def _check_distinct(category: str, names: Sequence[str]) -> None:
    for name in (name for index, name in enumerate(names) if name in names[:index]):
        raise InputError(f'two {category} are both "{name}": drop one, or give it a name')


def _get_algorithm_names(specs: Sequence[StudyAlgorithm]) -> list[str]:
    """Return a name for each of `specs`; a repeated algorithm's name includes its settings."""
    names, algorithms = [], [registry.get_algorithm(spec.algorithm).name for spec in specs]
    for spec, algorithm in zip(specs, algorithms, strict=True):
        qualifiers = [
            f"{setting} {format_setting(values[0])}"
            for setting, values in spec.settings.items()
            if len(values) == 1
        ]
        qualifiers += filter(None, [spec.style])
        qualifiers += [spec.grades] * (spec.grades != "mixed")
        qualifiers += [f"{count} shown" for count in spec.demonstrations or ()]
        names.append(
            spec.name or ", ".join([algorithm, *qualifiers * (algorithms.count(algorithm) > 1)])
        )
    return names


def _get_demonstration_counts(
    spec: StudyAlgorithm, study: Study, world: LoadedWorld, notes: list[str]
) -> Sequence[int | None]:
    """Return the demonstration count of each stage, and append any remarks to `notes`."""
    if not registry.get_algorithm(spec.algorithm).min_demonstrations:
        return [None]
    recorded_count = len(world.project.demonstrations) if spec.accepts_recordings else 0
    counts = list(
        dict.fromkeys(
            spec.demonstrations
            or study.demonstrations
            or [recorded_count or DEFAULT_DEMONSTRATION_COUNT]
        )
    )
    if not recorded_count:
        notes.append("Where none were recorded, demonstrations are scripted, afresh for each seed.")
        return counts
    limit_note = ", so no stage has more" * (max(counts) > recorded_count)
    notes.append(
        f"In {world.name} it has your {format_count(recorded_count, 'demonstration')}{limit_note}."
    )
    return list(dict.fromkeys(min(count, recorded_count) for count in counts))


def _create_conditions(
    world: LoadedWorld,
    spec: StudyAlgorithm,
    name: str,
    sweeps: Mapping[str, Sequence[Level]],
    swept_settings: set[str],
    counts: Sequence[int | None],
    study: Study,
) -> Iterator[Condition]:
    uses_recordings = (
        spec.accepts_recordings and registry.get_algorithm(spec.algorithm).min_demonstrations
    )
    recorded = world.project.demonstrations if uses_recordings else ()
    seen_levels = set()
    for values, count in product(product(*sweeps.values()), counts):
        demonstration_spec = (
            DemonstrationSpec(count, spec.grades, spec.style or study.style)
            if count and not recorded
            else None
        )
        demos = (
            _sample_demonstrations(demonstration_spec, world.project.maze, study.seeds[0])
            if demonstration_spec
            else recorded[:count]
        )
        algorithm_config = AlgorithmConfig(
            algorithm=spec.algorithm, settings=dict(zip(sweeps, values, strict=True))
        )
        # the preferences were given with all demonstrations available
        has_all_recordings = not demonstration_spec and len(demos) == len(recorded)
        project = (
            world.project if has_all_recordings else world.project.replace_fields(preferences=())
        )
        run_config = api.create_comparison_config(project, algorithm_config, demos)
        levels: dict[str, Level] = {WORLD: world.name, ALGORITHM: name}
        for setting in filter(swept_settings.__contains__, sweeps):
            levels[setting] = "none" if (value := run_config.settings[setting]) is None else value
        levels |= {DEMONSTRATIONS: count} if count else {}
        if (key := tuple(levels.values())) in seen_levels:
            raise InputError('a swept value is given twice (a half is written "0.5")')
        seen_levels.add(key)
        generator_options = world.spec.generate if world.spec.fresh else None
        yield Condition(
            levels,
            _ensure_budget(run_config),
            demonstration_spec,
            generator_options,
            project.settings,
            algorithm_config.settings,
        )


def _sample_demonstrations(
    demonstration_spec: DemonstrationSpec, maze: Maze, seed: int
) -> Sequence[Demonstration]:
    """Return enough demonstrations to validate a RunConfig. Each run generates its own."""
    return demonstration_spec._replace(
        demonstration_count=min(demonstration_spec.demonstration_count, DEFAULT_DEMONSTRATION_COUNT)
    ).generate_demonstrations(maze, seed)


def _ensure_budget(run_config: RunConfig) -> RunConfig:
    """Set the default step budget if `run_config` has no budget, as a run may never converge."""
    if any(run_config.settings.get(name, True) for name in BUDGET_SETTINGS):
        return run_config
    settings_type = registry.get_algorithm(run_config.algorithm).settings
    steps = settings_type.get_defaults(
        run_config.maze, settings_type.from_values(run_config.settings)
    )["steps"]
    return run_config.replace_fields(settings=run_config.settings | {"steps": steps})


_get_installed_version = cache(version)


def _get_versions(conditions: Sequence[Condition]) -> dict[str, str]:
    versions = {name: _get_installed_version(name) for name in LIBRARIES}
    for name in {condition.run_config.algorithm: None for condition in conditions}:
        if source := registry.get_algorithm(name).source:
            versions[name] = hashlib.sha256(source.code).hexdigest()[:12]
    return versions
