"""The options of the maze generators."""

from typing import Literal

from mazebench.core.settings import Settings, declare_setting
from mazebench.worlds.maze import MAX_SIDE

MAX_SEED = 2**32


class GeneratorConfig(Settings):
    kind: Literal["perfect", "braided", "rooms", "scattered", "macrocells"] = declare_setting(
        "perfect",
        "Kind",
        "Perfect has one route between any two cells, braided has loops and no dead ends, "
        "rooms are joined by doors, and scattered is open floor with single walls. "
        "Macrocells is Abbeel and Ng's grid: no walls and no goal, and a few patches that pay.",
    )
    rows: int = declare_setting(15, "Rows", "Height in cells.", (3, MAX_SIDE))
    columns: int = declare_setting(21, "Columns", "Width in cells.", (3, MAX_SIDE))
    mud: float = declare_setting(
        0.0, "Mud", "Share of the floor that lies under patches of mud.", (0, 1), slider=(0, 0.5)
    )
    seed: int = declare_setting(0, "Seed", "The same seed gives the same maze.", (0, MAX_SEED))
