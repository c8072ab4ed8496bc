"""Latency from a slider change in the Rewards view to the display of its verdicts."""

from functools import partial

import numpy as np

import mazebench
from mazebench import Candidate
from mazebench.worlds.rules import Rules
from tests.benchmarks.table import print_header, print_row, record_target
from tests.benchmarks.watching import measure_event_loop, open_benchmark_window
from tests.mazes import generate_maze


def is_drawn():
    analysis, canvas = rewards.candidate_controller.analysis, rewards.lanes[0].canvas
    return (
        rewards.candidate_controller.is_ready
        and canvas.scene.heatmap is analysis.candidates[0].candidate.rewards
    )


window = open_benchmark_window()
print_header(
    "Rewards on 30×30, four candidates",
    "slider",
    "to the verdicts, median",
    "slowest",
    "longest gap",
)
rewards, medians = window.workspaces.rewards_workspace, []
for slip in (0, 0.1):
    maze = generate_maze("braided", 30, 30, 7).with_rules(Rules(slip=slip, step_reward=-0.01))
    noises = np.random.default_rng(0).uniform(-0.05, 0, (4, 30, 30)) * np.arange(4)[:, None, None]
    candidates = [
        Candidate(name=str(index), rewards=maze.get_rewards() + noise)
        for index, noise in enumerate(noises)
    ]
    demonstrations = mazebench.demonstrate(maze, count=5, style="expert")
    window.document.open_project(
        mazebench.load(maze).replace_fields(candidates=candidates, demonstrations=demonstrations),
        "",
        None,
    )
    window.commands["rewards"].trigger()
    rewards.candidate_controller.select_candidate(0, (0, 0))
    measure_event_loop(
        lambda: None,
        lambda: rewards.candidate_controller.is_ready and not rewards.current_tab.is_busy,
    )
    for form, name in (
        (rewards.candidates_panel.form, "gamma"),
        (rewards.thresholds_tab.form, "pays"),
    ):
        moves = [
            partial(form.fields[name].slider.setValue, position) for position in range(20, 100, 2)
        ]
        times, gaps = zip(*(measure_event_loop(move, is_drawn) for move in moves), strict=True)
        latencies = (f"{seconds * 1000:.0f} ms" for seconds in (np.median(times), max(times)))
        print_row(f"slip {slip}", name, *latencies, f"{max(np.concatenate([[0], *gaps])):.0f} ms")
        medians.append(np.median(times))
record_target(
    "window", "Rewards on 30×30, slider to verdicts", 1000 * max(medians), "ms", at_most=100
)
window.document.open_project(window.document.project, "", None)
window.close()
