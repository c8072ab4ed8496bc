"""Heading mazes and MiniGrid tasks."""
