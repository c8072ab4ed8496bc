"""Prints Markdown tables, and collects the targets of all benchmarks into one table."""

import json
import os
import sys
from pathlib import Path

TARGETS_ENV_VAR = "MAZEBENCH_TARGETS"  # names the file to which benchmarks append their records
EXIT_SKIPPED = 77  # an exit status, as in Automake


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def skip_benchmark(reason):
    print(f"skipped: {reason}")
    sys.exit(EXIT_SKIPPED)


def record_target(job, description, measured, unit="", *, at_least=None, at_most=None):
    """Record `measured` and its bounds. `job` names the matching row of `scale.py`."""
    _append_record("target", job, description, float(measured), unit, at_least, at_most)


def record_scaling(job, *cells):
    """Record `cells` for `job`: its sizes, and its cost at the typical size and at ten times it."""
    _append_record("sized", job, *cells)


def _append_record(*record):
    if TARGETS_ENV_VAR in os.environ:
        with Path(os.environ[TARGETS_ENV_VAR]).open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)


def print_summary(path):
    """Print the table of the records in `path` and return the number of missed targets."""
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    sizes = {job: cells for kind, job, *cells in records if kind == "sized"}
    targets = [fields for kind, *fields in records if kind == "target"]
    if records:
        print("\n## Targets and sizes\n")
        print_header("what", "target", "measured", "holds", "size", "usual", "ten times")
    failed_count = 0
    for job, description, measured, unit, minimum, maximum in targets:
        is_met = (minimum is None or measured >= minimum) and (
            maximum is None or measured <= maximum
        )
        bounds = {"at least": minimum, "at most": maximum}
        expected = ", ".join(
            f"{label} {_format_with_unit(unit, bound)}"
            for label, bound in bounds.items()
            if bound is not None
        )
        verdict = ("yes" if is_met else "NO") * bool(expected)
        print_row(
            description,
            expected,
            _format_with_unit(unit, measured),
            verdict,
            *sizes.get(job, [""] * 3),
        )
        failed_count += not is_met
    for job, cells in sizes.items():
        if all(job != record[0] for record in targets):
            print_row(job, "", "", "", *cells)
    return failed_count


def _format_with_unit(unit, value):
    number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return number + " " * unit[:1].isalpha() + unit
