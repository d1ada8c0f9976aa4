"""Splines for counts and quantiles, and with covariates or a season beside them.

Each is a sequence of weighted least-squares problems, which the ordinary searches solve. The knots
that they propose are then fitted exactly, together with every other column.
"""
