"""Builds scenes from a learner's snapshot, for Train mode and for races."""

from collections.abc import Callable
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from mazebench.algorithms.base import UNKNOWN_TILE, Snapshot
from mazebench.core.values import AnyArray
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.modes.train.playback_frame import PlaybackFrame
from mazebench.worlds.driving.tasks import LANE_COUNT, HighwayTask
from mazebench.worlds.maze import ACTION_COUNT, Maze
from mazebench.worlds.tiles import Tile

INFERRED_MAZE_LAYER = "Believed maze"
OverlayFilter = Callable[[str], bool]  # whether the named overlay is visible


def create_playback_scene(
    playback_frame: PlaybackFrame, layer: str, heatmap: AnyArray | None, is_visible: OverlayFilter
) -> Scene:
    """Return the scene of `playback_frame`, with `heatmap` displayed as `layer`."""
    is_driving = playback_frame.observation is not None
    heading_values = heatmap if heatmap is not None and heatmap.ndim == 3 else None
    return Scene.from_maze(
        playback_frame.maze,
        playback_frame.frame,
        heat=heatmap if heading_values is None else np.fmax.reduce(heading_values, -1),
        heat_name=layer,
        quarters=heading_values,
        q=playback_frame.forward_mask if is_visible("Arrows") else None,
        paths=(playback_frame.trail,) if is_visible("Paths") and playback_frame.caption else (),
        path_name="path",
        trail=playback_frame.trail[-1 if playback_frame.caption else 0 :]
        if is_visible("Agent") or is_driving
        else None,
        seen=playback_frame.observation,
        clock=len(playback_frame.trail),
    )


def create_static_scene(maze: Maze, snapshot: Snapshot, layer: str) -> Scene:
    """Return a scene of `maze` with `layer` of `snapshot` and its policy's paths."""
    paths = (
        _trim_greedy_paths(snapshot)
        if snapshot.action_values and not maze.vehicle
        else snapshot.paths
    )
    scene = Scene.from_maze(
        maze, tiles=snapshot.tiles, heat=snapshot.layers.get(layer), heat_name=layer
    )
    if isinstance(maze.driving_task, HighwayTask):
        return replace(scene, lanes=paths[0] % LANE_COUNT if paths else None)
    return replace(scene, paths=paths)


def create_compass_scene(
    snapshot: Snapshot, tiles: AnyArray, layer: str, is_visible: OverlayFilter, is_in_progress: bool
) -> Scene:
    """Return the scene of `snapshot` on `tiles`. `is_in_progress` adds trail and planning."""
    mismatches = None
    if layer == INFERRED_MAZE_LAYER and snapshot.beliefs is not None:
        mismatches = (snapshot.beliefs == Tile.WALL.value) != (tiles == Tile.WALL.value)
        mismatches &= snapshot.beliefs != UNKNOWN_TILE
        tiles = np.where(tiles == Tile.START.value, tiles, snapshot.beliefs)
    return Scene(
        tiles,
        heat=snapshot.layers.get(layer),
        heat_name=layer,
        q=snapshot.q if is_visible("Arrows") else None,
        paths=_trim_greedy_paths(snapshot) if is_visible("Paths") else (),
        shortest_paths=_select_shortest_paths(snapshot) if is_visible("Paths") else (),
        trail=snapshot.trail if is_in_progress and is_visible("Agent") else None,
        planned=snapshot.planned if is_in_progress and is_visible("Planning") else None,
        flagged=mismatches,
        flag_name="mistaken",
        has_inferred_tiles=mismatches is not None,
    )


def apply_shared_scale(scenes: list[Scene]) -> list[Scene]:
    """Return `scenes` with one colour scale, so that equal colours mean equal values."""
    heatmaps = [(scene.tiles, scene.heat) for scene in scenes if scene.heat is not None]
    if not heatmaps:
        return scenes
    tiles, heatmap = map(np.vstack, zip(*heatmaps, strict=True))
    scale = Scene(tiles, heatmap).scale
    return [replace(scene, shared_scale=scale) for scene in scenes]


def _trim_greedy_paths(snapshot: Snapshot) -> tuple[AnyArray, ...]:
    """Return the greedy paths; one that reaches no goal ends where all Q-values first tie."""
    q = snapshot.q.reshape(-1, ACTION_COUNT) if snapshot.paths else np.zeros(0)
    paths = []
    for path, length in zip(snapshot.paths, snapshot.path_lengths, strict=True):
        tie_indices = np.flatnonzero((np.ptp(q[path], axis=1) == 0) & (length is None))
        paths.append(path[: tie_indices.min(initial=len(path)) + 1])
    return tuple(paths)


def _select_shortest_paths(snapshot: Snapshot) -> tuple[AnyArray, ...]:
    """Return the shortest paths, preferring the agent's own path where it is as short."""
    candidates = zip_longest(snapshot.shortest_paths, snapshot.paths, snapshot.path_lengths)
    return tuple(
        path if length == len(shortest) - 1 else shortest
        for shortest, path, length in candidates
        if shortest is not None
    )
