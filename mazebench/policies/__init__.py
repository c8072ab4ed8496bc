"""Learned policies and rewards, as arrays that a project can store."""
