"""Compares the engine with real MiniGrid on every navigation task. Any mismatch fails."""

from collections import Counter

import mazebench
from tests.minigrid_comparison import TASKS, compare_with_minigrid

event_counts = Counter()
for name in TASKS:
    has_doors = any(word in name for word in ("DoorKey", "MultiRoom", "LockedRoom"))
    event_counts += compare_with_minigrid(
        mazebench.load(name).maze, 60_000 if has_doors else 18_000, seed=1
    )
print(
    f"{len(TASKS)} tasks agree:",
    ", ".join(f"{count:,} {name}" for name, count in event_counts.items()),
)
