import pytest
from hypothesis import given
from hypothesis import strategies as st

import mazebench
from mazebench import InputError
from mazebench.io.mazes.native_text import format_maze, parse_maze
from mazebench.worlds.tiles import get_tile_name
from tests.mazes import create_maze, heading_mazes, small_mazes

CLEAN = "S.#\n.~G\n"


@given(small_mazes(), st.integers(1, 10**6))
def test_maze_round_trips(world, step):
    changing = world.with_change(step).with_tiles(world.tiles[::-1], step)
    assert parse_maze(format_maze(changing)) == changing


def test_a_plain_maze_is_written_as_its_grid_alone():
    assert format_maze(parse_maze(CLEAN)) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "S.#\r\n.~G",
        "S.#\r.~G\r",
        "\ufeffS.#\n.~G\n",
        "s.#\n.~g\n",
        "\n\n  S.#  \n\n  .~G\t\n\n",
        "My first maze\n\nS.#\n.~G\n",
        "# week 3\n2 3\nS.#\n.~G\n",
        "S,.,#\n.,~,G\n",
        '"S";".";"#";\n".";"~";"G";\n;;;\n',
        "S\t.\t#\n.\t~\tG\n",
        "```text\nS.#\n.~G\n```\n",
        "sep=;\nS;.;#\n.;~;G\n",
        "S . #\n. ~ G\n",
    ],
)
def test_formatting_variants_load_same_maze(text, tmp_path):
    (path := tmp_path / "maze.txt").write_bytes(text.encode())
    assert mazebench.load(path).maze == create_maze("S.# .~G")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"S.#\n.?G\n", r'maze.txt: it does not say what "\?" \(at 1,1\) means'),
        (b"S?#\n..G\nmoves = heading", r'line 1: unknown tile "\?"'),
        (b"S.#\n.G\n", "line 2: 2 tiles, but line 1 has 3"),
        (b"SG\nslip = 2\n", "line 2: slip must be a number from 0 to 1"),
        (b"SG\nslop = 0\n", 'line 2: unknown setting "slop": did you mean "slip"'),
        (b"SG\nslip = 0\nslip = 1\n", "line 3: slip is given twice"),
        (b"SG\nat step 5\nS.G\n", "keep the size"),
        (b"0101\n1010\n", '--legend "0=floor,1=wall"'),
        (b"", "found no maze"),
        ("SG".encode("utf-16"), "not UTF-8"),
        (b"S" + b"." * 2048 + b"G", "1 to 2048"),
    ],
)
def test_invalid_maze_raises_one_line_error_with_cause(content, message, tmp_path):
    (path := tmp_path / "maze.txt").write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        mazebench.load(path)
    assert "\n" not in str(caught.value)


@given(
    st.lists(st.sampled_from([*'SG.#\n ,"=0x', "at step ", "slip", "\n", "ß", "٣"])).map("".join)
)
def test_any_text_loads_or_raises_input_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text, encoding="utf-8")
    try:
        world = mazebench.load(path).maze
    except InputError:
        return
    assert parse_maze(format_maze(world)) == world


@given(heading_mazes())
def test_heading_maze_round_trips(world):
    world = world.with_change(5)
    assert parse_maze(format_maze(world)) == world


def test_first_row_of_tile_letters_is_not_title():
    assert parse_maze("LLKG\nS...\nmoves = heading").shape == (2, 4)
    assert parse_maze("Gold\nS..G").shape == (1, 4)


def test_objects_are_yellow_unless_colour_line_is_given():
    world = parse_maze("Locks\nskxkxg\nMoves = Heading\nRed = (0,3), (0; 4)\n")
    names = [get_tile_name(code) for code in world.tiles[0, 1:5]]
    assert names == ["yellow key", "yellow locked door", "red key", "red locked door"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("XXXX\nXSGX\nat step 5\nXXXX\nXGSX", 'need a line "moves = heading"'),
        ("S~G\nmoves = heading", "a heading maze has no mud"),
        ("S.G\nmoves = heading\nslip = 0.1", "slip has no meaning where moves = heading"),
        ("S.G\nfacing = up", "facing has no meaning where moves = compass"),
        ("SKG\nmoves = heading\nred = 0,0", "line 3: there is no key, door or ball at 0,0"),
        ("SKG\nmoves = heading\nred = 7,1", "line 3: there is no key, door or ball at 7,1"),
        ("SKG\nmoves = heading\nred = key", "line 3: red must list cells"),
        ("SG" + "." * 127 + "\nmoves = heading", "at most 128 rows and columns"),
    ],
)
def test_invalid_heading_maze_error_names_cause(tmp_path, text, words):
    (path := tmp_path / "maze.txt").write_text(text)
    with pytest.raises(InputError, match=words):
        mazebench.load(path)
