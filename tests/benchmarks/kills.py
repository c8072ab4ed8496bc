"""Kills the GUI at random times while it saves and records, and counts the lost work."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.table import print_header, print_row
from tests.gui.killing import kill_repeatedly

KILL_COUNT = 50
COLUMNS = "while saving", "recoveries", "demonstrations", "lost", "doubled", "drafts"

with TemporaryDirectory() as directory:
    counts = kill_repeatedly(Path(directory), KILL_COUNT, side=256)
print_header("kills", *COLUMNS)
print_row(KILL_COUNT, *(counts[name] for name in COLUMNS))
sys.exit(bool(counts["lost"] or counts["doubled"]))
