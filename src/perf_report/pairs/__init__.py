"""Turns the logs of benchmarks into the record of a cluster check, for `cluster_check --judge`."""
