"""Sparse networks of Gaussian radial basis functions."""
