"""Reads benchmark output, compares runs and draws reports."""
