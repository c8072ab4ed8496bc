"""One playback frame: the state of the world, overlaid with the learner's tables.

In a heading world the tables depend on every key and door, so they are computed per frame.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from mazebench.algorithms.base import Snapshot
from mazebench.core.values import AnyArray
from mazebench.policies.heading_policy import NetworkPolicy
from mazebench.worlds.maze import DIRECTIONS, Maze
from mazebench.worlds.minigrid.view import HEADING_VECTORS, Action
from mazebench.worlds.shapes import get_region_cells
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.tiles import Tile, is_blocking_tile
from mazebench.worlds.trajectory import Frame

MAX_NETWORK_CELLS = 32**2  # largest maze on which a network is evaluated at every pose
HEADING_BY_DIRECTION = [HEADING_VECTORS.index(direction) for direction in DIRECTIONS]


@dataclass(frozen=True, eq=False)
class PlaybackFrame:
    maze: Maze
    frame: Frame | None
    trail: AnyArray
    caption: str = ""  # empty for the training agent
    seed: int | None = None
    rewards: AnyArray | None = None  # learned rewards so far: members × steps
    layers: dict[str, AnyArray] = field(default_factory=dict)
    q: AnyArray | None = None  # rows × columns × headings × actions
    actions: tuple[int, ...] = ()
    observation: AnyArray | None = None  # in a driving task

    def overlay_snapshot(self, snapshot: Snapshot) -> Self:
        """Return a copy with the rewards and values of `snapshot`, evaluated in this frame."""
        if not (frame := self.frame):
            return self
        layers, unreachable = {}, _get_unreachable_mask(frame)
        if snapshot.reward:
            reward_layers = snapshot.reward.compute_layers(StepEncoder(self.maze), frame)
            for layer in reward_layers.values():
                layer[is_blocking_tile(frame.tiles) | unreachable] = np.nan
            layers = {name: layer.mean(-1) for name, layer in reward_layers.items()}
            layers["Reward by heading"] = reward_layers["Learned reward"]
        policy = snapshot.policy
        if not policy or (
            isinstance(policy, NetworkPolicy) and unreachable.size > MAX_NETWORK_CELLS
        ):
            return replace(self, layers=layers)
        q = policy.compute_pose_values(self.maze, frame)
        q[unreachable] = np.nan
        layers |= {"Values": np.fmax.reduce(q.max(-1), -1), "Values by heading": q.max(-1)}
        return replace(self, layers=layers, q=q, actions=policy.actions)

    @property
    def forward_mask(self) -> AnyArray | None:
        """Per cell and compass direction: 1 if the greedy action with that heading is forward."""
        if self.q is None:
            return None
        return np.asarray(self.q.argmax(-1)[..., HEADING_BY_DIRECTION] == Action.FORWARD, float)


def _get_unreachable_mask(frame: Frame) -> AnyArray:
    walls = frame.tiles == Tile.WALL.value
    return np.logical_not(get_region_cells(walls, divmod(frame.cell, walls.shape[1]))[0])
