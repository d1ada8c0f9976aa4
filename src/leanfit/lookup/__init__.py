"""Look-up tables for firmware: the fewest bytes that keep every code within a tolerance."""
