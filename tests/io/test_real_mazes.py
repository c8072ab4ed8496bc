"""Maze files from third-party repositories, if the shared directory is present."""

import csv
from pathlib import Path

import numpy as np
import pytest

import mazebench
from mazebench import InputError
from mazebench.worlds.tiles import Tile

MAZES_DIRECTORY = Path(__file__).parents[3] / "shared" / "mazes"
INDEX_PATH = MAZES_DIRECTORY / "index.tsv"
ROWS = (
    list(csv.DictReader(INDEX_PATH.read_text("utf-8").splitlines(), delimiter="\t"))
    if INDEX_PATH.exists()
    else []
)
# Load options for files that may be ambiguous, taken from their sources.
LOAD_OPTIONS = {
    "text/star-walls.txt": {"start": (4, 1), "goal": (3, 4)},
    "csv/codes-2-3.csv": {"legend": "2=start,3=goal"},
    "csv/spaces-3-2.txt": {"legend": "3=start,2=goal"},
    "csv/sf-17.csv": {"legend": "1=wall"},
    "png/grey-walls.png": {"legend": "grey=wall,black=wall"},
    "png/cs50-render.png": {"legend": "green=goal,yellow=floor,red=floor", "start": (5, 0)},
}


def assert_matches_index(row, maze):
    blocks = 2 if row["file"].startswith("micromouse") else 1
    rows, columns = (blocks * int(row[key]) + blocks - 1 for key in ("height", "width"))
    # The index counts a space after the wall of one row of that file.
    assert maze.shape == (rows, columns - (row["file"] == "pacman/mediumMaze.lay"))
    for tile in (Tile.START, Tile.GOAL):
        cell = tuple(blocks * np.array(row[tile.label].split(","), int) + blocks - 1)
        assert maze.tiles[cell] == tile
    assert mazebench.solve(maze).shortest_path == blocks * int(row["shortest"])


@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_file_loads_with_known_solution_or_requires_options(row):
    path = MAZES_DIRECTORY / row["file"]
    try:
        maze = mazebench.load(path).maze
        maze.check_playable()
    except InputError:
        assert row["must"] == "open-or-ask"
        if row["shortest"] == "-":
            return
        maze = mazebench.load(path, **LOAD_OPTIONS[row["file"]]).maze
    assert_matches_index(row, maze)


CASES_DIRECTORY = MAZES_DIRECTORY.parent / "cases"
needs_cases = pytest.mark.skipif(not CASES_DIRECTORY.exists(), reason="the case files are absent")


@needs_cases
@pytest.mark.parametrize(
    ("name", "shape", "shortest_path", "slip"),
    [
        ("strings-on-one-line.txt", (5, 5), 4, 0),
        ("lists-with-spaces.txt", (3, 4), 7, 0),
        ("empty-cells.csv", (3, 5), 8, 0),
        ("indented.json", (7, 7), 12, 0),
        ("thin-walls.png", (7, 7), 14, 0),
        ("thin-walls-resized.png", (7, 7), 14, 0),
        ("rule-with-colon.txt", (3, 4), 5, 0.2),
        ("lake-with-rule.txt", (4, 4), 6, 0.5),
    ],
)
def test_case_file_opens(name, shape, shortest_path, slip):
    maze = mazebench.load(CASES_DIRECTORY / name).maze
    assert (maze.shape, maze.rules.slip) == (shape, slip)
    assert mazebench.solve(maze).shortest_path == shortest_path


@needs_cases
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("object.json", "JSON object"),
        ("table.md", "Markdown"),
        ("box-drawing.txt", "box-drawing"),
        ("blocks-resized.png", "resized"),
        ("blocks.jpg", "red=TILE,green=TILE"),
        ("segments.svg", "SVG"),
        ("unknown-rule.txt", 'line 5: .*"slip"'),
        ("numeric-exits.txt", "not read as a reward"),
    ],
)
def test_case_file_is_rejected_with_its_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        mazebench.load(CASES_DIRECTORY / name)
