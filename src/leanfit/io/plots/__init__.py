"""Pictures of models and fronts, drawn with matplotlib."""
