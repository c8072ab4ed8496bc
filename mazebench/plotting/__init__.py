"""Plots as plain data, and their rendering with matplotlib."""
