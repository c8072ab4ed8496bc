"""Runs a race on a rate-limited thread, which also builds the scene of each lane."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject

from mazebench.algorithms.base import Snapshot
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.canvas.snapshot_scenes import (
    apply_shared_scale,
    create_compass_scene,
    create_playback_scene,
    create_static_scene,
)
from mazebench.gui.jobs.rate_limited_thread import RateLimitedThread
from mazebench.gui.modes.train.playback_frame import PlaybackFrame
from mazebench.training.run_config import RunConfig
from mazebench.worlds.maze import MAX_STEPS, Maze
lazy from mazebench.training.race import Clock, LaneStatus, Race
lazy from mazebench.worlds.episode_runner import EpisodeRunner

VALUE_LAYER = "Values"


class RaceState(NamedTuple):
    ticks: int
    lane_statuses: list[LaneStatus]
    scenes: list[Scene]


class RaceThread(RateLimitedThread["Race", RaceState]):
    def __init__(
        self, parent: QObject, run_configs: Sequence[RunConfig], clock: Clock, speed: float | None
    ) -> None:
        super().__init__(parent, speed, MAX_STEPS)
        self._run_configs, self._clock = run_configs, clock

    def _create_subject(self) -> Race:
        return Race(self._run_configs, self._clock)

    def _take_snapshot(self, race: Race) -> RaceState:
        lane_statuses, scenes = race.get_statuses(), []
        for run_config, (snapshot, _, result, _) in zip(
            self._run_configs, lane_statuses, strict=True
        ):
            maze = run_config.maze.at_step(snapshot.progress.steps if snapshot else 0)
            scenes.append(
                _create_lane_scene(maze, snapshot, is_running=not result)
                if snapshot
                else Scene.from_maze(maze)
            )
        return RaceState(race.get_progress().steps, lane_statuses, apply_shared_scale(scenes))

    def _get_final_state(self, race: Race) -> tuple[RaceState, bool]:
        return self._take_snapshot(race), True


def _create_lane_scene(maze: Maze, snapshot: Snapshot, is_running: bool) -> Scene:
    if maze.vehicle:
        return create_static_scene(maze, snapshot, VALUE_LAYER)
    if not maze.has_heading:
        return create_compass_scene(snapshot, snapshot.tiles, VALUE_LAYER, bool, is_running)
    frame, trail, caption = snapshot.frame, snapshot.trail, ""
    if not (is_running and frame and trail is not None):
        frame = (runner := EpisodeRunner(maze)).get_frame()
        trail, caption = np.array(runner.cells), "at rest"
    playback_frame = PlaybackFrame(maze, frame, trail, caption).overlay_snapshot(snapshot)
    scene = create_playback_scene(
        playback_frame, VALUE_LAYER, playback_frame.layers.get(VALUE_LAYER), bool
    )
    return scene if is_running else replace(scene, paths=snapshot.paths, trail=None)
