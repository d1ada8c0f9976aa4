"""How an additive model is exported, drawn, reported, and used from the command."""
