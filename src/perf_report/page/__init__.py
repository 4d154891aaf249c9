"""Builds the HTML report. Only this package needs matplotlib."""
