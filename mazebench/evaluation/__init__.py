"""Exact solvers, and the evaluation of policies by the true reward."""
