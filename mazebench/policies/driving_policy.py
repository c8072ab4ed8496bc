"""A learned policy for a driving task, as plain arrays that a project can store."""

from typing import Any

import numpy as np
from pydantic import Field

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray, Array, Value
from mazebench.worlds.driving.tasks import (
    DRIVING_ACTIONS,
    HIGHWAY_STATE_SHAPE,
    DrivingTask,
    MountainCarTask,
)
lazy from mazebench.worlds.driving.dynamics import create_engine, get_tiling_size
lazy from mazebench.worlds.driving.rollout import (
    DrivingQTable,
    compute_action_values,
    get_greedy_action,
    get_task_mdp,
)


class DrivingPolicy(Value):
    """A greedy policy on `q`, whose rows are states, or tiles if `tilings` is nonzero."""

    q: Array
    tilings: int = Field(default=0, ge=0)
    side: int = Field(default=0, ge=0)

    def to_table(self, task: DrivingTask) -> DrivingQTable:
        """Return the kernels' form of this policy; raise InputError if it does not fit `task`."""
        row_count = self.tilings * get_tiling_size(self.side) or len(get_task_mdp(task).is_terminal)
        if self.q.shape != (row_count, len(DRIVING_ACTIONS)):
            raise InputError("the run's policy does not fit its world")
        return DrivingQTable(np.array(self.q, float, order="C"), self.tilings, self.side)

    def compute_values(self, observations: AnyArray, task: DrivingTask) -> AnyArray:
        """Return the action values of `observations` in `task`."""
        return compute_action_values(create_engine(task), self.to_table(task), observations)

    def act(self, observation: Any, task: DrivingTask) -> int:
        """Return the greedy action for `observation` in `task`."""
        return get_greedy_action(
            self.compute_values(_validate_observation(observation, task)[None], task)[0]
        )


def _validate_observation(observation: Any, task: DrivingTask) -> AnyArray:
    try:
        state = np.array(observation, float).reshape(
            2 if isinstance(task, MountainCarTask) else len(HIGHWAY_STATE_SHAPE)
        )
        if (
            np.isfinite(state).all()
            if isinstance(task, MountainCarTask)
            else _is_highway_state(state)
        ):
            return state
    except TypeError, ValueError:
        pass
    raise InputError(f"an observation is an array from make_env(), not {observation!r}")


def _is_highway_state(state: AnyArray) -> bool:
    return all(
        component in range(size)
        for component, size in zip(state.tolist(), HIGHWAY_STATE_SHAPE, strict=True)
    )
