"""The training data, and what is read from them before any search."""
