"""Exports a scene as an image with a legend or as a cell table, and scenes as a GIF."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
lazy from PIL.Image import Image, Quantize, frombytes

from mazebench.algorithms.base import UNKNOWN_TILE
from mazebench.core.gil import yield_to_gui
from mazebench.gui.canvas.legend import LegendPainter
from mazebench.gui.canvas.picture import Picture
from mazebench.gui.canvas.scene import Scene, Viewport
from mazebench.gui.theme.schemes import get_theme
from mazebench.worlds.maze import ACTION_NAMES
from mazebench.worlds.tiles import Tile, get_tile_codes, get_tile_name

MARGIN, LINE_HEIGHT, LEGEND_WIDTH = 10, 26, 620
IMAGE_SIZE, GIF_SIZE = 900, 560  # target size of the longer side, in pixels


class PageLayout:
    """The layout of an exported scene. With a `title`, it also has a legend.

    The cell size is a whole number of pixels, so that no cell is dropped or uneven.
    """

    def __init__(self, bounds: QRectF, target_size: int, title: str = "") -> None:
        aligned_bounds = bounds.toAlignedRect()
        left, columns, rows = aligned_bounds.left(), aligned_bounds.width(), aligned_bounds.height()
        self._cell_size, self._title = (
            min(max(round(target_size / max(rows, columns)), 1), 72),
            title,
        )
        line_height = LINE_HEIGHT * bool(title)
        width = max(columns * self._cell_size + 2 * MARGIN, LEGEND_WIDTH * bool(title))
        self._origin = QPointF(
            (width - columns * self._cell_size) // 2 - left * self._cell_size, MARGIN + line_height
        )
        self.size = QSize(width, rows * self._cell_size + 2 * (MARGIN + line_height))

    def paint(self, device: QPaintDevice, scene: Scene) -> None:
        area = QRectF(QPointF(), self.size)
        with QPainter(device) as painter:
            painter.fillRect(area, QColor(get_theme().background))
            Picture(scene).paint(painter, Viewport(self._origin, self._cell_size), area)
            if self._title:
                painter.setFont(QGuiApplication.font())
                painter.setPen(get_theme().foreground)
                title_rect = QRectF(0, MARGIN / 2, area.width(), LINE_HEIGHT)
                painter.drawText(title_rect, Qt.AlignmentFlag.AlignCenter, self._title)
                painter.translate(MARGIN, area.height() - LINE_HEIGHT - MARGIN / 2)
                LegendPainter(painter, LINE_HEIGHT).paint(scene)

    def render_image(self, scene: Scene, pixel_ratio: int = 1) -> Image:
        """Return `scene` at `pixel_ratio` as a Pillow image, which encodes without the GIL."""
        image = QImage(self.size * pixel_ratio, QImage.Format.Format_RGBX8888)
        image.setDevicePixelRatio(pixel_ratio)
        self.paint(image, scene)
        yield_to_gui()
        return frombytes("RGBX", image.size().toTuple(), bytes(image.constBits())).convert("RGB")


def png(scene: Scene, title: str) -> bytes:
    """Return `scene` as PNG data, with `title` and a legend."""
    pixel_ratio = 1 if max(scene.tiles.shape) > IMAGE_SIZE else 2
    PageLayout(scene.bounds, IMAGE_SIZE, title).render_image(scene, pixel_ratio).save(
        buffer := BytesIO(), "PNG"
    )
    return buffer.getvalue()


def _get_image_dpi() -> int:
    """Return the DPI of a QImage, so that text has the same size in vector output."""
    return QImage(1, 1, QImage.Format.Format_Mono).logicalDpiX()


def svg(scene: Scene, title: str) -> bytes:
    """Return `scene` as SVG data, with `title` and a legend."""
    page, buffer, generator = (
        PageLayout(scene.bounds, IMAGE_SIZE, title),
        QBuffer(),
        QSvgGenerator(),
    )
    generator.setOutputDevice(buffer)
    generator.setResolution(_get_image_dpi())
    generator.setSize(page.size)
    generator.setViewBox(QRect(0, 0, *page.size.toTuple()))
    generator.setTitle(title)
    generator.setDescription("Drawn by mazebench")
    page.paint(generator, scene)
    # Qt writes a font family that other programs cannot resolve.
    return re.sub(rb'font-family="[^"]*"', b'font-family="sans-serif"', buffer.data().data())


def pdf(scene: Scene, title: str) -> bytes:
    """Return `scene` as PDF data, with `title` and a legend."""
    page, buffer = PageLayout(scene.bounds, IMAGE_SIZE, title), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer, dpi = QPdfWriter(buffer), _get_image_dpi()
    writer.setResolution(dpi)
    inches, exact = page.size.toSizeF() / dpi, QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exact))
    writer.setPageMargins(QMarginsF())
    page.paint(writer, scene)
    return bytes(buffer.data().data())


def encode_gif(scenes: Iterable[Scene], bounds: QRectF, frame_ms: int) -> bytes:
    """Return a looping GIF of `scenes`, which share `bounds`, at `frame_ms` per frame."""
    page = PageLayout(bounds, GIF_SIZE)
    frames = [page.render_image(scene).quantize(method=Quantize.FASTOCTREE) for scene in scenes]
    frames[0].save(
        buffer := BytesIO(),
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=frame_ms,
        loop=0,
    )
    return buffer.getvalue()


def iter_cell_rows(scene: Scene) -> Iterator[Sequence[object]]:
    """Yield a header, then each cell of `scene`: tile, heat and, if compass, Q values."""
    names = {code: get_tile_name(code) for code in get_tile_codes(*Tile)} | {
        UNKNOWN_TILE: "unknown"
    }
    columns = {} if scene.heat is None else {scene.heat_name.lower(): scene.heat}
    if scene.q is not None and scene.facing is None:
        columns |= {f"q_{name}": scene.q[..., action] for action, name in enumerate(ACTION_NAMES)}
    yield "row", "column", "tile", *columns
    for row, tiles in enumerate(scene.tiles):
        walls = tiles == Tile.WALL.value
        row_values = (
            np.where(walls, np.nan, column_values[row]).tolist()
            for column_values in columns.values()
        )
        for column, (tile, *cell_values) in enumerate(
            zip(tiles.tolist(), *row_values, strict=True)
        ):
            yield row, column, names[tile], *cell_values
