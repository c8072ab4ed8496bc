"""A learned policy for a heading world, as plain arrays that a project can store."""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray, Array, Value
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.view import (
    AGENT_INDEX,
    HEADING_VECTORS,
    VIEW_SIZE,
    Action,
    decode_image,
)
from mazebench.worlds.tiles import (
    KINDS,
    OBJECT_TILES,
    Tile,
    is_blocking_tile,
    is_terminal_tile,
    is_tracked_tile,
)
from mazebench.worlds.trajectory import Frame
lazy from mazebench.worlds.minigrid.engine import MiniGridEngine, compute_all_views
lazy from mazebench.worlds.minigrid.layouts import create_layouts
lazy from mazebench.worlds.minigrid.observation_hash import hash_observations

WORD_BUCKET_COUNT = 64  # mission words are hashed into this many inputs
ENCODED_KINDS = np.array([Tile.WALL, Tile.GOAL, Tile.LAVA, Tile.UNSEEN, *OBJECT_TILES], np.uint8)


class ObservationBatch(NamedTuple):
    """Observations that differ only in the agent's pose."""

    views: AnyArray
    headings: AnyArray
    cells: AnyArray
    changed_cells: AnyArray  # the cells whose key or locked door differs from the layout
    mission: str

    @classmethod
    def from_observation(cls, observation: Mapping[str, Any], maze: Maze) -> Self:
        """Return a batch of one `observation` from the environment of `maze`."""
        required_keys = ["image", "direction"] + ["cell", "changed"] * (maze.rules.senses == "map")
        try:
            image, heading, *map_values = (observation[key] for key in required_keys)
            view = decode_image(np.asarray(image)).reshape(1, VIEW_SIZE * VIEW_SIZE)
            cell, changed = map_values or (0, ())
            heading, cell = (
                range(len(HEADING_VECTORS)).index(int(heading)),
                range(maze.tiles.size).index(int(cell)),
            )
        except LookupError, TypeError, ValueError:
            keys = ", ".join(required_keys)
            raise InputError(f"an observation is a dict from make_env(), with {keys}") from None
        mission = observation.get("mission", "")
        return cls(view, np.array([heading]), np.array([cell]), np.flatnonzero(changed), mission)

    @classmethod
    def from_all_poses(cls, maze: Maze, frame: Frame) -> Self:
        """Return the observations at every cell and heading of `maze`, otherwise as in `frame`."""
        engine = MiniGridEngine.from_maze(
            maze, create_layouts(frame.tiles, [frame.cell], frame.heading)
        )
        views = compute_all_views(engine, int(frame.view[AGENT_INDEX])).reshape(
            -1, VIEW_SIZE * VIEW_SIZE
        )
        cells, headings = np.divmod(np.arange(len(views)), len(HEADING_VECTORS))
        changed = np.flatnonzero(is_tracked_tile(maze.tiles) & (frame.tiles != maze.tiles))
        return cls(views, headings, cells, changed, frame.mission)


class HeadingPolicy(Value):
    actions: tuple[Action, ...]  # the available actions

    def compute_values(self, observations: ObservationBatch, maze: Maze) -> AnyArray:
        """Return the action values of `observations` in `maze`: observations × actions."""
        raise NotImplementedError

    def is_visited(self, observations: ObservationBatch) -> AnyArray:
        """Return whether each of `observations` occurred in training."""
        return np.ones(len(observations.views), bool)

    def act(self, observation: Mapping[str, Any], maze: Maze) -> int:
        """Return the greedy action for `observation` in `maze`."""
        return int(
            self.actions[
                self.compute_values(
                    ObservationBatch.from_observation(observation, maze), maze
                ).argmax()
            ]
        )

    def compute_pose_values(self, maze: Maze, frame: Frame) -> AnyArray:
        """Return the values in `frame`: rows × columns × headings × actions, NaN if unvisited."""
        observations = ObservationBatch.from_all_poses(maze, frame)
        values, unoccupiable = (
            self.compute_values(observations, maze),
            is_blocking_tile(frame.tiles) | is_terminal_tile(frame.tiles),
        )
        values[
            unoccupiable.ravel().repeat(len(HEADING_VECTORS)) | ~self.is_visited(observations)
        ] = np.nan
        return values.reshape(*maze.shape, len(HEADING_VECTORS), -1)


