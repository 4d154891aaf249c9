"""Turns files into the records of `model`."""
