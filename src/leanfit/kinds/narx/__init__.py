"""How a dynamic model is exported, drawn, reported, and used from the command."""
