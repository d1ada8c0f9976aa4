"""How a spline is exported, drawn, reported, and used from the command."""
