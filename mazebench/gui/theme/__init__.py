"""Colours, icons and appearance."""
