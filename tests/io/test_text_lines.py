"""Every line of a maze's text is used, is a title or a note, or is named in an error."""

import re

import pytest

from mazebench import InputError
from mazebench.io.mazes.legends import create_maze as maze_of
from mazebench.io.mazes.reader import parse_symbol_grid
from tests.mazes import create_maze as maze

GRID = "S...\n.##.\n...G"
GRIDS = {
    "native": GRID,
    "lake": "SFFF\nFHHF\nFFFG",
    "csv": "S,,,\n,#,#,\n,,,G",
    "literal": 'maze = ["S   ",\n        " ## ",\n        "   G"]',
    "drawing": "+--+--+\n|S  G |\n+--+--+",
    "minigrid": "WGWGWGWG\nWG>>GGWG\nWGWGWGWG",
    "moving ai": "type octile\nheight 1\nwidth 2\nmap\n.@",
    "micromouse": "\n".join(f"{x} {y} 1 0 1 0" for x in range(3) for y in range(3)),
}


def parse_text(text):
    return maze_of(parse_symbol_grid(text))


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
@pytest.mark.parametrize(
    "rule",
    ["episode_limit = 9", "Episode limit: 9", "episode-limit 9", "episode_limit,9,,"],
)
def test_rule_applies_above_or_below_any_grid(grid, rule):
    plain = parse_text(grid)
    expected = plain.with_rules(plain.rules.replace_fields(episode_limit=9))
    assert parse_text(f"{grid}\n{rule}") == parse_text(f"{rule}\n{grid}") == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("noise = 0.2", 'did you mean "slip"'),
        ("noise,0.2", 'did you mean "slip"'),
        ("slipp 0.2", 'did you mean "slip"'),
        ("max_steps 100", 'did you mean "episode_limit"'),
        ("ice 0.2", 'unknown setting "ice"'),
        ("γ = 0.9", 'unknown setting "γ"'),
        ("stochastic: true", 'unknown setting "stochastic"'),
        ("start = (0, 0)", "--start"),
        ("slip: high", "slip must be a number"),
        ("# slip = 0.2", "mentions a rule"),
        ("# gamma = 0.9", "mentions a rule"),
        ("Note: my lake has slip 0.2", "mentions a rule"),
    ],
)
def test_invalid_rule_is_never_a_title(line, message):
    for text, line_number in ((f"{line}\n{GRID}", 1), (f"{GRID}\n\n{line}", 5)):
        with pytest.raises(InputError, match=f"^line {line_number}: .*{message}"):
            parse_text(text)


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_text_below_any_grid_is_rejected_unless_it_is_a_note(grid):
    with pytest.raises(InputError, match=f'^line {grid.count("\n") + 3}: "Drawn on Monday"'):
        parse_text(f"{grid}\n\nDrawn on Monday")
    assert parse_text(f"Week 3\n{grid}\n\nNote: drawn on Monday") == parse_text(grid)


@pytest.mark.parametrize(
    "title",
    [
        "Maze",
        "test",
        "Q1",
        "#1",
        "3 4",
        "4x3",
        "3\n4",
        "2024-01-02",
        "迷路",
        "Level: 2",
        "Map\n===",
    ],
)
def test_title_is_ignored(title):
    assert parse_text(f"{title}\n{GRID}") == maze(GRID)


