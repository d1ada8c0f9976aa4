"""The best coefficients for given knots, and their loss."""
