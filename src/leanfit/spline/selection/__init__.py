"""How sizes are scored, and when the front is long enough."""
