"""Readers and writers of maze files."""
