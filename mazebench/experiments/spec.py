"""The study file schema: worlds × algorithms × swept settings × demonstrations × seeds."""

import tomllib
from collections.abc import Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, Field, field_validator, model_validator

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.core.values import Value
from mazebench.demonstrations.demonstration import MAX_DEMONSTRATIONS
from mazebench.experiments.measures import MEASURES
from mazebench.io.filesystem import add_error_context, read_text
from mazebench.io.resources import get_resource_directory

MAX_RUNS, MAX_CONDITIONS = 100_000, 10_000
MAX_MEGABYTES = 4
SUFFIX = ".toml"
STUDY_FILENAME = f"study{SUFFIX}"  # in a study's output directory
Level = int | float | str  # of a factor


def _ensure_sequence(value: object) -> object:
    return value if isinstance(value, list | tuple | range) else [value]


def normalize_key(text: str) -> str:
    """Return `text` in lower case, with underscores for spaces and hyphens."""
    return "_".join(text.lower().replace("-", " ").split())


def _normalize_keys(table: object) -> object:
    if not isinstance(table, Mapping):
        return table
    normalized = {normalize_key(str(key)): value for key, value in table.items()}
    if len(normalized) < len(table):
        raise ValueError("a key is given twice, in different spellings")
    return normalized


def _parse_level(value: object) -> object:
    if isinstance(value, bool):
        return "on" if value else "off"
    if not isinstance(value, Level | None):
        raise ValueError("must be a number or a word, or a list of them")
    return "none" if value is None else value


def _parse_measure_name(name: str) -> str:
    if normalize_key(name) not in MEASURES:
        raise create_unknown_name_error("measure", name, MEASURES)
    return normalize_key(name)


AsSequence = BeforeValidator(_ensure_sequence)
AnyLevel = Annotated[Level, BeforeValidator(_parse_level)]
Levels = Annotated[tuple[AnyLevel, ...], AsSequence, Field(min_length=1)]
Sweeps = Annotated[dict[str, Levels], BeforeValidator(_normalize_keys)]
Counts = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_DEMONSTRATIONS)], ...], AsSequence]
Numbers = Annotated[tuple[float, ...], AsSequence]
MeasureName = Annotated[str, BeforeValidator(lambda name: _parse_measure_name(str(name)))]


class TomlTable(Value):
    """A table with case-insensitive keys. An unknown key is an error that names the closest."""

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, table: object) -> object:
        if not isinstance(table := cls._expand_shorthand(_normalize_keys(table)), Mapping):
            return table
        for key in sorted(table.keys() - cls.model_fields.keys()):
            raise create_unknown_name_error("key", key, cls.model_fields)
        return table

    @classmethod
    def _expand_shorthand(cls, value: Any) -> object:
        return value


