"""Paints a scene. The maze is one image; marks are added only where cells are large enough."""

import re
from functools import cache, cached_property

import numpy as np
from pyqtgraph import ColorMap, arrayToQPath
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPixmap

from mazebench.algorithms.base import UNKNOWN_TILE
from mazebench.core.gil import yield_to_gui
from mazebench.core.values import AnyArray
from mazebench.gui.canvas import driving_painter, heading_painter, sprites
from mazebench.gui.canvas.scene import SHADE_COUNT, Scene, Viewport
from mazebench.gui.canvas.sprites import create_pen
from mazebench.gui.theme.schemes import AGENT_COLOUR, PATH, PLANNING, WARNING, Theme, get_theme
from mazebench.worlds.maze import ACTION_COUNT, DIRECTIONS
from mazebench.worlds.tiles import (
    CODE_COUNT,
    TERMINAL_TILES,
    Tile,
    get_tile_codes,
    is_terminal_tile,
)

FIRST_SHADE = CODE_COUNT
MIN_MARKED_CELL_SIZE, MIN_NUMBERED_CELL_SIZE = 13, 50  # pixels
MAX_MARKED_CELLS = 3000  # visible cells
MAX_LANDMARKS = 64
LARGE_CELL_COUNT = 300_000
MAX_PATH_VERTICES = 20_000

VisibleSlices = tuple[slice, slice]


@cache
def _get_colour_table(colours: Theme) -> list[int]:
    table = [QColor(colours.unknown).rgb()] * 256
    for code in get_tile_codes(*Tile):
        table[code] = sprites.get_tile_background(code, colours).rgb()
    shades = ColorMap(None, list(colours.heatmap)).getLookupTable(nPts=SHADE_COUNT, mode="qcolor")
    table[FIRST_SHADE : FIRST_SHADE + SHADE_COUNT] = [shade.rgb() for shade in shades]
    return table


def create_translucent_colour(colour: str, opacity: float) -> QColor:
    """Return `colour` with its alpha set to `opacity`."""
    translucent = QColor(colour)
    translucent.setAlphaF(opacity)
    return translucent


def _draw_in_bands(painter: QPainter, target: QRectF, image: QImage) -> None:
    """Draw `image` in bands that overlap by a row: Qt holds the GIL while it embeds each."""
    scale, band_rows = target.height() / image.height(), LARGE_CELL_COUNT // 2 // image.width()
    for top in range(0, image.height(), band_rows):
        band = image.copy(0, top, image.width(), min(band_rows + 1, image.height() - top))
        band_rect = QRectF(
            target.x(), target.y() + top * scale, target.width(), band.height() * scale
        )
        painter.drawImage(band_rect, band)
        yield_to_gui()


