"""The learner interface, the registry of algorithms, and their implementations."""
