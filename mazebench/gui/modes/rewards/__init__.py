"""Rewards mode: candidate rewards and their analysis."""
