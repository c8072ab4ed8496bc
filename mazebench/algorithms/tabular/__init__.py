"""Temporal-difference control, Dyna and value iteration."""
