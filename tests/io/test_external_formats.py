"""External maze formats, generated here from mazes with known contents."""

import json
from io import BytesIO

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import mazebench
from mazebench import InputError
from mazebench.cli.main import run
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze, generate_maze, heading_mazes, small_mazes

FRAMED = create_maze("####### #S..#.# ###.#.# #...#.# #.###.# #....G# #######")


def format_tiles(symbols, separator="", world=FRAMED):
    return "\n".join(separator.join(symbols[tile] for tile in row) for row in world.tiles) + "\n"


def load_content(tmp_path, content, name="maze.txt", **options):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return mazebench.load(path, **options).maze


def encode_image(image, kind="PNG", **options):
    image.save(buffer := BytesIO(), kind, **options)
    return buffer.getvalue()


TEXT_FORMATS = {
    "spaces": format_tiles(" #SE"),
    "crosses": format_tiles(" xsf"),
    "blocks": format_tiles(" █AB"),
    "double blocks": format_tiles(["  ", "██", "S ", "G "]),
    "emoji": format_tiles(["⬜️", "⬛️", "S", "G"]),
    "any border": format_tiles(".*SG"),
    "letters": format_tiles("PWSE"),
    "pacman": format_tiles(" %P."),
    "digits": format_tiles("01SG"),
    "zero is wall": format_tiles("10SG", ","),
    "tabs": format_tiles("01SE", "\t"),
    "spaced": format_tiles("01AB", " "),
    "decimal commas": format_tiles(["0,0", "1,0", "S", "G"], ";"),
    "empty cells": format_tiles(["", "X", "S", "E"], ","),
    "python": str([list(row) for row in format_tiles("01SG").split()]),
    "pandas": ",0,1,2,3,4,5,6\n"
    + "".join(f"{n},{r}\n" for n, r in enumerate(format_tiles("01SG", ",").split())),
}
TEXT_TRANSFORMS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "titled": lambda text: f"Week 3, my first try\n\n7 7\n{text}\n\nNote: drawn on Monday\n",
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "indented": lambda text: "```\n    " + text.replace("\n", "\n    ") + "\n```",
    "lower case": str.lower,
}


@pytest.mark.parametrize("dressing", TEXT_TRANSFORMS)
@pytest.mark.parametrize("spelling", TEXT_FORMATS)
def test_common_text_formats_load_same_maze(spelling, dressing, tmp_path):
    assert load_content(tmp_path, TEXT_TRANSFORMS[dressing](TEXT_FORMATS[spelling])) == FRAMED


@pytest.mark.parametrize("spelling", TEXT_FORMATS)
def test_a_stray_empty_line_changes_nothing(spelling, tmp_path):
    lines = TEXT_FORMATS[spelling].splitlines()
    for index in range(len(lines)):
        assert load_content(tmp_path, "\n".join([*lines[:index], "", *lines[index:]])) == FRAMED


@pytest.mark.parametrize("dressing", ["plain", "windows", "titled", "double-spaced"])
@pytest.mark.parametrize("spelling", [name for name in TEXT_FORMATS if name != "pandas"])
def test_two_mazes_in_one_file_are_rejected(spelling, dressing, tmp_path):
    text = TEXT_FORMATS[spelling].replace("], ", "],\n").strip()
    with pytest.raises(InputError, match=r"line \d+: a second maze"):
        load_content(tmp_path, TEXT_TRANSFORMS[dressing](f"{text}\n\n{text}"))


@pytest.mark.parametrize(
    ("text", "line", "legend"),
    [
        ("S.~\n..G\n\nG..\n#.S", 4, None),
        ("S..\n..G\n\nG...\n#..S\nslip = 0.1", 4, None),
        ("SFFF\nHHFG\n\nSFHF\nFFFG", 4, None),
        ("010\n000\n\n\n001\n000", 5, "1=wall"),
        ("2,0,0,1,0\n0,1,0,0,3\n\n2,1,0,0,0\n0,0,0,0,3", 4, "1=wall,2=start,3=goal"),
        ("# #####\n#     #\n##### #\n\n# ##\n#  #\n#  #\n## #", 5, None),
        ("+-+-+\n|S G|\n+-+-+\n\n+-+-+\n|G S|\n+-+-+", 5, None),
        ("WGWGWGWG\nWG>>GGWG\nWGWGWGWG\n\n" * 2, 5, None),
    ],
)
def test_the_line_of_a_second_maze_is_named(text, line, legend, tmp_path):
    with pytest.raises(InputError, match=f"maze.txt, line {line}: a second maze"):
        load_content(tmp_path, text, legend=legend)


