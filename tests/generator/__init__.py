"""Writes whole OpenMP programs from a seed, and predicts what they print. docs/testing.md describes the parts."""