@pytest.mark.parametrize("row", ["MMWW", "LLKG", "S?x", "0000", "5 4"])
def test_damaged_first_row_or_wrong_size_is_not_a_title(row):
    with pytest.raises(InputError, match=r"line 1|does not say"):
        parse_text(f"{row}\n{GRID}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",,\nS,#,G\n,,", "... S#G ..."),
        (",S,#,G,\n,,#,,", ".S#G. ..#.."),
        ("S\t\tG\n\t\t\n\t#\t", "S.G ... .#."),
        ("S,,H\n,H,G\nH,,", "S.H .HG H.."),
        ("S,.,G,\n.,#,.,\n,,,", "S.G .#."),
        ("S,F,F,\nF,H,G,", "S.. .HG"),
        (",,,,\n,#,#,#,#\n,#,S,G,#\n,#,#,#,#", "#### #SG# ####"),
        ("a,b,c\nS,.,#\n.,.,G", "S.# ..G"),
        ("   0  1  2\n0  S  .  #\n1  .  .  G", "S.# ..G"),
        ("S #G\n  # \n    ", "S.#G ..#. ...."),
        ("S  G\n#  #", "S..G #..#"),
        ("# # # # #\n# S   G #\n# # # # #", "##### #S.G# #####"),
        (",1,1,1,\nS,,,,G\n,,,,", ".###. S...G ....."),
        ("  XOOA\n  BOXO", "#..S G.#."),
        ("XOOOA,\nBOXOX,", "#...S G.#.#"),
        ("-------\n-S#G---\n--#----\n-------\n-------", "....... .S#G... ..#.... ....... ......."),
        ("[[None, 'S'], ['', 'G']]", ".S .G"),
    ],
)
def test_blank_cells_are_floor_unless_floor_has_a_symbol(text, expected):
    assert parse_text(text) == maze(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" S#\n  G", "line 1: * may be floor or indentation"),
        ("S#  \n# G ", "line 1: * may be floor or trailing whitespace"),
        ("S # G\n  #", "line 1: * may be floor or separators"),
        ("S#\n  #\n\n## G", "line 3: the empty line may be a row of floor"),
        ("Title,,\n,,\nS,,G", "line 2: the empty row may be floor or a gap"),
        ("#,S,#,\n#,,#,\n#,G,#,", "line 1: * may be a margin or floor"),
        ('[["S", "."],\n ["G"]]', "line 2: 1 tiles, but line 1 has 2"),
        ('["S.#",\n ".G"]', "line 2: row 1 has 2 characters"),
        ('[["S", "."],\n ["#", "G"]', "line 1: * is not valid JSON or Python"),
        ('[["S"] * 2, ["#", "G"]]', "line 1: * not a row of cells"),
        ('[["S", wall], ["#", "G"]]', "line 1: * row of numbers or quoted strings"),
        ('[["S", ["."]], ["#", "G"]]', "line 1: * not a row of cells"),
        ("[[1 1 ... 1]\n [1 0 ... 1]]", "line 1: * not a complete row"),
        ("m = [['S', 'G']]\nm.reverse()", "line 2: * neither a list of rows nor a rule"),
        ("[['S', '.']]\n[['#', 'G']]", "line 2: a second maze"),
        ("S.G\n[['S', 'G']]", "line 1: * neither a title nor part of the grid"),
        ("[" * 3000, "line 1: * is not valid JSON or Python"),
        ('{\n "width": 2,\n "rows": ["SG"]}', "line 1: a JSON object"),
        ("|a|b|\n|---|---|\n|S|G|", "line 2: Markdown tables"),
        ("┌──┐\n│SG│\n└──┘", "line 1: walls drawn with box-drawing"),
        (" _ _\n|S  |\n|_|G|", 'line 1: walls drawn with "|" and "_"'),
        ("S . +1\n. # -10", '*--legend "-10=TILE,1=TILE"* not read as a reward'),
    ],
)
def test_ambiguous_or_unsupported_text_names_the_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message).replace(r"\*", ".*")):
        parse_text(text)


def test_open_border_of_zeros_is_not_taken_for_a_wall():
    with pytest.raises(InputError, match="does not say"):
        parse_text("000000\n0S1G00\n000000\n000000")


def test_literal_is_not_executed(tmp_path):
    path = tmp_path / "created"
    with pytest.raises(InputError, match="line 1"):
        parse_text(f"[['S', 'G'], [open({str(path)!r}, 'w'), '.']]")
    assert not path.exists()
