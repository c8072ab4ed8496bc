"""Exports a visible maze or plot (PNG, SVG, PDF, CSV), a replay (GIF), tables and datasets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from mazebench.algorithms.base import Snapshot
from mazebench.core.cancellation import raise_if_cancelled
from mazebench.core.errors import InputError
from mazebench.core.formatting import slugify
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.gui.canvas import scene_export
from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.file_chooser import FileChooser
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.modes.play.replay import Replay, get_frame_ms
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.plots.chart import Chart
from mazebench.gui.project.document import Document
from mazebench.gui.scene_view import SceneView
from mazebench.io import run_tables
from mazebench.io.csv_writer import write_csv
from mazebench.io.filesystem import write_bytes
from mazebench.plotting.panels import Panel
from mazebench.worlds.maze import Maze
lazy from mazebench.evaluation.minigrid_score import rollout_policy
lazy from mazebench.io import minari_dataset
lazy from mazebench.plotting.renderer import render_figure, render_pdf
lazy from mazebench.worlds.episode_runner import EpisodeRunner

FIGURE_FILE_TYPES = {
    ".png": "PNG pictures",
    ".svg": "SVG drawings",
    ".pdf": "PDF drawings",
    ".csv": "CSV tables",
}


class ExportController:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        train_controller: TrainController,
        scene_view: SceneView,
        file_chooser: FileChooser,
        commands: Commands,
    ) -> None:
        self._window, self._scene_view, self._file_chooser = window, scene_view, file_chooser
        self._document, self._train_controller = document, train_controller
        self.menu = QMenu(window)
        self.menu.aboutToShow.connect(self._populate_menu)
        commands["export_figure"].setMenu(self.menu)
        commands.bind_handlers(
            export_replay=self._export_replay,
            export_tables=self._export_tables,
            export_minari=self._export_minari,
        )
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        window.customContextMenuRequested.connect(self._show_context_menu)

    def _populate_menu(self) -> None:
        self.menu.clear()
        for widget in sorted(
            self._window.findChildren(QWidget), key=lambda child: isinstance(child, Chart)
        ):
            if (
                isinstance(widget, Canvas | Chart)
                and widget.isVisible()
                and widget.accessibleName()
            ):
                name = widget.accessibleName().replace("&", "&&")
                self.menu.addAction(f"{name}…", partial(self.export_figure, widget))

    def _show_context_menu(self, point: QPoint) -> None:
        """Show the export menu for the chart at `point`, which passes right clicks to the
        window.
        """
        child = self._window.childAt(point)
        if isinstance(chart := child and child.parent(), Chart):
            menu = QMenu(chart)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Export as PNG, SVG, PDF or CSV…", partial(self.export_figure, chart))
            menu.popup(self._window.mapToGlobal(point))

    def export_figure(self, widget: Canvas | Chart) -> None:
        """Export `widget` as it is now, even if a run continues while the dialog is open."""
        name, document_name = widget.accessibleName(), self._document.name
        subject = (
            widget.caption.partition(":")[0] if isinstance(widget, Chart) else ""
        ) or document_name
        write: Callable[[Path], None]
        if isinstance(widget, Canvas):
            write = partial(
                _write_scene,
                f"{document_name}: {name}"
                if widget is not self._scene_view.canvas
                else document_name,
                widget.scene,
            )
        else:
            write = partial(_write_panel, widget.caption or document_name, name, widget.panel)
        if path := self._file_chooser.get_save_path(
            f"Export: {name}", slugify(f"{subject} {name}"), FIGURE_FILE_TYPES
        ):
            run_with_progress("Exporting", partial(write, path))

    def _export_replay(self) -> None:
        if not (source := self._scene_view.get_replay_source()):
            raise InputError("there is nothing to replay: train, or select a demonstration in Play")
        maze, actor, seed = source
        base_scene = (
            None
            if maze.has_heading or not self._scene_view.snapshot
            else self._scene_view.canvas.scene
        )
        if path := self._file_chooser.get_save_path(
            "Export the replay", "replay", {".gif": "Animations"}
        ):
            scenes = _generate_replay_scenes(maze, actor, seed, base_scene)
            bounds = Scene.from_maze(maze).bounds
            run_with_progress(
                "Exporting",
                lambda: write_bytes(
                    scene_export.encode_gif(scenes, bounds, get_frame_ms(maze)), path
                ),
            )

    def _export_tables(self) -> None:
        if not (result := self._train_controller.selected_result):
            raise InputError("there is no finished run on show: train to the end, or select a run")
        name = slugify(f"{self._document.name} {result.recipe.algorithm}")
        if path := self._file_chooser.get_save_path(
            "Export the run's tables", name, run_tables.FILE_TYPES
        ):
            run_with_progress("Exporting", partial(run_tables.write_tables, result, path))

    def _export_minari(self) -> None:
        dataset = run_with_progress("Exporting", _import_dataset_module)
        dataset.check_minari_installed()
        if not (project := self._document.get_replayable_project()).demonstrations:
            raise InputError("there are no demonstrations that replay here: record some in Play")
        name = f"{slugify(self._document.name).removesuffix('-v0')}-v0"
        if path := self._file_chooser.get_save_path(
            "Export for Minari", name, {"": "Minari datasets"}
        ):
            run_with_progress(
                "Exporting",
                partial(dataset.write_dataset, project.maze, project.demonstrations, path),
            )


def _import_dataset_module() -> ModuleType:
    """Import lazily: the module loads numba and Gymnasium, which startup must not."""
    return minari_dataset


def _write_scene(title: str, scene: Scene, path: Path) -> None:
    if (suffix := path.suffix.lower()) == ".csv":
        write_csv(scene_export.iter_cell_rows(scene), path)
    else:
        write_bytes(getattr(scene_export, suffix[1:])(scene, title), path)


def _write_panel(title: str, quantity: str, panel: Panel, path: Path) -> None:
    if (suffix := path.suffix.lower()) == ".csv":
        write_csv(panel.to_rows(quantity), path)
    else:
        arguments = quantity, {title: panel}
        write_bytes(
            render_pdf(*arguments)
            if suffix == ".pdf"
            else getattr(render_figure(*arguments), suffix[1:]),
            path,
        )


def _generate_replay_scenes(
    maze: Maze, actor: Demonstration | Snapshot, seed: int, base_scene: Scene | None
) -> Iterator[Scene]:
    """Yield the scenes of a demonstration or one policy episode, over `base_scene` if given."""
    runner = EpisodeRunner(maze, seed, actor.start if isinstance(actor, Demonstration) else None)
    if isinstance(actor, Demonstration):
        runner.replay_actions(seed, actor.actions)
    else:
        rollout_policy(runner, partial(actor.select_member(seed).act, maze=maze))
    replay = Replay(runner.maze, seed, runner.get_trajectory())
    while not replay.is_finished:
        raise_if_cancelled()
        scene = replay.get_scene()
        animated_fields = {name: getattr(scene, name) for name in ("trail", "seen", "clock")}
        animated_fields |= {"paths": scene.paths} if maze.vehicle else {}
        yield replace(base_scene, planned=None, **animated_fields) if base_scene else scene
        replay.advance()
