"""Least squares and minimax under constraints, at any degree."""
