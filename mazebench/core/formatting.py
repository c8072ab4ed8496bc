"""Text formatting that the GUI and the command line share."""

import re


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized unless `count` is 1."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_number(value: float, digits: int = 3) -> str:
    """Return `value` in compact form for a table or an axis, to about `digits` digits."""
    for magnitude, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if magnitude <= abs(value) < 1e15:
            return f"{value / magnitude:.3g}{suffix}"
    rounded = float(f"{value:.{digits}g}")
    if 1e-6 <= abs(rounded) < 1e-4:
        return f"{rounded:.10f}".rstrip("0")
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(rounded) <= 1e6 else f"{rounded + 0.0:g}"


def format_duration(seconds: float) -> str:
    """Return `seconds` rounded to seconds, minutes or hours, with the unit."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def slugify(title: str) -> str:
    """Return `title` in a form that is safe in a file name."""
    return re.sub(r"\W+", "-", title.lower())[:60].strip("-") or "untitled"
