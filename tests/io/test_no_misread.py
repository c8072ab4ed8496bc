"""Random mazes in random formats load as the same maze or are rejected."""

import random
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw

from mazebench import InputError
from mazebench.io.mazes.images import read_image
from mazebench.io.mazes.legends import create_maze
from mazebench.io.mazes.reader import parse_symbol_grid
from mazebench.io.mazes.symbol_grid import parse_legend
from mazebench.worlds.tiles import Tile
from tests.io import maze_writers
from tests.mazes import generate_maze

TEXT_TRIAL_COUNT, PICTURE_TRIAL_COUNT = 25, 60
TILES = {"#": Tile.WALL, ".": Tile.FLOOR, "S": Tile.START, "G": Tile.GOAL}


@pytest.mark.parametrize("alphabet", maze_writers.ALPHABETS)
@pytest.mark.parametrize("writer", maze_writers.WRITERS)
def test_text_is_never_misread(writer, alphabet):
    rng, legend = random.Random(f"{writer} {alphabet}"), maze_writers.ALPHABETS[alphabet][1]
    for _ in range(TEXT_TRIAL_COUNT):
        rows, title = maze_writers.generate_rows(rng), rng.choice(maze_writers.TITLES)
        rule = rng.choice(["", rng.choice(maze_writers.RULE_LINES)])
        parts = [title, maze_writers.format_maze(rows, alphabet, writer).strip("\n")]
        parts.insert(rng.randint(0, 2), rule)
        gap = rng.choice(["\n", "\n\n"])
        text = gap.join(filter(None, parts)).replace("\n", rng.choice(["\n", "\r\n"]))
        # Unquoted spaces, and an empty row next to other text, have two readings.
        may_be_ambiguous = alphabet == "blank floor" and (
            writer in ("characters", "spaced")
            or (writer not in maze_writers.LITERAL_WRITERS and gap == "\n" and (title or rule))
        )
        try:
            symbol_grid = parse_symbol_grid(text)
            maze = create_maze(symbol_grid, parse_legend(legend, symbol_grid) if legend else {})
        except InputError as error:
            if may_be_ambiguous or "may be a margin" in str(error):
                continue
            pytest.fail(f"{error}\n{text}")
        assert maze.tiles.tolist() == [[TILES[cell] for cell in row] for row in rows], text
        assert maze.rules.slip == (0.2 if rule else 0), text


def generate_walls(rng):
    """Return the wall mask of a perfect maze with an entrance and an exit."""
    row_count, column_count = (2 * rng.randint(3, 12) - 1 for _ in range(2))
    tiles = generate_maze("perfect", row_count, column_count, rng.randrange(1000)).tiles
    walls = np.pad(tiles == Tile.WALL, 1, constant_values=True)
    walls[0, 1] = walls[-1, -2] = False
    return walls


def read_walls(image, image_format="PNG"):
    """Return the wall mask with every colour but black as floor, as a user's legend might say."""
    image.save(file := BytesIO(), image_format)
    symbol_grid = read_image(file)
    return symbol_grid.to_tiles({"black": Tile.WALL}) == Tile.WALL


@pytest.mark.parametrize("style", ["bands", "lines"])
def test_thin_walls_open_at_any_size_and_margin(style):
    rng = random.Random(style)
    for _ in range(PICTURE_TRIAL_COUNT):
        walls, thickness = generate_walls(rng), rng.randint(1, 5)
        passage = rng.randint(2 * thickness + 1 if style == "lines" else 2, 30)
        image = maze_writers.draw_thin_walls(walls, thickness, passage, rng.randint(0, 20), style)
        assert np.array_equal(read_walls(image), walls), (thickness, passage, walls.shape)


@pytest.mark.parametrize("style", ["blocks", "bands", "lines"])
@pytest.mark.parametrize("resampling", ["NEAREST", "BILINEAR", "LANCZOS"])
def test_resized_picture_is_never_misread(style, resampling):
    rng, opened_count = random.Random(f"{style} {resampling}"), 0
    for _ in range(PICTURE_TRIAL_COUNT):
        walls, passage = generate_walls(rng), rng.randint(8, 20)
        thickness = passage if style == "blocks" else rng.randint(2, 4)
        drawn_style = "lines" if style == "lines" else "bands"
        image = maze_writers.draw_thin_walls(
            walls, thickness, passage, rng.choice([0, 9]), drawn_style
        )
        scale, image_format = rng.uniform(0.6, 2), rng.choice(["PNG", "PNG", "JPEG"])
        size = [round(side * scale) for side in image.size]
        try:
            actual = read_walls(image.resize(size, Image.Resampling[resampling]), image_format)
        except InputError:
            continue
        opened_count += 1
        assert np.array_equal(actual, walls), (
            thickness,
            passage,
            scale,
            image_format,
            walls.shape,
            actual.shape,
        )
    assert opened_count > 0


def test_annotated_thin_walls_are_not_read_as_one_pixel_a_cell():
    image = maze_writers.draw_thin_walls(generate_walls(random.Random(0)), 2, 15, 20, "lines")
    ImageDraw.Draw(image).ellipse([2, 2, 12, 12], 0)
    with pytest.raises(InputError, match="no regular grid"):
        read_walls(image)


@pytest.mark.parametrize("kind", ["perfect", "braided", "rooms", "scattered"])
@pytest.mark.parametrize("cell_size", [1, 2, 7])
def test_unframed_blocks_are_not_taken_for_thin_walls(kind, cell_size):
    for seed in range(10):
        walls = generate_maze(kind, 11 + seed, 30 - seed, seed).tiles == Tile.WALL
        image = Image.fromarray(~walls.repeat(cell_size, 0).repeat(cell_size, 1))
        assert np.array_equal(read_walls(image), walls)
