"""The search for the best set of products at each size."""
