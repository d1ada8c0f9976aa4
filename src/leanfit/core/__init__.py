"""What every family shares: what a result is, how one is chosen, and the checks of input."""
