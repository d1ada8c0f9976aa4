"""Least squares by message passing: a change to a few knots costs the same at any size."""