class Picture:
    def __init__(self, scene: Scene) -> None:
        self.scene, self._theme = scene, get_theme(is_heading=scene.facing is not None)
        self._columns = scene.tiles.shape[1]
        self._downscale_cache: tuple[object, QImage] = None, QImage()

    @cached_property
    def _image(self) -> QImage:
        scene, codes = self.scene, self.scene.tiles.copy()
        if scene.scale and scene.heat is not None:
            codes[scene.heat_mask] = FIRST_SHADE + scene.scale.compute_shades(
                scene.heat[scene.heat_mask]
            )
        rows, columns = codes.shape
        image = QImage(codes.data, columns, rows, columns, QImage.Format.Format_Indexed8)
        image.setColorTable(_get_colour_table(self._theme))
        return image.convertToFormat(QImage.Format.Format_RGB32)

    def render_thumbnail(self, size: QSize, pixel_ratio: float) -> QPixmap:
        """Return a pixmap of the scene of `size`, at the device's `pixel_ratio`."""
        pixmap = QPixmap(size * pixel_ratio)
        pixmap.setDevicePixelRatio(pixel_ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        area = QRectF(1, 1, size.width() - 2, size.height() - 2)
        view = Viewport.from_bounds(
            Scene(self.scene.tiles).bounds, area, max_cell_size=MIN_MARKED_CELL_SIZE - 1
        )
        with QPainter(pixmap) as painter:
            if self.scene.drive and not self.scene.paths:
                driving_painter.paint_world(painter, area, self.scene, self._theme)
                return pixmap
            self._paint_subsampled(painter, view, area)
            self._paint_thin_paths(painter, view)
            if view.cell_size >= 4 and self.scene.facing is not None:
                object_scene = Scene(self.scene.tiles * (self.scene.tiles >= Tile.KEY))
                Picture(object_scene)._paint_marks(
                    painter, view, view.get_visible_slices(object_scene.tiles.shape, area)
                )
        return pixmap

    def _paint_subsampled(self, painter: QPainter, view: Viewport, area: QRectF) -> None:
        """Paint every nth cell of a large maze; n is odd because walls often have period 2."""
        sample, stride = self, max(self.scene.tiles.shape) // 256 | 1
        if self.scene.tiles.size >= LARGE_CELL_COUNT:
            sample = Picture(Scene(self.scene.tiles[::stride, ::stride]))
            view = Viewport(view.origin, view.cell_size * stride)
        sample._paint_tiles(painter, view, view.get_visible_slices(sample.scene.tiles.shape, area))

    def paint(self, painter: QPainter, view: Viewport, area: QRectF) -> None:
        """Paint the part of the scene that `view` maps into `area`."""
        visible = view.get_visible_slices(self.scene.tiles.shape, area)
        self._paint_tiles(painter, view, visible)
        if (
            view.cell_size >= MIN_MARKED_CELL_SIZE
            and self.scene.tiles[visible].size <= MAX_MARKED_CELLS
        ):
            if self.scene.scale and self.scene.quarters is not None:
                shades = _get_colour_table(self._theme)[FIRST_SHADE:]
                heading_painter.paint_quadrants(painter, view, visible, self.scene, shades)
            self._paint_grid(painter, view, visible)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_paths(painter, view, visible)
            self._paint_marks(painter, view, visible)
            if view.cell_size >= MIN_NUMBERED_CELL_SIZE:
                self._paint_numbers(painter, view, visible)
        else:
            self._paint_thin_paths(painter, view)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_landmarks(painter, view)
        self._paint_planning(painter, view)
        self._paint_agent(painter, view)
        if self.scene.drive:
            driving_painter.paint_world_and_axes(painter, view, self.scene, self._theme)

    def prepare(self, view: Viewport, area: QRectF, pixel_ratio: float) -> None:
        """Fill the caches for painting `area` of `view` at `pixel_ratio`, on any thread."""
        self._get_visible_image(
            view, view.get_visible_slices(self.scene.tiles.shape, area), pixel_ratio, vector=False
        )
        _ = self._polylines, self._landmarks

    def _paint_tiles(self, painter: QPainter, view: Viewport, visible: VisibleSlices) -> None:
        pixel_ratio, vector = painter.device().devicePixelRatioF(), sprites.is_vector(painter)
        target, image, source = self._get_visible_image(view, visible, pixel_ratio, vector)
        if vector and self.scene.tiles.size >= LARGE_CELL_COUNT:
            _draw_in_bands(painter, target, image)
        else:
            painter.drawImage(target, image, QRectF(source))
        painter.setPen(create_pen(create_translucent_colour(self._theme.foreground, 0.4), 1))
        painter.drawRect(view.get_rect(0, 0, *self.scene.tiles.shape))

    def _get_visible_image(
        self, view: Viewport, visible: VisibleSlices, pixel_ratio: float, vector: bool
    ) -> tuple[QRectF, QImage, QRect]:
        """Return the `visible` cells' target rectangle, image and source rectangle."""
        rows, columns = visible
        height, width = rows.stop - rows.start, columns.stop - columns.start
        source, image = QRect(columns.start, rows.start, width, height), self._image
        target = view.get_rect(rows.start, columns.start, height, width)
        pixels = (target.size() * pixel_ratio).toSize()
        if vector:
            # A viewer would blur an image that it has to enlarge.
            image = image.copy(source).scaled(pixels * (2 if view.cell_size > 8 else 1))
        elif pixels.width() < 2 * width and not pixels.isEmpty():
            image = self._downscale_image(source, pixels)
        return target, image, source if image is self._image else image.rect()

    def _downscale_image(self, source: QRect, pixels: QSize) -> QImage:
        """Scale `source` to `pixels` by averaging; nearest-neighbour sampling causes moiré."""
        if self._downscale_cache[0] != (source, pixels):
            cropped = self._image if source == self._image.rect() else self._image.copy(source)
            smooth = Qt.TransformationMode.SmoothTransformation
            self._downscale_cache = (source, pixels), cropped.scaled(pixels, mode=smooth)
        return self._downscale_cache[1]

    def _paint_grid(self, painter: QPainter, view: Viewport, visible: VisibleSlices) -> None:
        rows, columns = (range(span.start, span.stop) for span in visible)
        horizontal = [view.get_rect(row, columns.start, 0, len(columns)) for row in rows]
        vertical = [view.get_rect(rows.start, column, len(rows), 0) for column in columns]
        painter.setPen(create_pen(self._theme.grid, 1))
        painter.drawLines(
            [
                QLineF(line_rect.topLeft(), line_rect.bottomRight())
                for line_rect in horizontal + vertical
            ]
        )

    def _paint_paths(self, painter: QPainter, view: Viewport, visible: VisibleSlices) -> None:
        path_pen = create_pen(PATH, view.cell_size * 0.14)
        path_pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        painter.setPen(path_pen)
        painter.drawLines(self._compute_segments(self.scene.paths, view, visible, trim=0))
        painter.setPen(create_pen(self._theme.shortest_path, max(1.5, view.cell_size * 0.045)))
        painter.drawLines(
            self._compute_segments(self.scene.shortest_paths, view, visible, trim=0.33)
        )

    def _compute_segments(
        self, paths: tuple[AnyArray, ...], view: Viewport, visible: VisibleSlices, trim: float
    ) -> list[QLineF]:
        """Return the unique visible steps of `paths`; `trim` shortens them into dashes."""
        steps = np.concatenate(
            [np.stack([path[:-1], path[1:]]) for path in paths] or [np.zeros((2, 0))], 1
        )
        rows, columns = np.divmod(steps, self._columns)
        is_visible = (visible[0].start <= rows) & (rows < visible[0].stop)
        is_visible &= steps[0] != steps[1]
        is_visible &= (visible[1].start <= columns) & (columns < visible[1].stop)
        x, y = self._compute_centres(np.unique(steps[:, is_visible.any(axis=0)], axis=1), view)
        x, y = (endpoints + trim * (endpoints[::-1] - endpoints) for endpoints in (x, y))
        return [
            QLineF(*coordinates)
            for coordinates in np.column_stack([x[0], y[0], x[1], y[1]]).tolist()
        ]

    def _compute_centres(self, cells: AnyArray, view: Viewport) -> tuple[AnyArray, AnyArray]:
        rows, columns = np.divmod(cells, self._columns)
        x, y = view.origin.x(), view.origin.y()
        return x + (columns + 0.5) * view.cell_size, y + (rows + 0.5) * view.cell_size

    @cached_property
    def _polylines(self) -> list[tuple[str, QPainterPath]]:
        """The colour and polyline of each path, reduced to its turns, in cell coordinates."""
        polylines = []
        path_groups = (
            (self._theme.shortest_path, self.scene.shortest_paths),
            (AGENT_COLOUR, self.scene.paths),
        )
        for colour, paths in path_groups:
            for path in paths:
                vertices = path[np.r_[0, np.flatnonzero(np.diff(path, 2)) + 1, -1]]
                vertices = vertices[:: 1 + len(vertices) * len(paths) // MAX_PATH_VERTICES]
                x, y = self._compute_centres(vertices, Viewport(QPointF(), 1))
                polylines.append((colour, arrayToQPath(x, y, finiteCheck=False)))
        return polylines

    def _paint_thin_paths(self, painter: QPainter, view: Viewport) -> None:
        painter.save()
        painter.translate(view.origin)
        painter.scale(view.cell_size, view.cell_size)
        for colour, polyline in self._polylines:
            opacity = 0.45 if view.cell_size < 2 and self.scene.heat is not None else 1
            is_bold = view.cell_size > 3 and polyline.elementCount() < 500
            # A cosmetic pen's width is in device pixels.
            width = 2 * painter.device().devicePixelRatioF() if is_bold else 1
            path_pen = create_pen(create_translucent_colour(colour, opacity), width)
            path_pen.setCosmetic(True)
            painter.setPen(path_pen)
            painter.drawPath(polyline)
        painter.restore()

    def _paint_marks(self, painter: QPainter, view: Viewport, visible: VisibleSlices) -> None:
        scene, top, left = self.scene, visible[0].start, visible[1].start
        tiles = scene.tiles[visible]
        draw_sprite, greedy_masks = (
            sprites.SpritePainter(painter, view.cell_size, self._theme),
            self._compute_greedy_masks(visible),
        )
        is_occupied = greedy_masks.astype(bool) | scene.heat_mask[visible] & ~is_terminal_tile(
            tiles
        )
        for row, column in np.argwhere((tiles > Tile.WALL) & (tiles != UNKNOWN_TILE)).tolist():
            in_corner = bool(is_occupied[row, column] and tiles[row, column] < Tile.KEY)
            box = view.get_rect(top + row, left + column)
            draw_sprite(box, sprites.draw_mark, int(tiles[row, column]), in_corner)
        for (row, column), greedy_mask in zip(
            np.argwhere(greedy_masks).tolist(), greedy_masks[greedy_masks > 0], strict=True
        ):
            draw_sprite(
                view.get_rect(top + row, left + column), sprites.draw_arrows, int(greedy_mask)
            )
        if scene.facing is not None:
            for row, column in np.argwhere(tiles == Tile.START.value).tolist():
                heading_painter.paint_start_heading(
                    painter, view.get_rect(top + row, left + column), scene.facing
                )
        if scene.flagged is not None:
            painter.setPen(create_pen(WARNING, 2))
            for row, column in np.argwhere(scene.flagged[visible]).tolist():
                painter.drawRect(view.get_rect(top + row, left + column).adjusted(2, 2, -2, -2))

    def _compute_greedy_masks(self, visible: VisibleSlices) -> AnyArray:
        """Return a bitmask of greedy actions per cell; 0 if all tie or no action is taken."""
        tiles = self.scene.tiles[visible]
        if self.scene.q is None:
            return np.zeros(tiles.shape, int)
        q = self.scene.q[visible]
        greedy_masks = (q == q.max(axis=-1, keepdims=True)) @ (1 << np.arange(ACTION_COUNT))
        has_no_action = np.isin(tiles, (Tile.WALL, *TERMINAL_TILES, UNKNOWN_TILE))
        return np.where(has_no_action | (greedy_masks == 2**ACTION_COUNT - 1), 0, greedy_masks)

    def _paint_numbers(self, painter: QPainter, view: Viewport, visible: VisibleSlices) -> None:
        if self.scene.heat is None or self.scene.quarters is not None:
            return
        font = painter.font()
        font.setPixelSize(round(min(view.cell_size / 5.8, 18)))
        painter.setFont(font)
        painter.setPen(create_translucent_colour(self._theme.foreground, 0.85))
        alignment = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
        cells = np.argwhere(self.scene.heat_mask[visible]) + np.array(
            [span.start for span in visible]
        )
        for row, column in cells.tolist():
            box = view.get_rect(row, column).adjusted(0, 0, -4, -2)
            painter.drawText(
                box, alignment, re.sub(r"\b0\.", ".", format_compact(self.scene.heat[row, column]))
            )

    @cached_property
    def _landmarks(self) -> list[tuple[Tile, AnyArray]]:
        tiles = self.scene.tiles
        landmark_tiles = Tile.START, Tile.GOAL
        cells_by_tile = ((tile, np.flatnonzero(tiles == tile.value)) for tile in landmark_tiles)
        return [(tile, cells) for tile, cells in cells_by_tile if len(cells) <= MAX_LANDMARKS]

    def _paint_landmarks(self, painter: QPainter, view: Viewport) -> None:
        """Mark starts and goals with fixed-size circles, visible at any cell size."""
        painter.setPen(create_pen(self._theme.foreground, 1.2))
        for tile, cells in self._landmarks:
            painter.setBrush(QColor(self._theme.tiles[tile]))
            for x, y in zip(*self._compute_centres(cells, view), strict=True):
                painter.drawEllipse(QPointF(x, y), 5, 5)

    def _paint_planning(self, painter: QPainter, view: Viewport) -> None:
        if self.scene.planned is None:
            return
        cells, actions = np.divmod(self.scene.planned, ACTION_COUNT)
        y_offsets, x_offsets = np.array(DIRECTIONS)[actions].T * view.cell_size * 0.36
        x, y = self._compute_centres(cells, view)
        radius = max(1.5, view.cell_size * 0.065)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(PLANNING))
        for centre in np.column_stack([x + x_offsets, y + y_offsets]).tolist():
            painter.drawEllipse(QPointF(*centre), radius, radius)

    def _paint_agent(self, painter: QPainter, view: Viewport) -> None:
        if self.scene.trail is None:
            return
        x, y = self._compute_centres(self.scene.trail[-256:], view)
        points = [QPointF(*coordinates) for coordinates in np.column_stack([x, y]).tolist()]
        painter.setPen(Qt.PenStyle.NoPen)
        radius = max(1, view.cell_size * 0.11)
        last_visits = {point.toTuple(): step for step, point in enumerate(points[:-1], 1)}
        for position, step in last_visits.items():
            painter.setBrush(
                create_translucent_colour(AGENT_COLOUR, 0.12 + 0.5 * (step / len(points)) ** 3)
            )
            painter.drawEllipse(QPointF(*position), radius, radius)
        if self.scene.frame:
            heading_painter.paint_agent(painter, view, self.scene.frame)
            return
        radius = max(4.5, view.cell_size * 0.26)
        painter.setPen(create_pen("#ffffff", radius / 6))
        painter.setBrush(QColor(AGENT_COLOUR))
        painter.drawEllipse(points[-1], radius, radius)


def format_compact(number: float) -> str:
    """Return `number` formatted with few characters."""
    text = f"{number:.0f}" if 100 <= abs(number) < 1e6 else f"{number:.3g}"
    if 0 < abs(number) < 0.01:
        text = f"{number:.0e}" if abs(number) < 1e-3 else f"{number:.3f}"
    return text.replace("e-0", "e-").replace("-", "−")
