"""Record the README's animation from the main window: `python -m tests.animation`."""

from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtTest import QTest

from tests.benchmarks.watching import measure_event_loop, open_benchmark_window

OUTPUT_PATH = Path(__file__).parents[1] / "docs" / "window.gif"
FRAME_MS, LAST_FRAME_MS = 110, 2500


def capture_frame_after(**counts):
    measure_event_loop(lambda: training.run_steps(**counts), lambda: not training.is_running)
    QTest.qWait(150)
    return Image.fromqimage(window.grab().toImage()).convert("RGB")


window = open_benchmark_window()
window.resize(1280, 780)
window.storage.open_world("dyna-maze")
training = window.train_controller
training.set_speed(None)
training.set_setting("planning_steps", 0)
measure_event_loop(training.start_run, lambda: window.document.project.runs)
training.set_setting("planning_steps", 5)
frames = [capture_frame_after(episodes=1)]
frames += [capture_frame_after(steps=8) for _ in range(45)]
frames += [capture_frame_after(episodes=2) for _ in range(12)]
frames += [capture_frame_after(episodes=50)]
palette = Image.fromarray(np.vstack(frames[::14])).quantize(255)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
first.save(
    OUTPUT_PATH,
    save_all=True,
    append_images=rest,
    duration=[FRAME_MS] * len(rest) + [LAST_FRAME_MS],
    loop=0,
)
window.close()
