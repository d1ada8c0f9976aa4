"""The best knots of each size."""
