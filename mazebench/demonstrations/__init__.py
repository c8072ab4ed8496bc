"""Demonstrations, rankings, preferences and scripted demonstrators."""
