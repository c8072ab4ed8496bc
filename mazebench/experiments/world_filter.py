"""Restriction of a study to one of its worlds, such as the one with the user's recordings."""

from mazebench.experiments.condition import WORLD
from mazebench.experiments.spec import Claim, PublishedResult, Study, WorldSpec
from mazebench.io.presets import load_presets
from mazebench.worlds.maze import Maze


def find_world_spec(study: Study, maze: Maze) -> WorldSpec | None:
    """Return the preset or task of `study` that is equivalent to `maze`, or None."""
    for world_spec in study.worlds:
        preset = load_presets().get(world_spec.world or "")
        is_same_layout = preset and preset.project.maze.has_same_dynamics(maze)
        is_match = world_spec.world == maze.name if maze.name else is_same_layout
        if is_match and not (world_spec.start or world_spec.goal):
            return world_spec
    return None


def restrict_to_world(study: Study, world_spec: WorldSpec) -> Study:
    """Return `study` with only `world_spec`, without other worlds' claims and published results."""
    name = world_spec.name or world_spec.world or ""
    claims = tuple(claim for claim in study.claims if WORLD not in (claim.more or {}))
    return study.replace_fields(
        worlds=[world_spec],
        published=_filter_by_world(name, study.published),
        claims=_filter_by_world(name, claims),
    )


def _filter_by_world[Item: (Claim, PublishedResult)](
    world: str, items: tuple[Item, ...]
) -> list[Item]:
    return [
        item.replace_fields(where=item.where | {WORLD: (world,)})
        for item in items
        if world.lower() in (str(level).lower() for level in item.where.get(WORLD, [world]))
    ]
