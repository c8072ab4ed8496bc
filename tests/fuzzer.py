"""A mutation fuzzer for each file format that mazebench parses itself."""

import random
from pathlib import Path

import numpy as np

import mazebench
from mazebench.api import load_demonstrations
from mazebench.experiments.spec import list_built_in_studies, read_study
from mazebench.io.demonstration_jsonl import write_demonstrations
from tests.io import test_external_formats as formats

TOKENS = [
    *(character.encode() for character in '#.SG01,;\t \n\r|+-=[]"█ß٣\0'),
    b"9" * 30,
    b"-1",
    b"1e999",
    b"\xff",
]


def create_samples(directory):
    """Return a mapping from sample name to file content and reader function."""
    contents = {name: text.encode() for name, text in formats.TEXT_FORMATS.items()}
    contents |= {
        name: encode_image(formats.create_maze_with_gaps(0)[1])
        for name, encode_image in formats.IMAGE_ENCODERS.items()
    }
    for suffix in (".txt", ".csv", ".png", ".svg", ".map", ".mazebench"):
        for name in ("blocking-maze", "key-and-door")[: 1 + (suffix != ".map")]:
            mazebench.convert(name, path := directory / (name + suffix))
            contents[path.name] = path.read_bytes()
    np.save(directory / "a.npy", formats.FRAMED.tiles)
    contents |= {
        name: (directory / name).read_bytes() for name in ("a.npy", "blocking-maze.map.scen")
    }
    cells = formats.create_micromouse_maze(0)[1]
    contents["maz"] = bytes(int(np.dot(walls, (1, 2, 4, 8))) for walls in cells.values())
    contents["num"] = "".join(f"{x} {y} 1 0 1 0\n" for x, y in np.ndindex(4, 4)).encode()
    contents["drawing"] = b"+--+--+\n|S    |\n+--+  +\n|G    |\n+--+--+\n"
    contents["printed"] = b"WGWGWGWGWG\nWG>>KYLYWG\nWGVR  GGWG\nWGWGWGWGWG"
    write_demonstrations(mazebench.demonstrate("dyna-maze", count=2), directory / "d.jsonl")
    return {name: (content, mazebench.load) for name, content in contents.items()} | {
        "demonstrations": ((directory / "d.jsonl").read_bytes(), load_demonstrations),
        "study": (list_built_in_studies()["dyna-maze"].read_bytes(), read_study),
    }


def mutate_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        offset, size = rng.randrange(len(content) + 1), rng.choice([0, 1, 1, 2, 9, 60, 10**4])
        excerpt = content[rng.randrange(len(content) + 1) :][: rng.randrange(40)]
        content[offset : offset + size] = rng.choice(
            [b"", rng.choice(TOKENS), rng.randbytes(1), excerpt]
        )
    return bytes(content)


def fuzz_readers(directory: Path, iteration_count, seed=0):
    """Yield the sample name and the exception, or None, for each read of a mutated sample."""
    rng, sample_files = random.Random(seed), create_samples(directory)
    for _ in range(iteration_count):
        for name, (content, read) in sample_files.items():
            (path := directory / "spoiled.dat").write_bytes(mutate_bytes(content, rng))
            try:
                read(path)
            except Exception as error:
                yield name, error
            else:
                yield name, None


def is_acceptable_error(error):
    return error is None or (
        isinstance(error, mazebench.InputError) and len(str(error).splitlines()) == 1
    )
