"""Compiled code for one set of knots, of any degree, under any constraints."""
