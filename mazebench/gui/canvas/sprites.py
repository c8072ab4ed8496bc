"""Sprites for tiles and action arrows, rendered once per size and cached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
)

from mazebench.gui.theme.schemes import OBJECT_COLOURS, Theme
from mazebench.worlds.maze import ACTION_COUNT
from mazebench.worlds.tiles import Tile, get_tile_colour, get_tile_kind

SPRITE_UNITS = 100  # a sprite is drawn from -50 to 50
COLOUR_INITIALS = "R", "G", "B", "P", "Y", "Gy"  # in the order of COLOURS
TILE_LETTERS = {Tile.START: "S", Tile.GOAL: "G", Tile.BONUS: "$"}


def create_pen(colour: str | QColor, width: float) -> QPen:
    return QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)


def create_plot_pen(colour: str, width: float, device: QPaintDevice) -> QPen:
    """Return a cosmetic pen of `colour`, with `width` scaled to `device`'s pixel ratio."""
    cosmetic_pen = QPen(QColor(colour), width * device.devicePixelRatioF())
    cosmetic_pen.setCosmetic(True)
    return cosmetic_pen


def get_tile_background(code: int, theme: Theme) -> QColor:
    """Return the background colour of tile `code` in `theme`.

    An object tints the floor, so that it is visible in cells too small for its sprite.
    """
    if not get_tile_colour(code):
        return QColor(theme.tiles[code])
    floor, tint = QColor(theme.tiles[Tile.FLOOR]), QColor(OBJECT_COLOURS[code & 7])
    weight = 0.15 if get_tile_kind(code) is Tile.OPEN_DOOR else 0.3
    return QColor.fromRgbF(
        floor.redF() + weight * (tint.redF() - floor.redF()),
        floor.greenF() + weight * (tint.greenF() - floor.greenF()),
        floor.blueF() + weight * (tint.blueF() - floor.blueF()),
    )


@contextmanager
def _open_sprite_painter(pixmap: QPixmap) -> Iterator[QPainter]:
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(pixmap.width() / SPRITE_UNITS, pixmap.height() / SPRITE_UNITS)
        painter.translate(SPRITE_UNITS / 2, SPRITE_UNITS / 2)
        yield painter


def draw_arrows(painter: QPainter, pixels: int, theme: Theme, action_mask: int) -> None:
    """Draw an arrow for each action whose bit is set in `action_mask`."""
    tail, tip, head_size = (17, -18, 11) if action_mask.bit_count() == 1 else (0, -24, 7)
    painter.setPen(create_pen(theme.foreground, max(3.5, 1.1 * SPRITE_UNITS / pixels)))
    for action in range(ACTION_COUNT):
        if action_mask >> action & 1:
            painter.drawLine(0, tail, 0, tip)
            head = (
                QPointF(-head_size, tip + head_size),
                QPointF(0, tip),
                QPointF(head_size, tip + head_size),
            )
            painter.drawPolyline(list(head))
        painter.rotate(90)


def draw_mark(painter: QPainter, pixels: int, theme: Theme, code: int, in_corner: bool) -> None:
    """Draw the glyph of tile `code`, so that tiles differ by more than colour.

    With `in_corner`, it is drawn at half size and leaves the cell's centre free.
    """
    if in_corner:
        painter.translate(-30, -30)
        painter.scale(0.5, 0.5)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(get_tile_background(code, theme))
        painter.drawRoundedRect(QRectF(-36, -36, 72, 72), 14, 14)
    _draw_glyph(painter, code, QColor(theme.foreground))


@lru_cache(512)
def _render_sprite(
    draw: Callable[..., None], pixels: int, theme: Theme, args: tuple[int, ...]
) -> QPixmap:
    pixmap = QPixmap(pixels, pixels)
    with _open_sprite_painter(pixmap) as painter:
        draw(painter, pixels, theme, *args)
    return pixmap


def is_vector(painter: QPainter) -> bool:
    return painter.paintEngine().type() in (QPaintEngine.Type.SVG, QPaintEngine.Type.Pdf)


