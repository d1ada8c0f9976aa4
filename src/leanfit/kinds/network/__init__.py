"""How a network is exported, drawn, reported, and used from the command."""
