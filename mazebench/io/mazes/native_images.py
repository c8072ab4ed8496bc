"""mazebench's native PNG and SVG formats, which embed the maze's rules as metadata."""

import re
from dataclasses import replace
from html import escape, unescape
from io import BytesIO

import numpy as np
lazy from PIL import Image, PngImagePlugin

from mazebench.core.errors import InputError
from mazebench.io.mazes.native_text import create_native_grid, format_maze, parse_maze
from mazebench.io.mazes.symbol_grid import SymbolGrid
from mazebench.worlds.maze import Maze, check_size
from mazebench.worlds.palette import PALETTE
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile

METADATA_KEY = "mazebench"
TARGET_IMAGE_PIXELS, MAX_CELL_PIXELS = 1024, 32
_EMBEDDED_MAZE = re.compile(f'<desc id="{METADATA_KEY}">([^<]*)</desc>')


def _compute_cell_size(maze: Maze) -> int:
    return min(max(TARGET_IMAGE_PIXELS // max(maze.shape), 1), MAX_CELL_PIXELS)


def encode_png(maze: Maze) -> bytes:
    """Return a PNG of the initial layout of `maze`."""
    image = Image.fromarray(maze.tiles.repeat(size := _compute_cell_size(maze), 0).repeat(size, 1))
    image.putpalette(PALETTE.tobytes())
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text(
        METADATA_KEY, f"{maze.shape[0]} {maze.shape[1]} {maze.rules.model_dump_json()}"
    )
    image.save(buffer := BytesIO(), "PNG", pnginfo=metadata)
    return buffer.getvalue()


def parse_native_png(image: Image.Image) -> SymbolGrid | None:
    """Return the grid of `image`, or None if it has no matching mazebench metadata.

    Tiles are read from the pixels, so the image may have been edited in the palette's colours.
    """
    if not (
        metadata := re.fullmatch(r"(\d{1,9}) (\d{1,9}) (.*)", str(image.info.get(METADATA_KEY)))
    ):
        return None
    check_size(rows := int(metadata[1]), columns := int(metadata[2]))
    if image.height * columns != image.width * rows:
        return None
    pixels = np.asarray(image.resize((columns, rows), resample=0).convert("RGB"))
    colours, palette_colours = (
        rgb.astype(np.uint32) @ (2**16, 2**8, 1) for rgb in (pixels, PALETTE)
    )
    unique_colours, cells = np.unique(colours, return_inverse=True)
    symbol_grid = SymbolGrid.from_codes(
        cells.reshape(rows, columns),
        {index: f"#{colour:06x}" for index, colour in enumerate(unique_colours.tolist())},
    )
    legend = {
        f"#{colour:06x}": code
        for code, colour in reversed(list(enumerate(palette_colours.tolist())))
    }
    base = Maze(tiles=0 * symbol_grid.indices, rules=Rules.model_validate_json(metadata[3]))
    return replace(symbol_grid, legend=legend, base_maze=base)


def encode_svg(maze: Maze) -> str:
    """Return an SVG of `maze` with one path per tile code, made of its horizontal runs."""
    (rows, columns), size, paths = maze.shape, _compute_cell_size(maze), []
    for code in np.unique(np.append(maze.tiles, Tile.FLOOR)).tolist():
        edges = np.argwhere(np.diff(maze.tiles == code, prepend=False, append=False))
        runs = np.column_stack([edges[::2, ::-1], edges[1::2, 1] - edges[::2, 1]]).tolist()
        shapes = "".join(f"M{x} {y}h{length}v1H{x}z" for x, y, length in runs)
        shapes = f"M0 0h{columns}v{rows}H0z" if code == Tile.FLOOR else shapes
        paths.append(f'<path fill="#{PALETTE[code].tobytes().hex()}" d="{shapes}"/>\n')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * size}" height="{rows * size}" '
        f'viewBox="0 0 {columns} {rows}" shape-rendering="crispEdges">\n'
        f'<desc id="{METADATA_KEY}">{escape(format_maze(maze))}</desc>\n{"".join(paths)}</svg>\n'
    )


def parse_native_svg(text: str) -> SymbolGrid | None:
    """Return the grid embedded in `text`, or None if it is not SVG; reject a modified SVG."""
    if "<svg" not in text[:1000]:
        return None
    embedded = _EMBEDDED_MAZE.search(text)
    if not embedded or encode_svg(maze := parse_maze(unescape(embedded[1]))) != text:
        raise InputError("only an SVG just as mazebench wrote it can be read; save it as a PNG")
    return create_native_grid(maze)
