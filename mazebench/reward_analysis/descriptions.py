"""Text for verdicts, paths and thresholds, shared by the GUI and the CLI."""

from itertools import groupby, islice
from math import inf

import numpy as np

from mazebench.reward_analysis.ranked_paths import Path
from mazebench.reward_analysis.slices import Thresholds
from mazebench.reward_analysis.verdicts import Verdict, VerdictKind
from mazebench.worlds.maze import DIRECTIONS

ARROWS = dict(zip(DIRECTIONS, "↑→↓←", strict=True))
MAX_ARROW_RUNS = 12  # runs of one direction in a formatted path
VERDICT_LABELS = {
    VerdictKind.BEST: "best alone",
    VerdictKind.TIED: "tied for best",
    VerdictKind.RULED_OUT: "ruled out",
}


def format_number(value: float) -> str:
    return f"{value + 0.0:.6g}".replace("-", "−")


def format_path(path: Path, columns: int, first_step: int = 0) -> str:
    """Format `path` as arrows from `first_step`, given `columns`. A dot means no move."""
    steps = zip(*np.diff(np.divmod(path.cells[first_step:], columns)).tolist(), strict=True)
    groups = islice(groupby(steps), MAX_ARROW_RUNS + 1)
    runs = [(ARROWS.get(step, "·"), len(list(run))) for step, run in groups]
    text = "".join(
        arrow * count if count < 4 else f"{arrow}{count}" for arrow, count in runs[:MAX_ARROW_RUNS]
    )
    return (
        text
        + "…" * (len(runs) > MAX_ARROW_RUNS)
        + " and round for ever" * (path.loop_start is not None)
    )


def format_demonstrations(path: Path) -> str:
    """Return a label that lists the demonstrations that follow `path`, or "" if none do."""
    numbers = ", ".join(str(index + 1) for index in path.demonstrations[:3])
    return f"shown ({numbers}{', …' * (len(path.demonstrations) > 3)})" if numbers else ""


def format_verdict(result: Verdict, columns: int) -> str:
    """Describe `result` and its counterexample, in a maze with `columns` columns."""
    label, counterexample = VERDICT_LABELS[result.kind], result.counterexample
    if not counterexample:
        return label
    rival = format_path(
        counterexample.path, columns, first_step := counterexample.step * (counterexample.step > 3)
    )
    rival += f" from step {first_step}" * bool(first_step)
    if counterexample.demonstration_index is None:
        evidence_label = f"your pick in answer {(counterexample.preference_index or 0) + 1}"
    else:
        evidence_label = f"demonstration {counterexample.demonstration_index + 1}"
    if counterexample.preference_index is not None and result.kind is VerdictKind.RULED_OUT:
        return f"{label}: it prefers {rival}, against answer {counterexample.preference_index + 1}"
    if result.kind is VerdictKind.TIED:
        return f"{label}: {rival} is as good as {evidence_label}"
    return (
        f"{label}: {rival} earns {format_number(counterexample.path.total)}, and beats "
        f"{evidence_label}"
    )


def format_thresholds(result: Thresholds) -> str:
    """Describe where the verdict flips in `result`, and the intervals that are consistent."""
    caveat = "" if result.is_exact else " (not all were found)"
    if not result.flips:
        return f"no value flips the verdict{caveat}"
    flips = " and at ".join(map(format_number, result.flips))
    intervals = " or ".join(_format_interval(*interval) for interval in result.intervals)
    return f"the verdict flips at {flips}: it explains them {intervals}{caveat}"


def _format_interval(low: float, high: float) -> str:
    if low == high:
        return f"at {format_number(low)} alone"
    if low == -inf or high == inf:
        return f"up to {format_number(high)}" if low == -inf else f"from {format_number(low)} up"
    return f"from {format_number(low)} to {format_number(high)}"


def format_gamma_flips(flips: tuple[float, ...]) -> str:
    if not flips:
        return "no γ flips the verdict"
    return f"the verdict flips at γ = {', '.join(map(format_number, flips))}"
