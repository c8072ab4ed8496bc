"""Time to load and solve mazes by size, and to reject oversized files."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from PIL import Image

import mazebench
from mazebench.worlds.tiles import Tile
from tests.benchmarks.table import print_header, print_row, record_target
from tests.mazes import generate_maze

SIDES = 200, 2000
REJECTION_SCRIPT = """
import sys, time, tracemalloc, mazebench
mazebench.load("dyna-maze"), __import__("mazebench.io.mazes.images")
def time_rejection():
    start_time = time.process_time()
    try:
        mazebench.load(sys.argv[1])
    except mazebench.InputError:
        return time.process_time() - start_time
print(f"{time_rejection():.2f}"), tracemalloc.start(), time_rejection()
print(f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f}")
"""


def write_all_formats(side, directory):
    """Write one `side`×`side` maze to `directory`; return (path, load options) by format."""
    world, files = generate_maze("braided", side - 2, side - 2, 0), {}
    world = world.replace_fields(tiles=np.pad(world.tiles, 1, constant_values=Tile.WALL))
    endpoints = {
        tile.label: tuple(np.argwhere(world.tiles == tile)[0].tolist())
        for tile in (Tile.START, Tile.GOAL)
    }
    for suffix in (".txt", ".csv", ".png", ".map", ".mazebench"):
        mazebench.convert(world, path := directory / f"{side}{suffix}")
        files[f"our own {suffix}"] = (f"{path}.scen" if suffix == ".map" else path), {}
    walls = world.tiles == Tile.WALL
    (path := directory / f"{side}.lay").write_text(
        (directory / f"{side}.txt").read_text().translate(str.maketrans(".#SG", " %P."))
    )
    files["Pacman"] = path, {}
    np.savetxt(path := directory / f"{side}.tsv", walls, "%d", "\t")
    files["0/1 table"] = path, endpoints
    np.save(path := directory / f"{side}.npy", walls)
    files[".npy"] = path, endpoints
    Image.fromarray(~walls.repeat(3, 0).repeat(3, 1)).save(path := directory / f"{side}x3.png")
    return files | {"picture, 3 pixels a cell": (path, endpoints)}


def time_load_and_solve(path, options):
    times = []
    for _ in range(3):
        start_time = process_time()
        assert mazebench.solve(mazebench.load(path, **options)).shortest_path
        times.append(process_time() - start_time)
    return min(times)


with TemporaryDirectory() as name:
    directory = Path(name)
    print_header(
        "open and solve, CPU seconds", "200×200", "2000×2000", "ratio, for 100 times the cells"
    )
    small, large = (write_all_formats(side, directory) for side in SIDES)
    ratios = []
    for format_name in small:
        small_seconds, large_seconds = (
            time_load_and_solve(*small[format_name]),
            time_load_and_solve(*large[format_name]),
        )
        print_row(
            format_name,
            f"{small_seconds:.3f}",
            f"{large_seconds:.2f}",
            f"{large_seconds / small_seconds:.0f}",
        )
        ratios.append(large_seconds / small_seconds)
    description = "opening and solving 2000×2000 against 200×200: the worst format"
    record_target("open and solve", description, max(ratios), "×", at_most=150)

    print()
    print_header("too large", "MB on disk", "seconds to refuse", "MB of memory")
    for width, count in ((10_000, 10_000), (1000, 100_000), (1, 50_000_000)):
        (directory / f"{count:,} rows of {width:,}.txt").write_bytes((b"#" * width + b"\n") * count)
    (directory / "5,000 rows of 5,000.csv").write_bytes((b"1," * 5000 + b"\n") * 5000)
    np.save(directory / "10,000 rows of 10,000.npy", np.zeros((10_000, 10_000), bool))
    Image.new("1", (20_000, 20_000)).save(directory / "20,000 rows of 20,000.png")
    for path in sorted(directory.glob("* rows of *")):
        process = subprocess.run(
            [sys.executable, "-c", REJECTION_SCRIPT, path], capture_output=True, text=True
        )
        print_row(path.name, f"{path.stat().st_size / 2**20:.0f}", *process.stdout.split())