class WorldSpec(TomlTable):
    """A world of a study. Paths are relative to the study file."""

    world: str | None = None
    generate: Annotated[dict[str, AnyLevel], BeforeValidator(_normalize_keys)] | None = None
    fresh: bool = False  # whether each seed has a generated maze of its own
    name: str | None = None
    start: tuple[int, int] | None = None
    goal: tuple[int, int] | None = None
    demos: str | None = None

    @classmethod
    def _expand_shorthand(cls, value: Any) -> object:
        return {"world": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if (self.world is None) == (self.generate is None):
            raise ValueError('give either "world" or "generate"')
        if self.fresh and (self.world or self.start or self.goal or self.demos):
            raise ValueError('"fresh" goes with "generate", and with no start, goal or demos')
        return self


class StudyAlgorithm(TomlTable):
    """An algorithm of a study, with settings that apply only to it."""

    algorithm: str
    name: str | None = None
    demonstrations: Counts | None = None
    grades: Literal["mixed", "good", "moderate", "poor"] = "mixed"
    style: str | None = None  # of the scripted demonstrator; replaces `grades`
    settings: Sweeps = Field(default_factory=dict)

    @property
    def accepts_recordings(self) -> bool:
        return self.grades == "mixed" and not self.style

    @classmethod
    def _expand_shorthand(cls, shorthand: Any) -> object:
        """Accept a bare algorithm name, or settings at the same level as `algorithm`."""
        if not isinstance(shorthand, Mapping):
            return {"algorithm": shorthand} if isinstance(shorthand, str) else shorthand
        inline_settings = {
            key: value for key, value in shorthand.items() if key not in cls.model_fields
        }
        fields = {key: value for key, value in shorthand.items() if key in cls.model_fields}
        return (
            fields | {"settings": inline_settings}
            if inline_settings and "settings" not in fields
            else shorthand
        )


class PublishedResult(TomlTable):
    """A published result for the conditions in `where`: a measure, or points of a curve."""

    source: str
    where: Sweeps = Field(default_factory=dict)
    measure: MeasureName | None = None
    curve: str | None = None
    at: Numbers = ()
    mean: Numbers
    sd: Numbers
    runs: int = Field(ge=2)

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if (self.measure is None) == (self.curve is None):
            raise ValueError('give either "measure" or "curve"')
        if not len(self.mean) == len(self.sd) == (len(self.at) if self.curve else 1):
            raise ValueError('give one "mean" and one "sd", or for a curve one for each of "at"')
        return self


class Claim(TomlTable):
    """A claim that `measure` is higher in `more` than in `less`, or that its mean meets a bound."""

    text: str
    measure: MeasureName
    where: Sweeps = Field(default_factory=dict)
    more: Sweeps | None = None
    less: Sweeps | None = None
    at_least: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        kinds = self.more or self.less, self.at_least is not None, self.below is not None
        if sum(map(bool, kinds)) != 1 or (self.more or {}).keys() != (self.less or {}).keys():
            raise ValueError('give "more" and "less" with the same keys, or "at_least", or "below"')
        return self


class Study(TomlTable):
    title: str = ""
    question: str = ""
    worlds: Annotated[tuple[WorldSpec, ...], AsSequence, Field(min_length=1)]
    algorithms: Annotated[tuple[StudyAlgorithm, ...], AsSequence, Field(min_length=1)]
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**63)], ...] = Field(tuple(range(10)), min_length=1)
    demonstrations: Counts | None = None
    style: str | None = None
    measures: Annotated[tuple[MeasureName, ...], AsSequence] = ()
    curves: Annotated[tuple[str, ...], AsSequence] | None = None
    settings: Sweeps = Field(default_factory=dict)
    published: tuple[PublishedResult, ...] = ()
    claims: tuple[Claim, ...] = ()
    versions: dict[str, str] = Field(default_factory=dict)  # library versions at the first run

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_seeds(cls, seeds: object) -> object:
        if isinstance(seeds, list | tuple):
            return seeds
        if not (str(seeds).isdecimal() and 1 <= (count := int(str(seeds))) <= MAX_RUNS):
            raise ValueError(f"must be a count from 1 to {MAX_RUNS:,}, or a list of seeds")
        return range(count)

    @field_validator("seeds")
    @classmethod
    def _check_seeds(cls, seeds: tuple[int, ...]) -> tuple[int, ...]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is given twice")
        return seeds

    def toml(self) -> str:
        table = self.model_dump(exclude_defaults=True) | {"seeds": self.seeds}
        return tomli_w.dumps(table)


def read_study(path: Path) -> Study:
    """Return the study in the TOML file `path`; its title defaults to the file's stem."""
    with add_error_context(path):
        try:
            table = tomllib.loads(read_text(path, MAX_MEGABYTES))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"not TOML: {error}") from None
        study = Study.model_validate(table)
        return study if study.title else study.replace_fields(title=path.stem)


@cache
def list_built_in_studies() -> dict[str, Path]:
    """Return the paths of the built-in studies, by name."""
    return {
        path.stem: path
        for path in sorted((get_resource_directory() / "studies").glob(f"*{SUFFIX}"))
    }


def find_study_file(study: str | PathLike[str]) -> Path:
    """Return the file of `study`: a built-in name, a file, or a directory with `study.toml`."""
    if isinstance(study, str) and study.lower() in list_built_in_studies():
        return list_built_in_studies()[study.lower()]
    with add_error_context(path := Path(study)):
        if str(study) == path.stem and not path.exists():
            raise create_unknown_name_error("study", str(study), list_built_in_studies())
        return path / STUDY_FILENAME if path.is_dir() else path
