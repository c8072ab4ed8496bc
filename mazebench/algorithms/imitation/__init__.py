"""Learning from demonstrations: T-REX, cloning and inverse RL."""
