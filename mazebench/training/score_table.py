"""A run's score and its baselines, as table rows for the GUI and the command line."""

from mazebench.core.formatting import format_number
from mazebench.evaluation.score import Score
from mazebench.training.result import Result
from mazebench.worlds.driving.tasks import DRIVING_METRICS

SCORE_HEADERS = ("", "return", "success", "collision", "time-out")
PRIOR_TOLERANCE = 0.01  # the relative difference in return that counts as equal
SKILL_PREFIX, MAX_SKILL_ROWS = "skill of ", 8
BASELINE_LABELS = {
    "best_demonstration_return": "best demonstration",
    "mean_demonstration_return": "all demonstrations",
    "return_on_their_layouts": "agent, their layouts",
}


def format_score_rows(result: Result) -> list[tuple[str, ...]]:
    """Return rows under SCORE_HEADERS for `result`, its controls and its baselines."""
    rows = []
    scores: dict[str, Result | Score] = {"agent": result, **result.controls}
    for name, score in scores.items():
        rates = (
            getattr(score, f"{outcome}_rate") for outcome in ("success", "collision", "time_out")
        )
        percentages = ("" if rate is None else f"{rate:.0%}" for rate in rates)
        rows.append((name.replace("_", " "), _format_return(score.mean_return), *percentages))
    returns = {"optimum": result.optimal_return}
    returns |= {
        label: result.snapshot.measures.get(name) for name, label in BASELINE_LABELS.items()
    }
    rows += [
        (name, _format_return(value), "", "", "")
        for name, value in returns.items()
        if value is not None
    ]
    return rows


def describe_prior(result: Result) -> str | None:
    """Return a note if the `prior_only` control scores at least as well as the agent."""
    prior = result.controls.get("prior_only")
    if prior is None:
        return None
    tolerance = PRIOR_TOLERANCE * abs(result.mean_return)
    if prior.mean_return < result.mean_return - tolerance:
        return None
    return "The prior alone scores as well: this score does not show that the ranking was learned."


def format_behaviour_rows(result: Result) -> list[tuple[str, ...]]:
    """Return a header and rows for the demonstrator skills or driving metrics of `result`."""
    measures = result.snapshot.measures
    skills = [
        (name.removeprefix(SKILL_PREFIX), format_number(value))
        for name, value in measures.items()
        if name.startswith(SKILL_PREFIX)
    ]
    if len(skills) > 1:
        return [("demonstrator", "skill"), *skills[:MAX_SKILL_ROWS]]
    rows = [
        (label, *(f"{measures[prefix + name]:.0%}" for name in DRIVING_METRICS))
        for label, prefix in (("agent", ""), ("shown", "shown_"))
        if all(prefix + name in measures for name in DRIVING_METRICS)
    ]
    return [("", "off", "left", "middle", "right", "hitting"), *rows] if rows else []


def _format_return(value: float) -> str:
    return f"{value:.3f}" if abs(value) >= 0.01 or not value else f"{value:.3g}"
