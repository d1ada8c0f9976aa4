"""Free-knot splines."""
