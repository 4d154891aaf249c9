"""Judges new runs against a baseline."""
