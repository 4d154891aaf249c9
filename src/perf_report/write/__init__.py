"""Prints runs and comparisons as text."""
