"""Keeps worker threads from starving the GUI thread of the GIL.

A Python loop over small NumPy or numba calls releases the GIL every few microseconds, too briefly
for another thread to acquire it. Each release restarts the waiting thread's timeout, so it never
forces a switch.
"""

from math import inf
from threading import current_thread, main_thread
from time import monotonic, sleep

MAX_YIELD_SECONDS = 0.25  # a GUI thread that is later than this may be blocked on the worker

_gui_deadline = inf


def set_gui_deadline(seconds: float) -> None:
    """Record that the GUI thread is expected to run again within `seconds`."""
    global _gui_deadline
    _gui_deadline = monotonic() + seconds


def yield_to_gui() -> None:
    """Sleep while the GUI thread is past its deadline. Without a GUI, return at once."""
    while (
        0 < monotonic() - _gui_deadline < MAX_YIELD_SECONDS
        and current_thread() is not main_thread()
    ):
        sleep(0.001)
