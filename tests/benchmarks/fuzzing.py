"""Fuzzes every file reader with corrupted files."""

import sys
import traceback
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from tests.benchmarks.table import print_header, print_row
from tests.fuzzer import fuzz_readers, is_acceptable_error

SAMPLE_COUNT = 12_000

with TemporaryDirectory() as directory:
    start_time, outcomes = process_time(), Counter()
    for sample, error in fuzz_readers(Path(directory), SAMPLE_COUNT, seed=1):
        outcomes[
            "read" if error is None else "refused" if is_acceptable_error(error) else "unclean"
        ] += 1
        if not is_acceptable_error(error):
            print(sample, *traceback.format_exception(error)[-3:], file=sys.stderr)
    print_header("spoiled files", "CPU seconds", "read", "refused in one line", "anything else")
    counts = (f"{outcomes[outcome]:,}" for outcome in ("read", "refused", "unclean"))
    print_row(f"{outcomes.total():,}", f"{process_time() - start_time:.0f}", *counts)
