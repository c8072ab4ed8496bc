"""Setting declarations: the source of sliders, tooltips, `--set`, validation and the docs."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import isnan
from numbers import Integral
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import Field, ValidationError, field_validator

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.core.values import Value

Scalar = int | float | str | None


@dataclass(frozen=True)
class ControlOptions:
    """How the GUI presents a setting."""

    slider: tuple[float, float] | None = None
    logarithmic: bool = False
    folded: bool = False
    live: bool = True  # whether it can change during a run
    # (name, value): active only if that setting has it
    only_with: tuple[str, str] | None = None


@dataclass(frozen=True)
class SettingSpec:
    label: str
    help: str
    low: float | None
    high: float | None
    control: ControlOptions

    @property
    def is_fixed(self) -> bool:
        return self.low is not None and self.low == self.high


def declare_setting(
    default: Scalar,
    label: str,
    help: str,
    limits: tuple[float, float] | tuple[None, None] = (None, None),
    **control: Any,
) -> Any:
    """Return a pydantic field within `limits`; `control` holds the ControlOptions fields."""
    low, high = limits
    field: Any = Field(default, ge=low, le=high)
    field.metadata.append(SettingSpec(label, help, low, high, ControlOptions(**control)))
    return field


class Settings(Value):
    """A group of settings: a maze's rules, a generator's options, an algorithm's parameters."""

    @classmethod
    @cache
    def get_specs(cls) -> dict[str, SettingSpec]:
        """Return the declaration of each setting, by name."""
        return {
            name: next(item for item in field.metadata if isinstance(item, SettingSpec))
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def get_adjustable_names(cls) -> list[str]:
        """Return the names of the settings that are not fixed."""
        return [name for name, spec in cls.get_specs().items() if not spec.is_fixed]

    @classmethod
    def get_choices(cls, name: str) -> tuple[str, ...]:
        """Return the strings that the setting `name` accepts; empty for a numeric setting."""
        annotation = cls.model_fields[name].annotation
        return get_args(annotation) if get_origin(annotation) is Literal else ()

    @classmethod
    def is_integer(cls, name: str) -> bool:
        """Return whether the setting `name` takes integers."""
        annotation = cls.model_fields[name].annotation
        return int in (annotation, *get_args(annotation))

    def is_active(self, name: str) -> bool:
        """Return whether the setting `name` has any effect, given the other settings."""
        condition = self.get_specs()[name].control.only_with
        return not condition or getattr(self, condition[0]) == condition[1]

    def get_live_values(self) -> dict[str, Scalar]:
        """Return the settings that can change during a run, by name."""
        return {
            name: getattr(self, name)
            for name, spec in self.get_specs().items()
            if spec.control.live
        }

    @classmethod
    def from_values(cls, values: Mapping[str, object]) -> Self:
        """Return settings parsed from `values`; raise an InputError that names an invalid one."""
        for name in values.keys() - cls.model_fields.keys():
            raise create_unknown_name_error("setting", name, cls.model_fields)
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise cls._create_error(name, values[name]) from None

    @classmethod
    def _create_error(cls, name: str, value: object) -> InputError:
        if cls.get_choices(name):
            return create_unknown_name_error(name, str(value), cls.get_choices(name))
        spec = cls.get_specs()[name]
        kind = "a whole number" if cls.is_integer(name) else "a number"
        expected = f"{kind} from {spec.low:,.15g} to {spec.high:,.15g}"
        if spec.is_fixed:
            return InputError(f'{name} must be {spec.low:g} for this algorithm, not "{value}"')
        return InputError(
            f'{name} must be {expected}, not "{value}"; {cls._suggest_value(name, value)}'
        )

    @classmethod
    def _suggest_value(cls, name: str, value: object) -> str:
        """Suggest the valid value nearest to `value`, or the default if it is not a number."""
        spec = cls.get_specs()[name]
        with suppress(ValueError):
            number = float(_normalize_separators(str(value)))
            if not isnan(number) and spec.low is not None and spec.high is not None:
                nearest = min(max(number, spec.low), spec.high)
                nearest = round(nearest) if cls.is_integer(name) else nearest
                return f"the nearest valid one is {format_setting(nearest)}"
        return f"the default is {format_setting(cls.model_fields[name].default)}"

    @field_validator("*", mode="before")
    @classmethod
    def _parse_text(cls, value: object) -> object:
        if isinstance(value, bool | np.bool_):
            raise ValueError("must be a number or a word")  # pydantic would take it for 0 or 1
        if not isinstance(value, str):
            return value
        text = value.strip().lower().replace("−", "-")
        for number_type in (int, float):
            with suppress(ValueError):
                return number_type(text)
        return None if text == "none" else text


def _normalize_separators(text: str) -> str:
    """Interpret commas in `text` as thousands separators ("10,000") or as a point ("0,5")."""
    text = text.strip().replace("−", "-")
    return text.replace(",", "" if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text) else ".")


def validate_seed(seed: object) -> int:
    """Return `seed` as an int; raise InputError unless it is a non-negative integer."""
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f'seed must be a whole number from 0 up, not "{seed}"')
    return int(seed)


def format_setting(value: Scalar) -> str:
    """Return `value` as text that parses back to the same value."""
    return "none" if value is None else str(value).removesuffix(".0")
