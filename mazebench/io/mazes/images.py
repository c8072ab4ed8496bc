"""Reader for maze images: one pixel per cell, scaled, or thin-walled. Symbols are colours."""

import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.io.mazes.lattice import find_cuts, fit_uniform_cells, fit_wall_lattice, measure_runs
from mazebench.io.mazes.margins import find_content_box
from mazebench.io.mazes.native_images import parse_native_png
from mazebench.io.mazes.symbol_grid import SymbolGrid
from mazebench.worlds.maze import MAX_SIDE

MAX_MEGAPIXELS = 70
FORMATS = "PNG", "GIF", "BMP", "JPEG", "WEBP", "TIFF", "PPM"
HUES = "red", "yellow", "green", "cyan", "blue", "purple"
COLOUR_NAMES = "black", "grey", "white", *HUES, *(f"dark {hue}" for hue in HUES)
BLACK, GREY, WHITE = range(3)
DARK_THRESHOLD, LIGHT_THRESHOLD, CHROMA_THRESHOLD = 90, 235, 48  # of 255
GRID_LINE_FRACTION = 0.98  # thin walls that are this complete are grid lines between the cells
NO_LATTICE_MESSAGE = (
    "found no regular grid of cells in the picture: it seems resized, anti-aliased or annotated; "
    "export it at its original size, with nothing but the maze"
)
SAMPLE_OFFSETS = (0.1, 0.3, 0.5, 0.7, 0.9)  # as fractions of a cell's side


