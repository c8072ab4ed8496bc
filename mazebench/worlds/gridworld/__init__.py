"""Compass mazes: the compiled engine, the environment and the generators."""
