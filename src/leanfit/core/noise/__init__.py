"""The noise on a curve: its size, tails, correlation and rounding, for rows in order of x."""
