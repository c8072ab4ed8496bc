"""Immutable, validated models that may hold arrays: the base of all that a project stores."""

from collections.abc import Callable
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)

AnyArray = NDArray[Any]


def _load_array(value: object, info: ValidationInfo) -> AnyArray:
    """Validate an array. In JSON it is a name, which the function `info.context` resolves."""
    if isinstance(value, str) and info.context:
        value = info.context(value)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf":
        raise ValueError("must be an array of numbers")
    value.flags.writeable = False
    return value


def _store_array(array: AnyArray, info: SerializationInfo[Callable[[AnyArray], str]]) -> str:
    return info.context(array)


Array = Annotated[
    AnyArray, PlainValidator(_load_array), PlainSerializer(_store_array, when_used="json")
]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def replace_fields(self, **fields: object) -> Self:
        """Return a validated copy with `fields` replaced."""
        return self.model_validate({**dict(self), **fields})

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, type(self)) and _is_equal(self.__dict__, other.__dict__)
        )


def _is_equal(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b, equal_nan=a.dtype.kind == "f")  # equal_nan is slow
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return False
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_is_equal(a[key], b[key]) for key in a)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_is_equal, a, b, strict=False))
    return bool(a == b)


def format_validation_error(error: ValidationError) -> str:
    """Return the first failure in `error` as one line."""
    details = error.errors()[0]
    location = ".".join(map(str, details["loc"]))
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{location}: {message}" if location else message
