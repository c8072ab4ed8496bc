"""The status bar: the current activity, and the values of the cell under the mouse."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from mazebench.algorithms.base import UNKNOWN_TILE
from mazebench.gui.canvas.picture import format_compact
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.jobs.warm_up import STARTING_MESSAGE, WARM_UP_STAGE_COUNT
from mazebench.gui.modes.design.edit_controller import EditController
from mazebench.gui.modes.play.play_controller import PlayController
from mazebench.gui.modes.train.cell_panel import HEADING_ARROWS
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.modes.workspaces import Workspaces
from mazebench.gui.scene_view import Mode, SceneView
from mazebench.gui.widgets.primitives import create_label
from mazebench.worlds.maze import Cell
from mazebench.worlds.tiles import get_tile_name


class StatusBar(QStatusBar):
    def __init__(
        self,
        scene_view: SceneView,
        edit_controller: EditController,
        play_controller: PlayController,
        train_controller: TrainController,
        workspaces: Workspaces,
    ) -> None:
        super().__init__()
        self._scene_view, self._edit_controller, self._play_controller, self._train_controller = (
            scene_view,
            edit_controller,
            play_controller,
            train_controller,
        )
        self._workspaces = workspaces
        self._hovered_cell: Cell | None = None
        self.activity_label, self.cell_label = create_label(wrap=False), create_label(wrap=False)
        self._warm_up_bar = QProgressBar(maximum=WARM_UP_STAGE_COUNT, format="Preparing the engine")
        self._warm_up_bar.setFixedSize(180, self.fontMetrics().height() + 2)
        self._warm_up_bar.hide()
        self._warm_up_stage = WARM_UP_STAGE_COUNT
        self.activity_label.setMinimumWidth(1)
        self.addWidget(self.activity_label, 1)
        self.addPermanentWidget(self.cell_label)
        self.addPermanentWidget(self._warm_up_bar)
        scene_view.refreshed.connect(self._refresh)
        workspaces.changed.connect(self._refresh)
        workspaces.cell_hovered.connect(self._show_cell_details)
        scene_view.canvas.hovered.connect(self._on_cell_hovered)

    def set_warm_up_stage(self, stage: int) -> None:
        self._warm_up_stage = stage
        self._update_progress_bar()

    def _update_progress_bar(self) -> None:
        """Show warm-up progress, or an indeterminate bar while a run imports or compiles."""
        is_starting = bool(
            self._train_controller.live_run and not self._train_controller.live_run.snapshot
        )
        is_starting |= self._workspaces.is_starting
        self._warm_up_bar.setMaximum(0 if is_starting else WARM_UP_STAGE_COUNT)
        self._warm_up_bar.setValue(self._warm_up_stage)
        self._warm_up_bar.setVisible(is_starting or self._warm_up_stage < WARM_UP_STAGE_COUNT)

    def _refresh(self) -> None:
        self.activity_label.setText(self._get_activity_text())
        if self._scene_view.isVisible():
            self._on_cell_hovered(self._hovered_cell)
        self._update_progress_bar()

    def _get_activity_text(self) -> str:
        if workspace := self._workspaces.current:
            return workspace.get_status()
        if self._scene_view.mode is Mode.PLAY:
            return self._play_controller.get_status()
        if snapshot := self._scene_view.snapshot:
            progress = snapshot.progress
            path_summary = (
                snapshot.format_path_summary()
                if snapshot.paths and self._scene_view.maze.has_one_path
                else None
            )
            verdict = progress.describe_stop() if progress.stop else None
            return " · ".join(filter(None, (progress.format_summary(), path_summary, verdict)))
        if self._scene_view.mode is Mode.TRAIN and self._train_controller.live_run:
            return STARTING_MESSAGE
        rows, columns = self._edit_controller.tiles.shape
        return (
            f"{self._edit_controller.maze.vehicle or f'{rows}×{columns}'} · "
            f"{self._edit_controller.get_maze_status()[0]}"
        )

    def _on_cell_hovered(self, cell: Cell | None) -> None:
        self._show_cell_details(self._scene_view.canvas.scene, cell)

    def _show_cell_details(self, scene: Scene, cell: Cell | None) -> None:
        rows, columns = scene.tiles.shape
        self._hovered_cell = cell = cell if cell and cell[0] < rows and cell[1] < columns else None
        parts = []
        if cell:
            tile = scene.tiles[cell]
            parts = [
                f"{cell[0]},{cell[1]}",
                "unknown" if tile == UNKNOWN_TILE else get_tile_name(tile),
            ]
            parts = [scene.drive.describe_cell(cell)] if scene.drive else parts
            if scene.heat is not None and scene.heat_mask[cell]:
                value = format_compact(scene.heat[cell])
                if scene.quarters is not None:
                    value = " ".join(
                        map(
                            "{}{}".format,
                            HEADING_ARROWS,
                            map(format_compact, scene.quarters[cell]),
                            strict=False,
                        )
                    )
                parts.append(f"{scene.heat_name.lower()} {value}")
        self.cell_label.setText(" · ".join(parts))
