"""The search under constraints, the minimax loss or a high degree."""
