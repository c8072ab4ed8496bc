"""Reproducibility for code that uses NumPy's and Python's global random generators."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np

_GLOBAL_RNG_LOCK = Lock()


class GlobalRngScope:
    def __init__(self, seed: int) -> None:
        self._states: Any = np.random.RandomState(seed).get_state(), random.Random(seed).getstate()

    @contextmanager
    def activate_states(self) -> Iterator[None]:
        """Install this scope's states in the global generators, and lock out other runs."""
        with _GLOBAL_RNG_LOCK:
            outer_states = _swap_states(self._states)
            try:
                yield
            finally:
                self._states = _swap_states(outer_states)


def _swap_states(states: Any) -> Any:
    previous_states = np.random.get_state(), random.getstate()
    np.random.set_state(states[0])
    random.setstate(states[1])
    return previous_states
