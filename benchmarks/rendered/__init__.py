"""Seeded video clips with exact ground truth, and the metrics of the accuracy benchmark.

The generator imports nothing from vtspot, so that every version is scored on the same pixels.
"""