def read_image(file: Path | BinaryIO) -> SymbolGrid | None:
    """Return the grid in the image `file`, or None if it is not an image."""
    size_error = InputError(f"a picture has at most {MAX_MEGAPIXELS} million pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                raise size_error
            if native_grid := parse_native_png(image):
                return native_grid
            is_lossy = image.format == "JPEG"
            colours = _classify_colours(ImageOps.exif_transpose(image))
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise size_error from None
    except InputError:
        raise
    except Exception:  # Pillow's decoders raise many exception types
        raise InputError("the picture is damaged") from None
    return replace(
        SymbolGrid.from_codes(_extract_cells(colours, is_lossy), dict(enumerate(COLOUR_NAMES))),
        has_gap_endpoints=True,
    )


def _classify_colours(image: Image.Image) -> AnyArray:
    """Return each pixel's index in COLOUR_NAMES. Transparent pixels are white."""
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode in ("1", "L"):
        return _classify_greys(np.asarray(image.convert("L")))
    hue, saturation, value = map(np.asarray, image.convert("RGB").convert("HSV").split())
    is_chromatic = (saturation.astype(np.uint16) * value > 255 * CHROMA_THRESHOLD) & (
        value > DARK_THRESHOLD
    )
    hues = (((np.arange(256) * len(HUES) + 127) // 255) % len(HUES) + WHITE + 1).astype(np.uint8)
    return np.where(
        is_chromatic, hues[hue] + np.uint8(len(HUES)) * (value < 160), _classify_greys(value)
    )


def _classify_greys(value: AnyArray) -> AnyArray:
    return np.asarray((value > DARK_THRESHOLD).astype(np.uint8) + (value > LIGHT_THRESHOLD))


def _extract_cells(colours: AnyArray, is_lossy: bool) -> AnyArray:
    """Return the colour of each cell. Raise `InputError` rather than take pixels for cells."""
    content = _crop_margin(colours)
    if (cells := _read_wall_lattice(content)) is not None:
        return cells
    edges = content[0], content[-1], content[:, 0], content[:, -1]
    is_framed = all(np.mean(edge != WHITE) > 0.6 for edge in edges)
    pixels = content if is_framed else colours
    cells = _read_blocks(pixels)
    has_artifacts = is_lossy and cells is pixels and GREY in cells
    if max(cells.shape) > MAX_SIDE:
        raise InputError(
            f"found no grid in it, and at one pixel a cell it is over {MAX_SIDE} a side"
        )
    if has_artifacts or _is_anti_aliased(cells) or _has_uniform_wide_passages(cells):
        raise InputError(NO_LATTICE_MESSAGE)
    return cells


def _crop_margin(colours: AnyArray) -> AnyArray:
    """Remove the outer rows and columns that are white, but for grey specks such as JPEG leaves."""
    if not (is_grey := colours == GREY).any():
        return colours[find_content_box(colours == WHITE)]
    is_grey_line = (is_grey.mean(axis=1, keepdims=True) > 0.4) | (is_grey.mean(axis=0) > 0.4)
    is_speck = is_grey & ~is_grey_line if 2 * is_grey.sum() < np.sum(colours == BLACK) else False
    return colours[find_content_box((colours == WHITE) | is_speck)]


def _find_walls(colours: AnyArray) -> AnyArray:
    """Return a mask of black and the corner's colour, which excludes any drawn solution path."""
    return np.isin(colours, (BLACK, colours[0, 0]) if colours[0, 0] != WHITE else BLACK)


def _read_wall_lattice(colours: AnyArray) -> AnyArray | None:
    """Read walls and passages of different widths as alternating rows and columns of cells."""
    counts = np.bincount(
        colours[:: max(1, len(colours) // 500)].ravel(), minlength=len(COLOUR_NAMES)
    )
    walls = _find_walls(colours)
    if counts[GREY] < counts[WHITE]:
        walls |= colours == GREY  # a thin black line that was anti-aliased
    if not (lattice := fit_wall_lattice(walls)):
        return None
    row_edges, column_edges = lattice
    cells = _sample_majority_colours(colours, row_edges, column_edges)
    _mark_thin_walls(cells, colours, walls, row_edges, column_edges)
    lines = np.append(cells[::2], cells[:, ::2])
    return cells[1::2, 1::2] if np.mean(lines == lines[0]) > GRID_LINE_FRACTION else cells


def _mark_thin_walls(
    cells: AnyArray, colours: AnyArray, walls: AnyArray, row_edges: AnyArray, column_edges: AnyArray
) -> None:
    """A thin wall need not fill its band, nor reach the post at its end, so a vote may miss it."""
    rows, columns = ((edges[1:-1:2] + edges[2::2]) // 2 for edges in (row_edges, column_edges))
    is_wall = np.zeros(cells.shape, bool)
    is_wall[1::2, ::2] = np.logical_or.reduceat(walls[rows], column_edges[:-1], axis=1)[:, ::2]
    is_wall[::2, 1::2] = np.logical_or.reduceat(walls[:, columns], row_edges[:-1], axis=0)[::2]
    padded = np.pad(is_wall, 1)
    touches_wall = padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    is_wall[::2, ::2] = touches_wall[::2, ::2] | (cells[::2, ::2] <= GREY)
    wall_colours = colours[rows][walls[rows]]
    cells[is_wall] = (
        BLACK if BLACK in wall_colours else np.bincount(wall_colours, minlength=1).argmax()
    )


def _read_blocks(colours: AnyArray) -> AnyArray:
    """Read square cells of one size, which is one pixel if no larger size fits."""
    for image in (colours, _find_walls(colours)):
        row_edges, column_edges = (
            fit_uniform_cells(find_cuts(image.T)),
            fit_uniform_cells(find_cuts(image)),
        )
        if row_edges is not None and column_edges is not None:
            return _sample_majority_colours(
                colours,
                _subdivide_to_squares(row_edges, column_edges),
                _subdivide_to_squares(column_edges, row_edges),
            )
    return colours


def _is_anti_aliased(cells: AnyArray) -> bool:
    """Whether grey mostly lies between black and white, as on a blurred edge."""
    is_grey, is_black, is_white = (cells == colour for colour in (GREY, BLACK, WHITE))

    def count_contacts(mask: AnyArray) -> int:
        pairs = (mask, is_white), (mask.T, is_white.T)
        return sum(int(np.count_nonzero(a[1:] & b[:-1] | a[:-1] & b[1:])) for a, b in pairs)

    is_mostly_black = 3 * np.count_nonzero(is_black) > np.count_nonzero(is_grey) > 0
    return bool(is_mostly_black) and 2 * count_contacts(is_grey) > count_contacts(is_black)


def _has_uniform_wide_passages(cells: AnyArray) -> bool:
    """Whether most passages have one width of several cells, and hardly any is one cell wide.

    That is a maze at a resolution finer than its own: each of its cells became many.
    """
    for passages in (cells > GREY, cells != BLACK, cells == BLACK):
        if passages.mean() < 0.3:
            continue
        runs = measure_runs(passages), measure_runs(passages.T)
        counts = np.bincount(np.concatenate(runs))
        width = counts.argmax()
        has_narrow_passages = counts[1] > 0.04 * counts.sum()
        is_open_field = counts.sum() < 1.4 * sum(cells.shape) or max(cells.shape) < max(
            15, 2.5 * width
        )
        fractions = (np.mean(np.abs(lengths - width) <= max(1, 0.15 * width)) for lengths in runs)
        if not has_narrow_passages and not is_open_field and min(fractions) > 0.2:
            return True
    return False


def _subdivide_to_squares(edges: AnyArray, other_edges: AnyArray) -> AnyArray:
    """Subdivide `edges` to the pitch of `other_edges`: on one axis, cells may all come in pairs."""
    factor = max(1, round(edges[1] / other_edges[1]))
    return np.linspace(0, edges[-1], (len(edges) - 1) * factor + 1)


def _sample_majority_colours(
    colours: AnyArray, row_edges: AnyArray, column_edges: AnyArray
) -> AnyArray:
    if max(len(row_edges), len(column_edges)) > MAX_SIDE + 1:
        raise InputError(f"a maze has at most {MAX_SIDE} rows and columns")
    votes = np.zeros((len(row_edges) - 1, len(column_edges) - 1, len(COLOUR_NAMES)), np.uint8)
    cells = np.indices(votes.shape[:2], sparse=True)
    for row_offset, column_offset in product(SAMPLE_OFFSETS, SAMPLE_OFFSETS):
        rows = (
            (row_edges[:-1] + row_offset * np.diff(row_edges))
            .astype(int)
            .clip(0, colours.shape[0] - 1)
        )
        columns = (
            (column_edges[:-1] + column_offset * np.diff(column_edges))
            .astype(int)
            .clip(0, colours.shape[1] - 1)
        )
        votes[(*cells, colours[np.ix_(rows, columns)])] += 1
    return np.asarray(votes.argmax(axis=2))
