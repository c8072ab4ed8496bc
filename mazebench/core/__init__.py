"""Errors, immutable values, settings, JIT compilation and cancellation."""
