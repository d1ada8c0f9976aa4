"""The search for the best subsets of given candidate units."""
