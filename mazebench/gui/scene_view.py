"""The central view, which selects the scene that the canvas displays in each mode."""

from dataclasses import replace
from enum import IntEnum

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mazebench.algorithms.base import Snapshot
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.canvas.legend import Legend
from mazebench.gui.canvas.scene import TRUE_REWARD, Scene
from mazebench.gui.canvas.snapshot_scenes import (
    create_compass_scene,
    create_playback_scene,
    create_static_scene,
)
from mazebench.gui.modes.design.edit_controller import EditController, Shape
from mazebench.gui.modes.play.play_controller import PlayController
from mazebench.gui.modes.train.layers_panel import LayersPanel
from mazebench.gui.modes.train.playback_controller import PlaybackController
from mazebench.gui.modes.train.playback_frame import PlaybackFrame
from mazebench.gui.modes.train.seek_controller import SeekController
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import create_column
from mazebench.policies.learned_reward import LEARNED_REWARD
from mazebench.worlds.maze import Cell, Maze


class Mode(IntEnum):
    DESIGN = 0
    PLAY = 1
    TRAIN = 2
    COMPARE = 3
    REWARDS = 4


class SceneView(QWidget):
    refreshed = Signal()

    def __init__(
        self,
        document: Document,
        edit_controller: EditController,
        play_controller: PlayController,
        train_controller: TrainController,
        seek_controller: SeekController,
        playback_controller: PlaybackController,
        layers_panel: LayersPanel,
    ) -> None:
        super().__init__()
        self._document, self._edit_controller, self._play_controller = (
            document,
            edit_controller,
            play_controller,
        )
        self._train_controller, self._seek_controller, self._layers_panel = (
            train_controller,
            seek_controller,
            layers_panel,
        )
        self._playback_controller = playback_controller
        self.mode = Mode.TRAIN
        self._reward_cache: tuple[Maze, AnyArray] | None = None  # slow to compute on a large maze
        self.canvas, self._legend = Canvas(Scene(document.maze.tiles)), Legend()
        self.setLayout(create_column(self.canvas, self._legend))
        self.canvas.pressed.connect(self._on_canvas_pressed)
        self.canvas.dragged.connect(edit_controller.extend_stroke)
        self.canvas.released.connect(lambda: edit_controller.end_stroke(self._commit_edit))
        edit_controller.tool_changed.connect(self.schedule_refresh)
        document.opened.connect(self.canvas.fit_view)
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)
        self._refresh_timer.timeout.connect(self._refresh)
        for signal in (
            edit_controller.changed,
            play_controller.changed,
            seek_controller.changed,
            layers_panel.changed,
        ):
            signal.connect(self.schedule_refresh)
        playback_controller.changed.connect(self.schedule_refresh)
        train_controller.display_changed.connect(self._on_run_display_changed)

    @property
    def snapshot(self) -> Snapshot | None:
        """The displayed snapshot, if any."""
        if self.mode is not Mode.TRAIN:
            return None
        return self._seek_controller.snapshot or self._train_controller.displayed_snapshot

    @property
    def maze(self) -> Maze:
        """The maze of the displayed run, or else of the document."""
        run_config = self._train_controller.displayed_config
        return run_config.maze if run_config and self.snapshot else self._document.maze

    @property
    def playback_frame(self) -> PlaybackFrame | None:
        return self._playback_controller.playback_frame if self.snapshot else None

    @property
    def is_run_in_progress(self) -> bool:
        """Whether the displayed snapshot is from the middle of a run."""
        is_live = self._train_controller.live_run and not self._train_controller.selected_result
        return bool(is_live or self._seek_controller.snapshot)

    def _on_run_display_changed(self) -> None:
        if self.mode is Mode.TRAIN:
            self.schedule_refresh()

    def schedule_refresh(self) -> None:
        """Coalesce all changes into one refresh on the next event loop iteration."""
        self._refresh_timer.start()

    def _refresh(self) -> None:
        is_editable = self.mode is not Mode.PLAY and not self._document.maze.name
        self.canvas.is_paintable = is_editable and self._edit_controller.tile is not None
        self._layers_panel.set_layers(self.snapshot, self._get_heatmaps())
        scene = self._create_scene()
        self.canvas.show_scene(scene)
        self._legend.show_scene(scene)
        self.refreshed.emit()

    def _create_scene(self) -> Scene:
        if self.mode is Mode.PLAY:
            return self._play_controller.get_scene()
        if playback_frame := self.playback_frame:
            return self._create_playback_scene(playback_frame)
        if snapshot := self.snapshot:
            if self.maze.vehicle:
                return create_static_scene(self.maze, snapshot, self._layers_panel.layer)
            if self.maze.has_heading:
                return Scene.from_maze(self.maze, tiles=snapshot.tiles)
            tiles, layers_panel = self._get_displayed_tiles(snapshot), self._layers_panel
            scene = create_compass_scene(
                snapshot,
                tiles,
                layers_panel.layer,
                layers_panel.is_overlay_enabled,
                self.is_run_in_progress,
            )
            return replace(scene, heat=self._get_heatmaps().get(layers_panel.layer))
        edit_controller, initial_tiles = self._edit_controller, self._document.maze.tiles
        return Scene.from_maze(
            edit_controller.maze,
            shortest_paths=edit_controller.shortest_paths.paths
            if edit_controller.shortest_paths
            else (),
            flagged=edit_controller.tiles != initial_tiles if edit_controller.step else None,
            flag_name="changed",
        )

    def _get_heatmaps(self) -> dict[str, AnyArray]:
        snapshot, playback_frame = self.snapshot, self.playback_frame
        heatmaps = (playback_frame.layers if playback_frame else {}) | (
            snapshot.layers if snapshot else {}
        )
        if (
            snapshot
            and (run_config := self._train_controller.displayed_config)
            and not run_config.maze.has_heading
        ):
            maze = run_config.get_maze_at(snapshot.progress.steps)
            if maze.is_continuing or maze.vehicle or LEARNED_REWARD in heatmaps:
                if not (self._reward_cache and self._reward_cache[0] is maze):
                    self._reward_cache = maze, maze.get_rewards()
                heatmaps[TRUE_REWARD] = self._reward_cache[1]
        return heatmaps

    def _create_playback_scene(self, playback_frame: PlaybackFrame) -> Scene:
        layer, draft_tiles = self._layers_panel.layer, self._edit_controller.draft_tiles
        scene = create_playback_scene(
            playback_frame,
            layer,
            self._get_heatmaps().get(layer),
            self._layers_panel.is_overlay_enabled,
        )
        return scene if draft_tiles is None else replace(scene, tiles=draft_tiles)

    def get_replay_source(self) -> tuple[Maze, Demonstration | Snapshot, int] | None:
        """Return the displayed maze, demonstration or policy, and episode seed; or None."""
        run_config, index, entry = (
            self._train_controller.displayed_config,
            self._playback_controller.demonstration_index,
            self._play_controller.displayed_entry,
        )
        if self.mode is Mode.PLAY and entry:
            return self._document.maze, entry.demonstration, entry.demonstration.seed
        if not (run_config and (snapshot := self.snapshot)):
            return None
        if index is not None:
            return (
                run_config.maze,
                run_config.demonstrations[index],
                run_config.demonstrations[index].seed,
            )
        seed = self.playback_frame.seed if self.playback_frame else None
        return run_config.get_maze_at(snapshot.progress.steps), snapshot, seed or 0

    def _get_displayed_tiles(self, snapshot: Snapshot) -> AnyArray:
        """Return the tiles to draw. An edit appears before the running agent receives it."""
        if self._edit_controller.draft_tiles is not None:
            return self._edit_controller.draft_tiles
        if (
            self._train_controller.editable_run
            and snapshot is self._train_controller.editable_run.snapshot
        ):
            return self._document.maze.at_step(snapshot.progress.steps).tiles
        return snapshot.tiles

    def _on_canvas_pressed(self, cell: Cell, is_erasing: bool, is_adding: bool) -> None:
        if self._document.maze.name:
            return
        if self.mode is Mode.DESIGN:
            self._edit_controller.begin_stroke(
                cell, is_erasing, is_adding, self._edit_controller.step
            )
        elif self.mode is Mode.TRAIN:
            if self._train_controller.is_display_editable() and not self._seek_controller.snapshot:
                snapshot = self._train_controller.displayed_snapshot
                self._edit_controller.begin_stroke(
                    cell, is_erasing, is_adding, snapshot.progress.steps if snapshot else 0
                )
            else:
                # An edit would not change the displayed maze, so return to the editable one.
                self._seek_controller.end_seek()
                self._train_controller.show_editable_state()
        if (
            self._edit_controller.shape is Shape.FILL
        ):  # a long fill would lose the mouse release event
            self._edit_controller.end_stroke(self._commit_edit)

    def _commit_edit(self, undo_text: str, maze: Maze) -> None:
        is_reactivated = self.mode is Mode.TRAIN and self._train_controller.reactivate_run()
        self._document.edit_fields(undo_text, maze=maze)
        if is_reactivated:
            self._train_controller.start_run()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.schedule_refresh()
