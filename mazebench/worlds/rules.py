"""The movement and reward rules of a maze."""

from typing import Any, Literal

import numpy as np

from mazebench.core.settings import Settings, declare_setting
from mazebench.core.values import AnyArray
from mazebench.worlds.minigrid.view import Heading
from mazebench.worlds.tiles import COMPASS_TILES

REWARD_LIMITS = (-1e6, 1e6)
REWARD_NAMES = [f"{tile.label}_reward" for tile in COMPASS_TILES]
MACROCELLS_PER_SIDE, REWARDED_MACROCELL_PROBABILITY = 8, 0.1
COMPASS, HEADING = ("moves", "compass"), ("moves", "heading")


def _declare_reward(default: float, label: str, event: str, folded: bool = False) -> Any:
    return declare_setting(
        default, label, f"Reward for {event}.", REWARD_LIMITS, folded=folded, only_with=COMPASS
    )


class Rules(Settings):
    """A compass step's reward is that of the next tile. Heading mazes use MiniGrid's reward."""

    moves: Literal["compass", "heading"] = declare_setting(
        "compass", "Moves", "Compass: four moves. Heading: turn, go forward and use keys and doors."
    )
    step_reward: float = _declare_reward(0.0, "Step", "a step onto floor or a start")
    goal_reward: float = _declare_reward(1.0, "Goal", "reaching a goal")
    hole_reward: float = _declare_reward(-1.0, "Hole", "falling into a hole")
    mud_reward: float = _declare_reward(-0.1, "Mud", "a step onto mud")
    sand_reward: float = _declare_reward(-0.03, "Sand", "a step onto sand", folded=True)
    bonus_reward: float = _declare_reward(
        0.01, "Bonus", "a step onto a bonus tile, every time", True
    )
    slip: float = declare_setting(
        0.0,
        "Slip",
        "Chance that a step goes in a random direction.",
        (0, 1),
        slider=(0, 1),
        only_with=COMPASS,
    )
    slips: Literal["anywhere", "sideways"] = declare_setting(
        "anywhere",
        "Slips go",
        "Anywhere: in any of the four directions. Sideways: at right angles to the one meant.",
        folded=True,
        only_with=COMPASS,
    )
    patch_seed: int | None = declare_setting(
        None,
        "Patch seed",
        "Adds a random reward, drawn from this seed, to one in ten of 8×8 macrocells. With an "
        "episode limit, such a maze needs no goal.",
        (0, 2**63),
        folded=True,
        only_with=COMPASS,
    )
    facing: Heading = declare_setting(
        "right", "Start faces", "The agent's heading as an episode begins.", only_with=HEADING
    )
    senses: Literal["map", "view"] = declare_setting(
        "map",
        "Senses",
        "View: the 7×7 view and the heading, so places may look alike. "
        "Map: also its cell, and which keys and locks have changed.",
        only_with=HEADING,
    )
    sight: Literal["line-of-sight", "through-walls"] = declare_setting(
        "line-of-sight", "Sight", "Whether walls and doors hide things.", only_with=HEADING
    )
    walls: Literal["block", "collide"] = declare_setting(
        "block", "Walls", "Whether a step into a wall is a collision.", only_with=HEADING
    )
    episode_limit: int | None = declare_setting(
        None,
        "Episode limit",
        "Steps after which an episode times out. With none, a heading maze allows four a cell.",
        (1, 10**9),
    )

    def get_tile_rewards(self) -> AnyArray:
        """Return the reward of each kind of tile of a compass maze."""
        return np.array([vars(self).get(name, self.step_reward) for name in REWARD_NAMES], float)

    @property
    def has_patches(self) -> bool:
        return self.patch_seed is not None and self.moves == "compass"

    @property
    def is_goal_optional(self) -> bool:
        """Whether episodes have rewards and a time limit even without a goal."""
        return self.has_patches and bool(self.episode_limit)

    def compute_patch_rewards(self, shape: tuple[int, int]) -> AnyArray:
        """Return Abbeel and Ng's (2004) macrocell rewards for a maze of `shape`.

        At least two macrocells have a nonzero reward, and the macrocells' rewards sum to 1.
        """
        rng, weights = (
            np.random.default_rng(self.patch_seed),
            np.zeros(np.minimum(shape, MACROCELLS_PER_SIDE)),
        )
        while np.count_nonzero(weights) < min(2, weights.size):
            weights = rng.random(weights.shape) * (
                rng.random(weights.shape) < REWARDED_MACROCELL_PROBABILITY
            )
        rows, columns = (
            (2 * np.arange(n) + 1) * min(n, MACROCELLS_PER_SIDE) // (2 * n) for n in shape
        )
        return np.asarray(weights[np.ix_(rows, columns)] / weights.sum())
