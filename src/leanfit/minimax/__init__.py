"""Approximations with the least worst error, on plain arrays. Splines and tables share them."""
