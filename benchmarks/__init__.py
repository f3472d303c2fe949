"""Timings of eairl, alone and beside its peers: `python -m benchmarks --help`."""
