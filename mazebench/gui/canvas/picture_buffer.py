"""Prepares large pictures on a worker thread, so that painting never blocks the GUI."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from mazebench.gui.canvas.picture import LARGE_CELL_COUNT, Picture
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner


class PictureBuffer:
    """Holds a widget's picture. A large one is swapped in once a worker has prepared it."""

    def __init__(
        self, widget: QWidget, create_prepare_job: Callable[[Picture], Callable[[], object]]
    ) -> None:
        self._widget, self._create_prepare_job = widget, create_prepare_job
        self._job_runner = LatestJobRunner(widget)
        self._latest: Picture | None = None
        self._ready: Picture | None = None

    def set_scene(self, scene: Scene) -> None:
        self._latest = Picture(scene)
        if scene.tiles.size < LARGE_CELL_COUNT:
            self._job_runner.cancel()
            self._ready = self._latest
        self._widget.update()

    def get_picture(self) -> Picture | None:
        """Return the latest prepared picture, or None if its shape is out of date.

        One picture is prepared at a time, so the result may lag but always catches up.
        """
        latest, ready = self._latest, self._ready
        if latest and latest is not ready and not self._job_runner.is_busy:
            self._job_runner.submit_job(
                self._create_prepare_job(latest), lambda _: self._on_prepared(latest)
            )
        has_same_shape = latest and ready and latest.scene.tiles.shape == ready.scene.tiles.shape
        return ready if has_same_shape else None

    def _on_prepared(self, picture: Picture) -> None:
        self._ready = picture
        self._widget.update()