class SpritePainter:
    """Draws sprites on cells of one size: cached pixmaps, or paths on a vector device."""

    def __init__(self, painter: QPainter, size: float, theme: Theme) -> None:
        pixels = max(1, round(size * painter.device().devicePixelRatioF()))
        self._painter, self._is_vector, self._style = painter, is_vector(painter), (pixels, theme)
        self._source_rect = QRectF(0, 0, pixels, pixels)
        self._get_sprite = cache(lambda draw, args: _render_sprite(draw, pixels, theme, args))

    def __call__(self, box: QRectF, draw: Callable[..., None], *args: int) -> None:
        painter = self._painter
        if not self._is_vector:
            painter.drawPixmap(box, self._get_sprite(draw, args), self._source_rect)
            return
        painter.save()
        painter.translate(box.center())
        painter.scale(box.width() / SPRITE_UNITS, box.height() / SPRITE_UNITS)
        draw(painter, *self._style, *args)
        painter.restore()


def render_swatch(code: int, theme: Theme) -> QPixmap:
    """Return an icon of tile `code` in `theme`."""
    pixmap = QPixmap(48, 48)
    with _open_sprite_painter(pixmap) as painter:
        painter.setPen(create_pen("#88808890", 6))
        painter.setBrush(get_tile_background(code, theme))
        painter.drawRoundedRect(QRectF(-46, -46, 92, 92), 14, 14)
        painter.scale(*[1 if get_tile_colour(code) else 1.3] * 2)
        _draw_glyph(painter, code, QColor(theme.foreground))
    return pixmap


def _draw_letter(
    painter: QPainter, letter: str, ink: QColor, size: int, x: float, y: float
) -> None:
    font = QFont()
    font.setPixelSize(size)
    font.setBold(True)
    painter.setFont(font)
    painter.setPen(ink)
    painter.drawText(QRectF(x - 50, y - 50, 100, 100), Qt.AlignmentFlag.AlignCenter, letter)


def _draw_object(painter: QPainter, code: int, ink: QColor) -> None:
    kind, colour = get_tile_kind(code), QColor(OBJECT_COLOURS[code & 7])
    painter.setPen(create_pen(colour, 9))
    painter.setBrush(colour if kind in (Tile.BALL, Tile.LOCKED_DOOR) else Qt.BrushStyle.NoBrush)
    if kind is Tile.KEY:
        painter.drawEllipse(QPointF(0, -20), 13, 13)
        painter.drawLines([QLineF(0, -7, 0, 34), QLineF(0, 33, 14, 33), QLineF(0, 18, 12, 18)])
    elif kind is Tile.BALL:
        painter.drawEllipse(QPointF(), 25, 25)
    elif kind is Tile.BOX:
        painter.drawRect(QRectF(-28, -24, 56, 48))
        painter.drawLine(-28, -6, 28, -6)
    elif kind is Tile.OPEN_DOOR:
        painter.drawRect(QRectF(36, -43, 6, 86))
    else:
        painter.drawRect(QRectF(-42, -42, 84, 84))
        painter.setPen(create_pen("#ffffff" if kind is Tile.LOCKED_DOOR else colour, 9))
        painter.drawEllipse(QPointF(0, -8) if kind is Tile.LOCKED_DOOR else QPointF(22, 0), 4, 4)
        if kind is Tile.LOCKED_DOOR:
            painter.drawLine(0, 0, 0, 16)
    # matching a key to a door must not need colour vision
    if kind in (Tile.KEY, Tile.LOCKED_DOOR):
        ink = QColor("#ffffff") if kind is Tile.LOCKED_DOOR else ink
        _draw_letter(painter, COLOUR_INITIALS[code & 7], ink, 24, -27, 28)


def _draw_glyph(painter: QPainter, code: int, ink: QColor) -> None:
    tile = get_tile_kind(code)
    if get_tile_colour(code):
        _draw_object(painter, code, ink)
        return
    if tile in TILE_LETTERS:
        _draw_letter(painter, TILE_LETTERS[tile], ink, 52, 0, 0)
        return
    ink.setAlpha(130)
    painter.setPen(create_pen("#b83a00", 5) if tile is Tile.LAVA else create_pen(ink, 4))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if tile is Tile.HOLE:
        painter.setBrush(QColor("#0b0d10"))
        painter.drawEllipse(QPointF(), 30, 30)
    elif tile in (Tile.MUD, Tile.LAVA):
        for y in (-9, 9) if tile is Tile.MUD else (-20, 0, 20):
            wave = QPainterPath(QPointF(-22, y))
            wave.cubicTo(-6, y - 18, 6, y + 18, 22, y)
            painter.drawPath(wave)
    elif tile is Tile.SAND:
        for x, y in ((-16, -12), (12, -16), (0, 2), (-14, 16), (17, 12)):
            painter.drawEllipse(QPointF(x, y), 1.5, 1.5)
