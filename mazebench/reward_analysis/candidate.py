"""Candidate rewards and their entries: the groups of cells that one slider changes."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, field_validator

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray, Array, Value
from mazebench.worlds.maze import Cell, Maze

MAX_CANDIDATES, MAX_SIDE = 8, 128
MAX_REWARD = 1e30
# One cell, several, or a rows × columns mask.
Entry = Cell | Sequence[Cell] | AnyArray


class Candidate(Value):
    name: str = Field(min_length=1)
    rewards: Array  # rows × columns, received on arrival; once at a terminal state
    note: str = ""  # its origin

    @field_validator("rewards", mode="before")
    @classmethod
    def _convert_rewards(cls, rewards: object) -> object:
        """Convert a list or array to a new float array, so the caller may modify the original."""
        return np.array(rewards, float) if isinstance(rewards, list | np.ndarray) else rewards

    @field_validator("rewards")
    @classmethod
    def _check_rewards(cls, rewards: AnyArray) -> AnyArray:
        if rewards.ndim != 2 or not rewards.size or not (np.abs(rewards) <= MAX_REWARD).all():
            raise ValueError(f"must be a table of numbers within ±{MAX_REWARD:g}")
        return rewards

    def resize_to(self, shape: tuple[int, int]) -> Self:
        """Return this candidate cropped or zero-padded to `shape`, as a resized maze is."""
        if self.rewards.shape == shape:
            return self
        rewards, kept = np.zeros(shape), self.rewards[: shape[0], : shape[1]]
        rewards[: kept.shape[0], : kept.shape[1]] = kept
        return self.replace_fields(rewards=rewards)


def get_incompatibility(maze: Maze) -> str | None:
    """Return why rewards cannot be analysed in `maze`, or None if they can."""
    if not (maze.has_heading or maze.vehicle) and max(maze.shape) <= MAX_SIDE:
        return None
    description = maze.name or f"a {maze.rules.moves} maze of {maze.shape[0]}×{maze.shape[1]}"
    return (
        f"rewards are compared in compass mazes up to {MAX_SIDE}×{MAX_SIDE}, not in {description}"
    )


def get_entry_mask(entry: Entry, shape: tuple[int, ...]) -> AnyArray:
    """Return the cells of `entry` as a boolean mask of `shape`."""
    cells = np.asarray(entry)
    if cells.dtype == bool and cells.shape == shape and cells.any():
        return cells
    is_cell_list = cells.dtype.kind in "iu" and cells.size and cells.shape[-1:] == (2,)
    if not is_cell_list or (cells < 0).any() or (cells >= shape).any():
        raise InputError(f"an entry is one or more cells inside the {shape[0]}×{shape[1]} maze")
    mask = np.zeros(shape, bool)
    mask[tuple(cells.reshape(-1, 2).T)] = True
    return mask


def get_entry_value(rewards: AnyArray, entry: Entry) -> float:
    """Return the median of `rewards` over the cells of `entry`."""
    return float(np.median(rewards[get_entry_mask(entry, rewards.shape)]))


def replace_entry_value(rewards: AnyArray, entry: Entry, value: float) -> AnyArray:
    """Return `rewards` with the cells of `entry` shifted equally to a median of `value`."""
    shifted = rewards - get_entry_value(rewards, entry) + value
    return np.where(get_entry_mask(entry, rewards.shape), shifted, rewards)
