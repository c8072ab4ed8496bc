"""Interrupts a user-defined agent that is stuck in a loop, as Ctrl+C would."""

import ctypes
import sys
from traceback import walk_stack
from types import FrameType

from mazebench.algorithms.user_agent import Agent


def find_agent_frame(thread_id: int) -> FrameType | None:
    """Return the outermost frame of an `Agent` method on thread `thread_id`, or None.

    Built-in code and imports always terminate, so the result is None during an import too.
    """
    top_frame = sys._current_frames().get(thread_id)
    frames = [frame for frame, _ in walk_stack(top_frame)] if top_frame else []
    if any(frame.f_code.co_name == "<module>" for frame in frames):
        return None
    return next(
        (frame for frame in frames[::-1] if isinstance(frame.f_locals.get("self"), Agent)), None
    )


def interrupt_thread(thread_id: int) -> None:
    """Raise SystemExit asynchronously in thread `thread_id`."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread_id), ctypes.py_object(SystemExit)
    )
