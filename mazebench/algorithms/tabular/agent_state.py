"""The state of a tabular agent, as arrays that kernels update in place."""

from typing import Any, NamedTuple, Self

import numpy as np

from mazebench.algorithms.base import BackupRecord
from mazebench.algorithms.settings import QLearningSettings, UpdateRule
from mazebench.algorithms.tabular.priority_queue import PriorityQueue
from mazebench.algorithms.tabular.sample_model import SampleModel
from mazebench.core.jit import Bits, RandomStream, get_stream_key
from mazebench.core.values import AnyArray

GREEDY, EXPLORATION_BONUS, EPSILON_GREEDY, BOLTZMANN = range(4)
SARSA, EXPECTED_SARSA, SWEEPING = (
    UpdateRule.SARSA.value,
    UpdateRule.EXPECTED_SARSA.value,
    UpdateRule.SWEEPING.value,
)
TRAIL_CAPACITY = 256
PLANNED_CAPACITY = 128

# One element of a structured array, which kernels read and write in place.
Record = Any

COUNTERS_DTYPE = np.dtype(
    [
        ("steps", "i8"),
        ("episodes", "i8"),
        ("backups", "i8"),
        ("episode_began", "i8"),
        ("trail_began", "i8"),
        ("goals", "i8"),
        ("state", "u8"),
        ("total_reward", "f8"),
        ("intent", "u8"),  # 1 + the action that SARSA has chosen for its next step, or 0
        # The last backup from a real step.
        ("pair", "u8"),
        ("reward", "f8"),
        ("arrival", "u8"),
        ("ended", "i8"),
        ("alpha", "f8"),
        ("before", "f8"),
        ("next_value", "f8"),
        ("after", "f8"),
        ("planned", "i8"),  # number of planning backups that followed it
    ],
    align=True,
)


class Parameters(NamedTuple):
    alpha: float
    alpha_decay: float
    alpha_pair_decay: float
    policy: int
    gamma: float
    epsilon: float
    kappa: float
    temperature: float
    cooling: float
    planning_steps: int
    rule: int
    theta: float
    min_tries: int

    @classmethod
    def from_settings(cls, settings: QLearningSettings) -> Self:
        """Return the kernel parameters that `settings` specifies."""
        values = dict(settings) | {"policy": settings.get_choices("policy").index(settings.policy)}
        values = {"rule": settings.rule.value, "theta": 0.0, "min_tries": 1} | values
        return cls(*(values[name] for name in cls._fields))


class AgentState(NamedTuple):
    counters: AnyArray  # one COUNTERS_DTYPE record
    q: AnyArray
    plain_q: AnyArray  # Dyna-Q+ only: Q without the exploration bonus
    visit_counts: AnyArray  # by state-action pair
    last_visit_steps: AnyArray  # by pair
    backup_counts: AnyArray  # by pair; empty unless α decays by pair
    model: SampleModel  # empty unless the algorithm plans
    queue: PriorityQueue  # prioritized sweeping only
    trail: AnyArray  # ring buffer of departure states, by step
    planned_pairs: AnyArray  # ring buffer of the pairs that the last step planned with
    scratch: AnyArray  # by action
    world_key: Bits
    agent_key: Bits

    @classmethod
    def create_initial(
        cls,
        state_count: int,
        action_count: int,
        settings: QLearningSettings,
        seed: int,
        max_outcomes: int = 4,
    ) -> Self:
        """Return an untrained agent with `state_count` × `action_count` values.

        `settings` sizes its tables, `seed` keys its random streams, and `max_outcomes` limits the
        model's distinct outcomes per pair.
        """
        q = np.full((state_count + 1, action_count), settings.initial_value, float)
        q[state_count] = 0
        model_pair_count = (
            0 if settings.get_specs()["planning_steps"].is_fixed else state_count * action_count
        )
        return cls(
            counters=np.zeros(1, COUNTERS_DTYPE),
            q=q,
            plain_q=q.copy() if settings.plans_with_bonus else q[:0].copy(),
            visit_counts=np.zeros(state_count * action_count, np.int64),
            last_visit_steps=np.zeros(state_count * action_count, np.int64),
            backup_counts=np.zeros(state_count * action_count if settings.alpha_pair_decay else 0),
            model=SampleModel.create_empty(model_pair_count, settings.memory, max_outcomes),
            queue=PriorityQueue.create_empty(
                state_count if settings.rule is UpdateRule.SWEEPING else 0, action_count
            ),
            trail=np.zeros(TRAIL_CAPACITY, np.int32),
            planned_pairs=np.zeros(PLANNED_CAPACITY, np.int32),
            scratch=np.zeros(action_count),
            world_key=get_stream_key(seed, RandomStream.WORLD),
            agent_key=get_stream_key(seed, RandomStream.AGENT),
        )

    @property
    def nbytes(self) -> int:
        return sum(
            array.nbytes
            for array in (*self, *self.queue, *self.model)
            if isinstance(array, np.ndarray)
        )

    @property
    def learned_q(self) -> AnyArray:
        """The action values without any exploration bonus."""
        return self.plain_q if len(self.plain_q) else self.q


def get_last_update(counters: Record, parameters: Parameters, **pair: Any) -> BackupRecord:
    """Return the last real backup in `counters`, with γ from `parameters`, located by `pair`."""
    field_names = "reward", "ended", "alpha", "before", "next_value", "after"
    return BackupRecord(
        gamma=parameters.gamma, **pair, **{name: counters[name].item() for name in field_names}
    )