class TablePolicy(HeadingPolicy):
    """A tabular policy: an action's value is the sum over the observation's hashes."""

    kinds: tuple[int, ...]  # the kinds of observation hash
    glimpses: Array  # observation hashes, in ascending order
    q: Array

    @model_validator(mode="after")
    def _check_tables(self) -> Self:
        if self.q.shape != (*self.glimpses.shape, len(self.actions)) or not len(self.glimpses):
            raise ValueError("a policy must have a value for each glimpse and action")
        if not set(self.kinds) <= set(range(5)):
            raise ValueError("a policy has a kind of glimpse that there is not")
        return self

    def _find_rows(self, observations: ObservationBatch) -> tuple[AnyArray, AnyArray]:
        """Return the row for each observation hash, and whether the hash is in the table."""
        hashes = hash_observations(np.array(self.kinds), *observations[:-1])
        rows = np.minimum(self.glimpses.searchsorted(hashes), len(self.glimpses) - 1)
        return rows, self.glimpses[rows] == hashes

    def compute_values(self, observations: ObservationBatch, maze: Maze) -> AnyArray:
        rows, is_known = self._find_rows(observations)
        return np.asarray((self.q[rows] * is_known[..., None]).sum(axis=1))

    def is_visited(self, observations: ObservationBatch) -> AnyArray:
        return self._find_rows(observations)[1][:, 0]


class NetworkPolicy(HeadingPolicy):
    """An actor-critic: an action's value is the critic's, minus its gap to the highest logit."""

    centre: Array
    spread: Array
    actor: tuple[Array, ...]  # each layer's weights, with its biases as the last row
    critic: tuple[Array, ...]

    def compute_values(self, observations: ObservationBatch, maze: Maze) -> AnyArray:
        return self.compute_input_values(encode_observations(observations, maze))

    def compute_input_values(self, inputs: AnyArray) -> AnyArray:
        """Return the action values of the encoded observations `inputs`."""
        inputs = ((inputs - self.centre) / self.spread).clip(-10, 10)
        logits, value = _run_network(self.actor, inputs), _run_network(self.critic, inputs)
        return np.asarray(value + logits - logits.max(axis=1, keepdims=True))


def _run_network(layers: tuple[AnyArray, ...], inputs: AnyArray) -> AnyArray:
    for index, layer in enumerate(layers):
        inputs = (np.tanh(inputs) if index else inputs) @ layer[:-1] + layer[-1]
    return inputs


def encode_observations(observations: ObservationBatch, maze: Maze) -> AnyArray:
    """Return network inputs for `observations`: view, heading, and any cell or mission words."""
    views, count = observations.views, len(observations.views)
    parts = [
        KINDS[views][..., None] == ENCODED_KINDS,
        observations.headings[:, None] == range(len(HEADING_VECTORS)),
    ]
    if maze.rules.senses == "map":
        parts += [encode_cells(observations.cells, maze), (views & 7) * (views >= Tile.KEY)]
    if not maze.is_compiled:
        word_buckets = [
            zlib.crc32(word.encode()) % WORD_BUCKET_COUNT for word in observations.mission.split()
        ]
        parts += [((views & 7)[..., None] == range(6)) & (views >= Tile.KEY)[..., None]]
        parts += [np.tile(np.bincount(word_buckets, minlength=WORD_BUCKET_COUNT), (count, 1))]
    return np.hstack([part.reshape(count, -1) for part in parts], dtype=np.float32)


def encode_cells(cells: AnyArray, maze: Maze) -> AnyArray:
    """Return the one-hot row and column of each of `cells` in `maze`."""
    axes = zip(np.divmod(cells, maze.shape[1]), maze.shape, strict=True)
    return np.hstack([indices[:, None] == range(size) for indices, size in axes], dtype=np.float32)