@pytest.mark.parametrize("text", ["S.G\n...\n\nS..\n...", "0100\n0000\n\n0010\n0000"])
def test_blocks_are_joined_unless_both_are_complete_mazes(text, tmp_path):
    options = {"legend": "1=wall"} if "1" in text else {}
    assert load_content(tmp_path, text, **options) == load_content(
        tmp_path, text.replace("\n\n", "\n"), **options
    )


@pytest.mark.parametrize("word", ["NaN", "n/a", "#DIV/0!", "about 0"])
@pytest.mark.parametrize(
    "text", ["S,{},1,0\n0,1,0,0\n0,0,0,G", "S;0;0\n1;0;G\n0;{};1", "S,{},.\nS,.,#\n.,.,G"]
)
def test_a_row_with_a_word_in_one_cell_is_not_dropped_as_a_title(text, word, tmp_path):
    with pytest.raises(InputError, match="does not say what"):
        load_content(tmp_path, text.format(word), legend="1=wall,0=floor" if "1" in text else None)


def test_frozen_lake_matches_gymnasium_and_first_row_is_not_title(tmp_path):
    rows = [row.tobytes().decode() for row in gymnasium.make("FrozenLake-v1").unwrapped.desc]
    lake = mazebench.load("frozen-lake").maze.tiles
    for text in ("\n".join(rows), json.dumps(rows, indent=2)):
        assert np.array_equal(load_content(tmp_path, text).tiles, lake)
    assert load_content(tmp_path, "SFFF\nHHHG") == create_maze("S... HHHG")


@pytest.mark.parametrize("task", ["DoorKey-6x6", "LavaGapS7", "MultiRoom-N2-S4", "LockedRoom"])
def test_minigrid_pprint_output_loads_as_same_layout(task, tmp_path):
    task_maze = mazebench.load(f"MiniGrid-{task}-v0").maze
    (env := task_maze.make_env().unwrapped).reset(seed=0)
    loaded = load_content(tmp_path, env.pprint_grid())
    # MiniGrid prints grey and green with the same letter
    grey = (task_maze.tiles >= Tile.KEY) & (task_maze.tiles % 8 == 5)
    used = np.ix_(task_maze.tiles.any(axis=1), task_maze.tiles.any(axis=0))
    assert np.array_equal(loaded.tiles, (task_maze.tiles - 4 * grey)[used])
    assert (loaded.has_heading, loaded.rules.facing) == (True, task_maze.rules.facing)


@pytest.mark.parametrize(
    ("text", "legend", "expected"),
    [
        ("0,1,0\nS,0,F\n0,0,1", "1=wall", ".#. S.G ..#"),
        ("0,1,0\nS,0,F\n0,1,1", {0: "Wall"}, "#.# S#G #.."),
        ("S000\n0110\n0110\n000G", "1=wall", "S... .##. .##. ...G"),
        (format_tiles("0123", " "), "2=start; 3=goal", " ".join(format_tiles(".#SG").split())),
        ("S,.,#\n.,,G", "empty=mud", "S.# .~G"),
        (",,S,0,1\n,,0,0,G", "1=wall", "S.# ..G"),
        ("S,,0,G\n,,0,\n,,,", "empty=floor,0=wall", "S.#G ..#. ...."),
        ("S.?\n..G", "?=mud", "S.~ ..G"),
    ],
)
def test_ambiguous_symbols_require_legend(text, legend, expected, tmp_path):
    with pytest.raises(InputError, match="--legend"):
        load_content(tmp_path, text)
    assert load_content(tmp_path, text, legend=legend) == create_maze(expected)


@pytest.mark.parametrize("kind", [int, float, bool, str, bytes])
def test_array_loads_and_command_names_required_options(kind, tmp_path, capsys):
    np.save(path := tmp_path / "a.npy", (FRAMED.tiles == Tile.WALL).astype(int).astype(kind))
    assert run(["solve", str(path)]) == 2
    assert "--start R,C" in capsys.readouterr().err
    assert mazebench.load(path, start=(1, 1), goal=(5, 5)).maze == FRAMED


