"""Cooperative cancellation: a worker stops at its next check, and writes no file."""

from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event

CANCEL_EVENT: ContextVar[Event | None] = ContextVar("cancel_event", default=None)


def raise_if_cancelled() -> None:
    """Raise CancelledError if this context's CANCEL_EVENT is set."""
    if (cancel_event := CANCEL_EVENT.get()) and cancel_event.is_set():
        raise CancelledError
