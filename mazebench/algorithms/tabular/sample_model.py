"""Dyna's learned model: the latest outcomes of each state-action pair that has been tried."""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.jit import Bits, Index, inlined, to_bounded_int, to_index
from mazebench.core.values import AnyArray

# `pair` is `state * action_count + action`. On termination, `next` is the extra last row of Q.
TRANSITION_DTYPE = np.dtype([("pair", "u4"), ("next", "u4"), ("reward", "f8")], align=True)


class Transition(NamedTuple):
    state_action: Index
    next_state: Index
    reward: float


class SampleModel(NamedTuple):
    """Each known pair has a row. Equal outcomes share a slot, so a long memory stays small."""

    row_count: AnyArray  # one integer
    rows: AnyArray  # by pair: 1 + its row, or 0
    outcomes: AnyArray  # by row and slot: a TRANSITION_DTYPE record
    counts: AnyArray  # by row and slot: how often the slot occurs in `recent_slots`
    recent_slots: AnyArray  # by row: a ring buffer of the slots of its last `memory` outcomes

    @classmethod
    def create_empty(cls, pair_count: int, memory: int, max_outcomes: int) -> Self:
        shape = pair_count, min(memory, max_outcomes)
        return cls(
            row_count=np.zeros(1, np.int64),
            rows=np.zeros(pair_count, np.uint32),
            outcomes=np.zeros(shape, TRANSITION_DTYPE),
            counts=np.zeros(shape if memory > 1 else (0, 1), np.uint16),
            recent_slots=np.zeros((pair_count if memory > 1 else 0, memory), np.uint8),
        )


@inlined
def get_memory_length(model: SampleModel) -> int:
    return int(model.recent_slots.shape[1])


@inlined
def get_row(model: SampleModel, pair: Index) -> Index:
    return to_index(model.rows[pair] - 1)


@inlined
def get_outcome(model: SampleModel, row: Index, slot: Index) -> Transition:
    outcome = model.outcomes[row, slot]
    return Transition(to_index(outcome.pair), to_index(outcome.next), outcome.reward)


@inlined
def store_outcome(model: SampleModel, transition: Transition, slot: Index) -> None:
    """Write `transition` to `slot` of its pair's row in `model`, allocating the row if needed."""
    if not model.rows[transition.state_action]:
        model.row_count[0] += 1
        model.rows[transition.state_action] = model.row_count[0]
    outcome = model.outcomes[get_row(model, transition.state_action), slot]
    outcome.pair, outcome.next, outcome.reward = transition


@inlined
def _find_slot(model: SampleModel, row: Index, transition: Transition) -> Index:
    """Return the slot that holds `transition`, or else the least frequent one."""
    rarest_slot = 0
    for slot in range(model.counts.shape[1]):
        outcome = model.outcomes[row, slot]
        if outcome.next == transition.next_state and outcome.reward == transition.reward:
            return to_index(slot)
        if model.counts[row, slot] < model.counts[row, rarest_slot]:
            rarest_slot = slot
    return to_index(rarest_slot)


@inlined
def update_model(model: SampleModel, transition: Transition, visit_count: int) -> None:
    """Add `transition` to `model`. Its pair has `visit_count` earlier visits."""
    memory = get_memory_length(model)
    if memory == 1 or not visit_count:
        store_outcome(model, transition, 0)
    if memory > 1:
        row, position = get_row(model, transition.state_action), to_index(visit_count % memory)
        if visit_count >= memory:
            model.counts[row, model.recent_slots[row, position]] -= 1
        slot = _find_slot(model, row, transition)
        store_outcome(model, transition, slot)
        model.counts[row, slot] += 1
        model.recent_slots[row, position] = slot


@inlined
def count_outcomes(model: SampleModel, row: Index) -> int:
    """Return the number of stored outcomes of `row`; 0 if the memory is 1."""
    total = 0
    for slot in range(model.counts.shape[1] if get_memory_length(model) > 1 else 0):
        total += model.counts[row, slot]
    return total


@inlined
def sample_model(model: SampleModel, row: Index, bits: Bits) -> Transition:
    """Return one of the stored outcomes of `row`, chosen by the upper half of `bits`."""
    slot = to_index(0)
    if get_memory_length(model) > 1:
        total = count_outcomes(model, row)
        remainder = np.int64(to_bounded_int(bits >> Bits(32), total))
        for other_slot in range(model.counts.shape[1] - 1):  # branchless, to avoid mispredictions
            remainder -= model.counts[row, other_slot]
            slot += to_index((remainder >= 0) & (total > 0))
    return get_outcome(model, row, slot)
