"""Learners with function approximation: linear Q and PPO."""
