"""Writers of one maze in many text formats and picture styles. A maze is a list of row strings."""

import csv
import json
import pprint
from io import StringIO

import numpy as np
from PIL import Image, ImageDraw, ImageOps


def generate_rows(rng):
    """Return a random maze of `#.SG`, often with a frame or with an edge that is all floor."""
    shape = rng.randint(2, 9), rng.randint(2, 9)
    wall_probability = rng.choice([0.1, 0.3, 0.5])
    cells = np.array(["#" if rng.random() < wall_probability else "." for _ in np.ndindex(shape)])
    cells[rng.sample(range(cells.size), 4)] = list("SG#.")
    cells = cells.reshape(shape)
    if (border := rng.choice(["#", ".", None, None])) == "#":
        cells = np.pad(cells, 1, constant_values="#")
    elif border:
        padding = [[rng.randint(0, 1) for _ in range(2)] for _ in range(2)]
        cells = np.pad(cells, padding, constant_values=".")
    return ["".join(row) for row in cells]


def write_csv(table, **options):
    csv.writer(output := StringIO(), lineterminator="\n", **options).writerows(table)
    return output.getvalue()


def join_rows(table, separator=""):
    return [separator.join(map(str, row)) for row in table]


def join_lines(lines, template="{}"):
    return "".join(f"{template.format(line)}\n" for line in lines)


LITERAL_WRITERS = {
    "list": repr,
    "assignment": lambda table: f"maze = {pprint.pformat(table, width=60)}",
    "annotation": lambda table: f"MAZE: list[list[str]] = {table!r}",
    "tuples": lambda table: f"grid = {tuple(map(tuple, table))!r}",
    "comments": lambda table: (
        "# It's mine\nm = [  # rows\n" + join_lines(table, "  {},  # [a]") + "]"
    ),
    "trailing commas": lambda table: repr(table).replace("]", ",]"),
    "row per line": join_lines,
    "json": json.dumps,
    "compact json": lambda table: json.dumps(table, separators=(",", ":")),
    "indented json": lambda table: json.dumps(table, indent=2),
    "tab json": lambda table: json.dumps(table, indent="\t"),
    "javascript": lambda table: f"const maze = {json.dumps(table)}; // done",
    "numpy str": lambda table: str(np.array(table)),
    "numpy repr": lambda table: np.array_repr(np.array(table), max_line_width=30),
    "numpy call": lambda table: f"import numpy as np\n\nm = np.array({table!r},\n  dtype=object)",
    "strings": lambda table: f"maze = {join_rows(table)!r}",
    "json strings": lambda table: json.dumps(join_rows(table), indent=4),
    "string tuple": lambda table: "maze = (\n" + join_lines(join_rows(table), "    '{}',") + ")",
    "numpy strings": lambda table: str(np.array(join_rows(table))),
    "multi-line string": lambda table: f'MAZE = """\n{join_lines(join_rows(table))}"""',
}
TABLE_WRITERS = {
    "csv": write_csv,
    "semicolons": lambda table: write_csv(table, delimiter=";"),
    "tabs": lambda table: write_csv(table, delimiter="\t"),
    "quoted csv": lambda table: write_csv(table, quoting=csv.QUOTE_ALL),
    "padded csv": lambda table: join_lines(join_rows(table, ", ")),
}
CHARACTER_WRITERS = {
    "characters": lambda table: join_lines(join_rows(table)),
    "spaced": lambda table: join_lines(join_rows(table, " ")),
    "quoted rows": lambda table: join_lines(join_rows(table), '"{}",'),
    "bars": lambda table: join_lines(join_rows(table, " | "), "| {} |"),
}
WRITERS = LITERAL_WRITERS | TABLE_WRITERS | CHARACTER_WRITERS
# Symbols for wall, floor, start and goal, and the legend that they need.
ALPHABETS = {
    "native": ("#.SG", None),
    "lower case": ("#.sg", None),
    "blank floor": ("# SG", None),
    "crosses": ("X.SE", "E=goal,S=start"),
    "codes": ((1, 0, 2, 3), "1=wall,0=floor,2=start,3=goal"),
    "digits": ("10SG", "1=wall,0=floor,S=start,G=goal"),
}
TITLES = "", "", "Maze 1", "My maze", "Week 3, first try", "# Level 2", "Author: Ada", "Figure 8.2"
RULE_LINES = "slip = 0.2", "slip: 0.2", "slip 0.2", "slip,0.2", "Slip\t0.2", '"slip";"0.2";'


def format_maze(rows, alphabet, writer):
    symbols = dict(zip("#.SG", ALPHABETS[alphabet][0], strict=True))
    if alphabet == "blank floor" and writer in TABLE_WRITERS:
        symbols["."] = ""
    return WRITERS[writer]([[symbols[cell] for cell in row] for row in rows])


def draw_thin_walls(walls, thickness, passage, margin, style):
    """Draw the block mask `walls` as `"bands"`, or as `"lines"` that end at the posts' centres."""
    if style == "bands":
        heights, widths = (np.where(np.arange(n) % 2, passage, thickness) for n in walls.shape)
        pixels = np.where(walls, 0, 255).astype(np.uint8).repeat(heights, 0).repeat(widths, 1)
        return ImageOps.expand(Image.fromarray(pixels), margin, 255)
    pitch, offset = thickness + passage, margin + thickness
    image = Image.new("L", [side // 2 * pitch + 2 * offset for side in walls.shape[::-1]], 255)
    for row, column in np.argwhere(walls).tolist():
        if (row + column) % 2:
            ends = column // 2, row // 2, (column + 1) // 2, (row + 1) // 2
            ImageDraw.Draw(image).line([offset + end * pitch for end in ends], 0, thickness)
    return image
