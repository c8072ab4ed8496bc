"""Prioritized sweeping's queue and predecessor lists (Moore and Atkeson, 1993)."""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.jit import Index, inlined, to_index
from mazebench.core.values import AnyArray

ENTRY_DTYPE = np.dtype([("priority", "f8"), ("pair", "u8")])
LINK_DTYPE = np.dtype([("pair", "u4"), ("following", "u4")])
SIZES_DTYPE = np.dtype([("heap", "u8"), ("links", "u8")])
MAX_LINKS_PER_PAIR = 5  # a compass step has no more outcomes than this


class PriorityQueue(NamedTuple):
    """A max-heap with increase-key, which `heapq` lacks. Indices start at 1; 0 means none."""

    sizes: AnyArray  # one SIZES_DTYPE record
    heap: AnyArray
    heap_indices: AnyArray  # by pair
    links: AnyArray  # linked lists of each state's predecessor pairs
    first_link: AnyArray  # by state

    @classmethod
    def create_empty(cls, state_count: int, action_count: int) -> Self:
        pair_count = state_count * action_count
        return cls(
            sizes=np.zeros(1, SIZES_DTYPE),
            heap=np.zeros(pair_count + 1, ENTRY_DTYPE),
            heap_indices=np.zeros(pair_count, np.uint32),
            links=np.zeros(MAX_LINKS_PER_PAIR * pair_count + 1, LINK_DTYPE),
            first_link=np.zeros(state_count + 1, np.uint32),
        )


@inlined
def _set_entry(queue: PriorityQueue, heap_index: Index, pair: Index, priority: float) -> None:
    queue.heap[heap_index].pair, queue.heap[heap_index].priority = pair, priority
    queue.heap_indices[pair] = heap_index


@inlined
def push_pair(queue: PriorityQueue, pair: Index, priority: float) -> None:
    """Add `pair` to `queue` with `priority`. A queued pair keeps the higher priority."""
    heap_index = to_index(queue.heap_indices[pair])
    if not heap_index:
        queue.sizes[0].heap = heap_index = queue.sizes[0].heap + to_index(1)
    elif priority <= queue.heap[heap_index].priority:
        return
    while heap_index > 1 and queue.heap[heap_index >> to_index(1)].priority < priority:
        parent = queue.heap[heap_index >> to_index(1)]
        _set_entry(queue, heap_index, parent.pair, parent.priority)
        heap_index >>= to_index(1)
    _set_entry(queue, heap_index, pair, priority)


@inlined
def pop_pair(queue: PriorityQueue) -> Index:
    """Remove and return the pair with the highest priority in `queue`."""
    heap, size = queue.heap, queue.sizes[0].heap
    top_pair, last_pair, priority = to_index(heap[1].pair), heap[size].pair, heap[size].priority
    queue.sizes[0].heap = size = size - to_index(1)
    heap_index, child = to_index(1), to_index(2)
    while child <= size:
        child += to_index(
            child < size and heap[child + to_index(1)].priority > heap[child].priority
        )
        if heap[child].priority <= priority:
            break
        _set_entry(queue, heap_index, heap[child].pair, heap[child].priority)
        heap_index, child = child, child << to_index(1)
    _set_entry(queue, heap_index, last_pair, priority)
    queue.heap_indices[top_pair] = 0
    return top_pair


@inlined
def add_predecessor(queue: PriorityQueue, pair: Index, state: Index) -> None:
    """Record in `queue` that `pair` is a predecessor of `state`."""
    link_index = queue.first_link[state]
    while link_index and queue.links[link_index].pair != pair:
        link_index = queue.links[link_index].following
    new_index = queue.sizes[0].links + to_index(1)
    if not link_index and new_index < len(queue.links):
        queue.links[new_index].pair, queue.links[new_index].following = (
            pair,
            queue.first_link[state],
        )
        queue.first_link[state] = queue.sizes[0].links = new_index
