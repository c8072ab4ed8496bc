"""Train mode: running and inspecting a learner."""