def test_an_array_that_python_2_saved_opens_with_no_warning(tmp_path):
    np.save(buffer := BytesIO(), np.array([list("S.#"), list("..G")], "S1"))
    content = buffer.getvalue().replace(b"(2, 3), }  ", b"(2L, 3L), }")
    assert b"2L" in content
    assert load_content(tmp_path, content, "old.npy") == create_maze("S.# ..G")


def create_micromouse_maze(seed):
    """Return a micromouse maze as blocks, and each cell's walls indexed from the bottom left."""
    blocks = np.pad(
        generate_maze("braided", 31, 31, seed).tiles == Tile.WALL, 1, constant_values=True
    )
    directions = (-1, 0), (0, 1), (1, 0), (0, -1)
    cells = {
        (x, y): [blocks[31 - 2 * y + r, 2 * x + 1 + c] for r, c in directions]
        for x, y in np.ndindex(16, 16)
    }
    tiles = blocks.astype(np.uint8)
    tiles[31, 1], tiles[15:18:2, 15:18:2] = Tile.START, Tile.GOAL
    return Maze(tiles=tiles), cells


def test_the_three_micromouse_formats_agree(tmp_path):
    world, cells = create_micromouse_maze(1)
    numbers = "".join(
        f"{x} {y} {' '.join(str(int(w)) for w in e)}\n" for (x, y), e in cells.items()
    )
    binary = bytes(int(np.dot(walls, (1, 2, 4, 8))) for walls in cells.values())
    marks = [[("+", "+"), ("   ", "---")], [(" ", "|"), ("   ", "   ")]]
    rows = enumerate((world.tiles == Tile.WALL).tolist())
    drawing = "\n".join(
        "".join(marks[r % 2][c % 2][e] for c, e in enumerate(row)) for r, row in rows
    )
    assert [load_content(tmp_path, content, "m.maz") for content in (numbers, binary, drawing)] == [
        world
    ] * 3


def test_moving_ai_map_reads_s_and_g_as_floor_and_x_before_y(tmp_path):
    text = "type octile\nheight 2\nwidth 3\nmap\nS.T\n.G.\n"
    assert load_content(tmp_path, text, "a.map") == create_maze("..# ...")
    scenario = "version 1\n0\t../maps/a.map\t3\t2\t1\t0\t2\t1\t2\n"
    assert load_content(tmp_path, scenario, "b.scen") == create_maze(".S# ..G")
    with pytest.raises(InputError, match="map, must be in the same folder"):
        load_content(tmp_path, scenario.replace("a.map", "c.map"), "b.scen")


def create_maze_with_gaps(seed):
    floor = np.pad(generate_maze("perfect", 13, 17, seed).tiles != Tile.WALL, 1)
    floor[0, 1] = floor[-1, -2] = True
    tiles = np.where(floor, Tile.FLOOR, Tile.WALL)
    tiles[0, 1], tiles[-1, -2] = Tile.START, Tile.GOAL
    return Maze(tiles=tiles), Image.fromarray(floor.astype(np.uint8) * 255)


def draw_thin_walls(image, wall, passage):
    rows, columns = (np.where(np.arange(n) % 2, passage, wall) for n in image.size[::-1])
    return Image.fromarray(np.asarray(image).repeat(rows, 0).repeat(columns, 1)).convert("RGB")


def draw_solution_line(image):
    ImageDraw.Draw(image).line([(9, 0), (9, 9)], "red", 2)
    return image


IMAGE_ENCODERS = {
    "one pixel a cell": encode_image,
    "scaled": lambda image: encode_image(ImageOps.scale(image, 7, 0).convert("P"), "GIF"),
    "stretched": lambda image: encode_image(image.resize((200, 158), 0), "BMP"),
    "smoothed": lambda image: encode_image(ImageOps.scale(image, 40, 0).resize((380, 300), 1)),
    "in a margin": lambda image: encode_image(
        ImageOps.expand(ImageOps.scale(image, 6, 0), 11, 255)
    ),
    "jpeg": lambda image: encode_image(ImageOps.scale(image, 12, 0), "JPEG", quality=90),
    "transparent": lambda image: encode_image(
        Image.merge("LA", [image.point(lambda _: 0), ImageOps.invert(image)])
    ),
    "thin walls": lambda image: encode_image(draw_thin_walls(image, 1, 9)),
    "with a line through": lambda image: encode_image(
        draw_solution_line(draw_thin_walls(image, 2, 14))
    ),
}


