"""Numba decorators, and counter-based random numbers for compiled code."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from inspect import Parameter, Signature
from typing import Any, cast

import numba
import numpy as np
from numba.extending import overload_method

from mazebench.core.kernel_cache import create_cache

# Unsigned, so that numba does not test it for a negative index.
Index = int
to_index = cast(Callable[[Any], Index], np.uint64)

# Sixty-four random bits, or the key of a stream of them.
Bits = np.uint64


_INLINE_OPTIONS = {"forceinline": True, "_nrt": False, "error_model": "numpy"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` as an entry point: it releases the GIL, and is cached on disk."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    compiled._cache = create_cache(function)
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for inlining. It must not allocate: reference counting is off."""
    return cast(Function, numba.njit(function, **_INLINE_OPTIONS))


def kernel_method[Function: Callable[..., Any]](function: Function) -> Function:
    """Make the named tuple method `function` callable in kernels, with static dispatch."""
    _register_method(
        function.__name__, function.__code__.co_varnames[: function.__code__.co_argcount]
    )
    return function


@cache
def _register_method(name: str, parameters: tuple[str, ...]) -> None:
    def get_implementation(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    positional = [Parameter(parameter, Parameter.POSITIONAL_OR_KEYWORD) for parameter in parameters]
    get_implementation.__signature__ = Signature(positional)  # type: ignore[attr-defined]
    overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINE_OPTIONS, strict=False)(
        get_implementation
    )


class RandomStream(IntEnum):
    """Independent random streams, so that draws from one do not affect another."""

    WORLD = 0
    AGENT = 1
    EVALUATION = 2


def get_stream_key(seed: int, purpose: RandomStream) -> Bits:
    """Return the key of the random stream for `purpose`, derived from `seed`."""
    return Bits(np.random.SeedSequence([purpose, seed]).generate_state(1, Bits)[0])


@inlined
def draw_bits(key: Bits, counter: int) -> Bits:
    """Return element `counter` of stream `key`, by SplitMix64 (Steele, Lea and Flood, 2014).

    It is stateless, so a result cannot depend on how a run is divided into slices.
    """
    bits = key + Bits(counter) * Bits(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> Bits(30)) * Bits(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> Bits(27)) * Bits(0x94D049BB133111EB)
    return bits ^ bits >> Bits(31)


@inlined
def to_uniform(bits: Bits) -> float:
    """Return a float in [0, 1) from the upper half of `bits`."""
    return float(np.int64(bits >> Bits(32))) * 2.0**-32


@inlined
def to_bounded_int(bits: Bits, bound: int) -> Index:
    """Return an integer in [0, `bound`) from the lower half of `bits`."""
    return to_index((bits & Bits(0xFFFFFFFF)) * Bits(bound) >> Bits(32))
