"""The search for all that the tuned one cannot do: constraints, minimax and degrees above 5."""