@pytest.mark.parametrize("kind", IMAGE_ENCODERS)
def test_a_picture_is_read_with_its_gaps_as_start_and_goal(kind, tmp_path):
    for world, image in map(create_maze_with_gaps, range(5)):
        assert load_content(tmp_path, IMAGE_ENCODERS[kind](image), "maze.png") == world


@settings(max_examples=40)
@given(
    small_mazes() | heading_mazes(), st.sampled_from([".txt", ".csv", ".svg", ".png", ".mazebench"])
)
def test_every_output_format_round_trips(tmp_path_factory, world, suffix):
    path = tmp_path_factory.getbasetemp() / f"round{suffix}"
    world = world if suffix == ".png" else world.with_change(7).with_tiles(world.tiles[::-1], 7)
    assert mazebench.convert(world, path, force=True) == []
    assert mazebench.load(path).maze == world


@settings(max_examples=40)
@given(small_mazes())
def test_a_moving_ai_map_keeps_the_walls_and_the_shortest_path(tmp_path_factory, world):
    path = tmp_path_factory.getbasetemp() / "round.map"
    omitted, loaded = (
        mazebench.convert(world, path, force=True),
        mazebench.load(f"{path}.scen").maze,
    )
    assert np.array_equal(loaded.tiles == Tile.WALL, np.isin(world.tiles, (Tile.WALL, Tile.HOLE)))
    assert mazebench.solve(loaded).shortest_path == mazebench.solve(world).shortest_path
    assert (loaded == world) == (not omitted)


def test_convert_overwrites_neither_input_nor_scenario_without_force(tmp_path, capsys):
    load_content(tmp_path, "S.G")
    (tmp_path / "b.map.scen").write_text("mine")
    for out, expected in (("maze.txt", "is also an input"), ("b.map", "already exists")):
        assert run(["convert", str(tmp_path / "maze.txt"), str(tmp_path / out)]) == 2
        assert expected in capsys.readouterr().err
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["S.G", "mine"]


def test_a_large_list_of_lists_on_one_line_opens(tmp_path):
    walls = generate_maze("braided", 701, 701, 0).tiles == Tile.WALL
    loaded = load_content(tmp_path, json.dumps(walls.astype(int).tolist()), legend="1=wall,0=floor")
    assert np.array_equal(loaded.tiles == Tile.WALL, walls)


@pytest.mark.parametrize(
    ("row", "rows", "fault"),
    [("#" * 5000, 300, "wider"), ("1," * 2100, 300, "wider"), ("#" * 300, 5000, "longer")],
    ids=["text", "table", "rows"],
)
def test_oversized_grid_is_rejected_before_end_is_read(row, rows, fault, tmp_path):
    with pytest.raises(InputError, match=fault):
        load_content(tmp_path, f"{row}\n".encode() * rows + b"\xff")


def test_error_escapes_control_characters_from_file(tmp_path):
    with pytest.raises(InputError, match=r"a\\x1bb\.map"):
        load_content(tmp_path, "version 1\n0\ta\x1bb.map\t4\t2\t0\t0\t3\t0\t0\n")


@pytest.mark.parametrize(
    "text",
    [
        "maze = [[0, 1, 0, 0, 0],\n        [0, 0, 0, 1, 0]]",
        "grid=np.array([[0,1,0,0,0],[0,0,0,1,0]])",
        "array([[0, 1, 0, 0, 0],\n       [0, 0, 0, 1, 0]], dtype=uint8)",
        '["01000", "00010"]',
        '"V1","V2","V3","V4","V5"\n0,1,0,0,0\n0,0,0,1,0',
        '"","V1","V2","V3","V4","V5"\n"1",0,1,0,0,0\n"2",0,0,0,1,0',
    ],
)
def test_python_and_r_tables_load(text, tmp_path):
    assert load_content(tmp_path, text, legend="1=wall") == create_maze(".#... ...#.")
