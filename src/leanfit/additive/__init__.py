"""Additive models: a sum of splines of single inputs and of pairs."""
