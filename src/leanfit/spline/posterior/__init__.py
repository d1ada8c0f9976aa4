"""Plausible models: the chain that samples them, their average, and intervals."""
