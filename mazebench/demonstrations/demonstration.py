"""A demonstration is a reset seed and actions: enough to replay an episode exactly."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, SerializerFunctionWrapHandler, model_serializer

from mazebench.core.errors import InputError
from mazebench.core.gil import yield_to_gui
from mazebench.core.values import Value
from mazebench.worlds.minigrid.view import Action
from mazebench.worlds.trajectory import Trajectory

MAX_DEMONSTRATIONS = 10_000
MAX_ACTIONS = 1_000_000

Source = Literal["human", "scripted", "agent"]
Coordinate = Annotated[int, Field(ge=0)]
Grading = Literal["excess", "counts"]


def _yield_during_validation(number: int) -> int:
    """Yield to the GUI; pydantic would otherwise hold the GIL for thousands of demonstrations."""
    yield_to_gui()
    return number


class Demonstration(Value):
    seed: Annotated[int, AfterValidator(_yield_during_validation)] = Field(
        default=0, ge=0
    )  # see has_seed
    actions: tuple[Annotated[int, Field(ge=0, lt=len(Action))], ...] = Field(
        min_length=1, max_length=MAX_ACTIONS, fail_fast=True
    )
    rank: int | None = Field(default=None, ge=1)  # 1 is best; None ranks by return
    stage: int | None = Field(default=None, ge=1)  # first stage that uses it; None: by index
    start: tuple[Coordinate, Coordinate] | None = (
        None  # in a compass maze, overrides the seed's start
    )
    by: str | None = None
    source: Source | None = None
    world: str | None = None  # see compute_fingerprint

    def __eq__(self, other: object) -> bool:
        """Compare the fields directly, which is faster and valid because none is an array."""
        return isinstance(other, Demonstration) and self.__dict__ == other.__dict__

    @property
    def has_seed(self) -> bool:
        """Whether `seed` was given and not defaulted. Copies and saved files preserve this."""
        return "seed" in self.model_fields_set

    def replace_fields(self, **fields: object) -> Self:
        return self.model_validate(
            {name: getattr(self, name) for name in self.model_fields_set} | fields
        )

    @model_serializer(mode="wrap")
    def _serialize_fields(
        self, serialize_fields: SerializerFunctionWrapHandler
    ) -> dict[str, object]:
        yield_to_gui()
        fields: dict[str, object] = serialize_fields(self)
        if not self.has_seed:
            fields.pop("seed", None)
        return fields

    @classmethod
    def from_trajectory(
        cls, episode: Trajectory, columns: int, seed: int, source: Source, by: str | None = None
    ) -> Self:
        """Return the demonstration of `episode`, reset with `seed` in a maze `columns` wide."""
        world = compute_fingerprint(episode, columns)
        return cls(seed=seed, actions=episode.actions.tolist(), source=source, by=by, world=world)

    def replace_rank(self, rank: int | None) -> Self:
        return self if rank == self.rank else self.model_copy(update={"rank": rank})

    def replace_stage(self, stage: int) -> Self:
        return self if stage == self.stage else self.model_copy(update={"stage": stage})


class Preference(Value):
    """An answer to "which of these two is better?"."""

    better: Demonstration
    worse: Demonstration
    tie: bool = False


def merge_preferences(
    first: Sequence[Preference], second: Sequence[Preference]
) -> list[Preference]:
    """Return `first`, followed by the preferences in `second` that it does not have."""
    return [*first, *(preference for preference in second if preference not in first)]


def check_demonstration_types(demonstrations: Iterable[object]) -> None:
    """Raise InputError unless every item of `demonstrations` is a Demonstration."""
    if not all(isinstance(item, Demonstration) for item in demonstrations):
        raise InputError(
            "demos must be a file name, or a list of file names or of mazebench.Demonstration"
        )


def get_stages(demonstrations: Iterable[Demonstration]) -> list[int]:
    """Return the stages of `demonstrations`.

    By default stage 1 has four, and later ones add two.
    """
    return [
        demonstration.stage or max(1, index // 2)
        for index, demonstration in enumerate(demonstrations)
    ]


def is_ranked_by_return(demonstrations: Iterable[Demonstration]) -> bool:
    """Return whether none of `demonstrations` has an explicit rank."""
    return all(demonstration.rank is None for demonstration in demonstrations)


def compute_fingerprint(episode: Trajectory, columns: int) -> str:
    """Return a hash of the cells and terminal outcome of `episode`, in a maze `columns` wide.

    An edit that does not affect the episode leaves the hash unchanged.
    """
    route = np.stack(np.divmod(episode.cells, columns)).astype("<i4")
    outcome = episode.outcome if episode.terminated else ""
    return hashlib.sha256(route.tobytes() + outcome.encode()).hexdigest()[:16]
