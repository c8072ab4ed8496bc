"""Drawing a world and what a learner knows of it."""
