"""Wall time of runs, races and studies in the GUI, against the same work run headless."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import mazebench
from mazebench.algorithms.registry import ALGORITHMS
from mazebench.gui.modes.compare import study_controller
from mazebench.training.run_config import AlgorithmConfig
from tests.benchmarks.table import print_header, print_row, record_target
from tests.benchmarks.watching import measure_event_loop, open_benchmark_window
from tests.mazes import generate_maze

MAZES = {
    "dyna-maze": mazebench.load("dyna-maze").maze,
    "rooms 33×51": generate_maze("rooms", 33, 51, 1),
    "rooms 512×512": generate_maze("rooms", 512, 512, 1),
    "perfect 512×512": generate_maze("perfect", 512, 512, 1),
}


def print_gaps(name, detail, speed, gaps):
    print_row(name, detail, speed, f"{np.percentile(gaps, 99):.0f} ms", f"{max(gaps):.0f} ms")


window = open_benchmark_window()
print_header("maze", "k", "share of headless speed", "gap, 99th percentile", "longest gap")
speed_ratios, p99_gaps = [], []
for name, maze in MAZES.items():
    for k, steps in ((0, 300_000_000), (50, 25_000_000)):
        project = mazebench.load(maze).replace_fields(
            settings={"planning_steps": k, "steps": steps, "tolerance": 0}
        )
        ratios, gaps = [], []
        for _ in range(5):
            headless = mazebench.train(project).seconds
            window.document.open_project(project, "Benchmark", None)
            window.train_controller.set_speed(None)
            seconds, run_gaps = measure_event_loop(
                window.train_panel.train_button.click, lambda: window.document.project.runs
            )
            ratios.append(headless / seconds)
            gaps.extend(run_gaps)
        ratio_label = f"{np.median(ratios):.0%} ({min(ratios):.0%} to {max(ratios):.0%})"
        print_gaps(name, k, ratio_label, gaps)
        speed_ratios.append(np.median(ratios))
        p99_gaps.append(np.percentile(gaps, 99))
record_target(
    "window",
    "a run keeps this share of its headless speed",
    100 * min(speed_ratios),
    "%",
    at_least=80,
)
record_target("window", "gap during a run, 99th percentile", max(p99_gaps), "ms", at_most=33)

print()
print_header(
    "in Compare", "seconds", "share of headless speed", "gap, 99th percentile", "longest gap"
)
workspace = window.workspaces.compare_workspace
window.commands["races"].trigger()
algorithm_configs = [AlgorithmConfig(algorithm=name) for name in list(ALGORITHMS)[:5]] + [
    AlgorithmConfig(algorithm="dyna-q")
]
for name in ("dyna-maze", "rooms 33×51", "rooms 512×512"):
    settings = {"steps": 20_000_000, "tolerance": 0}
    project = mazebench.load(MAZES[name]).replace_fields(settings=settings, race=algorithm_configs)
    headless = sum(
        mazebench.train(project, config.algorithm).seconds for config in algorithm_configs
    )
    window.document.open_project(project, "Benchmark", None)
    workspace.race_controller.set_speed(None)
    seconds, gaps = measure_event_loop(
        workspace.race_panel.run_button.click, lambda: workspace.race_controller.is_finished
    )
    print_gaps(f"six race on {name}", f"{seconds:.1f}", f"{headless / seconds:.0%}", gaps)
window.commands["studies"].trigger()
with TemporaryDirectory() as directory:
    study_controller.user_documents_path = lambda: Path(directory)
    for name in ("dyna-maze", "learning-parameters", "action-policies"):
        workspace.study_panel.study_box.show_value(name)
        workspace.study_panel.study_box.textActivated.emit(name)
        seconds, gaps = measure_event_loop(
            workspace.study_panel.run_button.click,
            lambda: workspace.study_controller.status.has_report,
        )
        print_gaps(f"the study {name}", f"{seconds:.1f}", "", gaps)

window.document.open_project(project, "Benchmark", None)
window.close()
