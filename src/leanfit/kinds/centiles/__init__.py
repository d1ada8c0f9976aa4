"""How curves for several quantiles are exported, drawn, reported, and used from the command."""
