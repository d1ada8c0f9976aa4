"""Dynamic systems: a linear part plus Gaussian units on lagged inputs and outputs."""
