"""Timings, each beside its baselines in one run."""
